"""Reading a `case.json` of format 1 as one of today's."""

import re
from typing import Any

from forensic_l1.inputs.phones import SOUNDS, sound_name

FORMAT_1_BUNDLED = "cb750b9e243e45912fe28b96d39b4a632da2960da620c13b57567ea305a87328"
"""The hash of the reference that format 1 meant when it named none."""
_TOKEN = re.compile(r"(?P<sound>.*?)(?: in '(?P<word>.*)')? at (?P<start_s>-?\d+\.\d+) s")
_SOUNDS = {sound_name(sound): sound for sound in SOUNDS}
_PAST_THE_START_S = 0.0051
"""A token's start was written to two decimals, so this much later lies inside it."""
_AS_FORMAT_1_READ = {"track": 1, "automatic_words": False, "generate_pronunciations": False, "forced_alignment": True}
"""It read the first track, and found no words or pronunciations by itself. Its cases keep the results they had."""

Content = dict[str, Any]


def from_format_1(content: Content, *, disclosed_reference: str | None) -> Content:
    """`disclosed_reference` is the hash of the reference behind any disclosed scores, if that is known."""
    reference = content.get("reference") or {"name": "archive.l1ref", "sha256": FORMAT_1_BUNDLED, "bundled": True}
    recordings = [each | _AS_FORMAT_1_READ for each in content["recordings"]]
    # It chose a speaker only among a TextGrid's, and a typed transcript took the TextGrid's place.
    recordings = [each | {"speaker": None} if each.get("typed_transcript") else each for each in recordings]
    migrated = content | {
        "format": 2,
        "reference": reference,
        "recordings": recordings,
        "corrections": _anchored(content.get("corrections", []), recordings),
    }
    if disclosed := content.get("disclosed"):
        named = {"reference_sha256": disclosed_reference or reference["sha256"]}
        migrated["disclosed"] = {name: scores and scores | named for name, scores in disclosed.items()}
    return migrated


def _anchored(corrections: list[Content], recordings: list[Content]) -> list[Content]:
    """Format 1 named a token by its row, and described it. The description holds its sound, word and time."""
    anchors: dict[tuple[int, int], Content] = {}
    anchored = []
    for correction in corrections:
        rest = dict(correction)
        number, row = rest.pop("recording"), rest.pop("row")
        anchor = _anchor(rest["token"], recordings[number])
        # A start that was moved earlier lies outside the token as it was, so the latest start so far is the safest.
        anchor = max(anchor, anchors.get((number, row), anchor), key=lambda each: each["at_s"])
        anchors[number, row] = anchor
        anchored.append(rest | {"anchor": anchor})
    return anchored


def _anchor(description: str, recording: Content) -> Content:
    token = _TOKEN.fullmatch(description)
    if token is None:
        raise ValueError(f"a correction names no token: {description!r}")
    return {
        "audio_sha256": recording["audio"]["sha256"],
        "at_s": float(token["start_s"]) + _PAST_THE_START_S,
        "sound": _SOUNDS.get(token["sound"], token["sound"]),
        "word": token["word"] or "",
    }
