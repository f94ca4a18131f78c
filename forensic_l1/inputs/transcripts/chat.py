"""TalkBank's CHAT."""

import re

from forensic_l1.errors import InputError
from forensic_l1.inputs.turns import Utterance

_BULLET = r"\x15(\d{1,9})_(\d{1,9})\x15"
# Actions, speech that was not made out or not transcribed, and the marks that link or end utterances.
_UNSPOKEN = r"(?<!\S)(?:&[=*]\S*|xxx|yyy|www|0\S*|\+\S*)(?!\S)"
_WITHIN_WORDS = r"[:^ˈˌ↑↓≠⌈⌉⌊⌋]"


def parse(text: str, name: str) -> list[Utterance] | None:
    if not re.search(r"^\*\w+:\t", text, re.M) and not re.search(r"^@(?:Begin|Participants:)", text, re.M):
        return None
    import pylangacq

    # Editors turn CHAT's tabs into spaces.
    text = re.sub(r"^([*%@][\w ]{1,40}:) +|^ +", lambda match: f"{match[1] or ''}\t", text, flags=re.M)
    try:
        lines = pylangacq.CHAT.from_strs([text + "\n"], strict=False, parallel=False).utterances()
    except ValueError as error:
        raise InputError(f"{name}: this CHAT file cannot be read ({error}). Run CLAN's CHECK on it.") from error
    utterances = []
    for line in lines:
        if not line.participant or not line.tiers:
            continue
        # `audible` keeps the repetitions and fillers that were said, which `tokens` tidies away.
        said = re.sub(_WITHIN_WORDS, "", re.sub(_UNSPOKEN, "", line.audible or ""))
        bullets = re.findall(_BULLET, line.tiers[line.participant])
        times_s = (int(bullets[0][0]) / 1000, int(bullets[-1][1]) / 1000) if bullets else (None, None)
        utterances.append(Utterance(" ".join(re.sub("[+_]", " ", said).split()), line.participant, *times_s))
    return utterances
