"""NIST's RTTM: who speaks when, with no words."""

import re

from forensic_l1.errors import InputError
from forensic_l1.inputs.turns import Utterance


def parse(text: str, name: str) -> list[Utterance] | None:
    if not re.search(r"^[ \t]*SPEAKER[ \t][^\n:]{1,300}[ \t][\d.,]+[ \t]+[\d.,]+[ \t]+<NA>", text, re.M):
        return None
    utterances, recordings = [], set()
    for number, line in enumerate(text.split("\n"), 1):
        if line.split()[:1] != ["SPEAKER"]:
            continue
        # Names of files and speakers should have no spaces, but often do.
        fields = re.fullmatch(
            r"SPEAKER (.+?) \S+ ([\d.,]+) ([\d.,]+) <NA> \S+ (.+?)(?: (?:<NA>|[\d.]+) <NA>| <NA>)?",
            " ".join(line[:999].split()),
        )
        try:
            recording, start, length, speaker = fields.groups() if fields else ("",) * 4
            start_s, length_s = float(start.replace(",", ".")), float(length.replace(",", "."))
        except ValueError as error:
            raise InputError(
                f"{name}, line {number}: this turn has no start, length and speaker. Correct it."
            ) from error
        recordings.add(recording)
        utterances.append(Utterance("", speaker, start_s, round(start_s + length_s, 6)))
    if len(recordings) > 1:
        raise InputError(
            f"{name}: it has the turns of several recordings ({', '.join(sorted(recordings)[:5])}). Keep only this "
            "recording's lines."
        )
    return sorted(utterances, key=lambda each: each.start_s or 0.0)
