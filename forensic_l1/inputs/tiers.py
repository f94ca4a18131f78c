"""Tiers of TextGrids and ELAN files: what each holds and whose it is, from its name."""

import re
from dataclasses import dataclass
from typing import Literal

from forensic_l1.inputs import phones
from forensic_l1.inputs.alignment import Interval

Role = Literal["phones", "words", "turns", "text", "notes", "unknown"]

NO_TEXT = "[speech]"
"""The label of a turn whose words are not known: an interval with no label would be a pause."""
_MAX_PAUSE_S = 0.3
_ROLES: dict[Role, str] = {
    "phones": r"phones?|phonemes?|phons|phonalign|segments?|mau",
    "words": r"words?|tokensalign|ort(?:-mau)?",
    "turns": r"turns?",
    "notes": r"notes?|comments?|noises?|background|style|translations?|gloss(?:es)?|gestures?|gaze|events?|topics?"
    r"|syllables?|tones?|breaks|misc|pos|ipa|phonetic|morph\w*|ft|ref|metainformation|activity",
    "text": r"utterances?|utts?|sentences?|phrases?|transcript(?:ion)?s?|text|tx|speech|ortho(?:graphy|graphic)?|ipus?"
    r"|default|trn",
}
_SEPARATOR = r"[\s\-_:–—@./|]"
# WebMAUS's ORT-MAU and KAN-MAU hold words, not the phones of speakers named ORT and KAN.
_MAUS_NOTES = r"(?:kan|kas|mas)(?:-mau)?"
_MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class Tier:
    number: int
    name: str
    speaker: str
    role: Role
    intervals: list[Interval]

    @property
    def spoken(self) -> list[Interval]:
        return [each for each in self.intervals if not phones.is_silence(each.label)]


def speaker_and_role(name: str) -> tuple[str, Role]:
    """Split a name such as `Ann - words`, `words@Ann` or `AnnWords`. A name with no role in it is a speaker's."""
    name = name[:_MAX_NAME_LENGTH]
    if re.fullmatch(_MAUS_NOTES, name, re.I):
        return "", "notes"
    for style in ("()(?:{})", f"(.*?){_SEPARATOR}+(?:{{}})", f"(?:{{}}){_SEPARATOR}+(.*)", r"(.*?) ?[(\[](?:{})[)\]]"):
        for role, pattern in _ROLES.items():
            if match := re.fullmatch(style.format(pattern), name, re.I):
                return match[1], role
    if match := re.fullmatch(r"(.*[a-z\d])Words?", name) or re.fullmatch(r"(?i:words?)(\d+)", name):
        return match[1], "words"
    return name, "unknown"


def joined(intervals: list[Interval], max_pause_s: float = _MAX_PAUSE_S) -> list[Interval]:
    """Join intervals, and their labels, wherever less than a pause lies between them."""
    groups: list[list[Interval]] = []
    reached_s = 0.0
    for each in sorted(intervals, key=lambda each: each.start_s):
        if not groups or each.start_s - reached_s >= max_pause_s:
            groups.append([])
        groups[-1].append(each)
        reached_s = max(reached_s, each.end_s)
    return [
        Interval(group[0].start_s, max(each.end_s for each in group), " ".join(each.label for each in group))
        for group in groups
    ]
