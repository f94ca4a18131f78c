"""The transcripts that people have, each read as utterances with whatever speakers and times it gives."""

import re
from dataclasses import replace
from math import isfinite
from pathlib import Path

from forensic_l1.errors import InputError
from forensic_l1.inputs.files import TRANSCRIPT_SUFFIXES, read_text
from forensic_l1.inputs.transcripts import chat, columns, plain, rttm, subtitles, word
from forensic_l1.inputs.turns import Utterance, choose_speaker, speaker_key, speakers_of

__all__ = ["SUFFIXES", "choose_speaker", "parse_transcript", "read_transcript", "speakers_of"]

SUFFIXES = frozenset({*TRANSCRIPT_SUFFIXES, ".textgrid", ".csv"})
"""In lower case."""
MAX_TEXT_BYTES = 2 * 2**20
# No-break, thin and zero-width spaces and marks of direction, which word processors put in labels.
_OTHER_SPACES = r"[\u00a0\u2000-\u200b\u200e\u200f\u202a-\u202f\u3000\ufeff]"
_NOT_PLAIN = r"\s*(?:\{\\rtf|%PDF|<\?xml|<!doctype|<html|File type = \"oo|\{\s*\"|\[\s*\{\s*\")"


def read_transcript(path: Path, *, name: str | None = None) -> tuple[Utterance, ...]:
    """Word, ELAN and TextGrid files are known by their suffix, and the other formats by their contents."""
    name = name or path.name
    suffix = path.suffix.lower()
    if suffix in (".eaf", ".textgrid"):
        from forensic_l1.inputs.transcripts.tiered import read_elan, read_textgrid

        return _checked((read_elan if suffix == ".eaf" else read_textgrid)(path, name), name)
    text = word.read_word(path, name) if suffix == ".docx" else read_text(path, max_bytes=MAX_TEXT_BYTES)
    return parse_transcript(text, name=name)


def parse_transcript(text: str, *, name: str = "The transcript") -> tuple[Utterance, ...]:
    """Read typed or pasted text, in any of the text formats."""
    if len(text) > MAX_TEXT_BYTES:
        raise InputError(f"{name}: the text is longer than the limit of {MAX_TEXT_BYTES:,} characters. Split it.")
    if "\x00" in text or re.match(_NOT_PLAIN, text, re.I):
        raise InputError(f"{name}: this is not a transcript in a known format. Save it as plain text or as .docx.")
    text = "\n".join(re.sub(_OTHER_SPACES, " ", text.removeprefix("\ufeff")).splitlines())
    for module in (chat, rttm, subtitles, columns):
        if (utterances := module.parse(text, name)) is not None:
            return _checked(utterances, name)
    return _checked(plain.parse(text, name), name)


def _checked(utterances: list[Utterance], name: str) -> tuple[Utterance, ...]:
    """Refuse impossible times, and spell each speaker's name as it was first spelt."""
    if not any(each.text.strip() or each.end_s is not None for each in utterances):
        raise InputError(f"{name} holds no words. Type what was said, or analyse without a transcript.")
    for each in utterances:
        times_s = [time_s for time_s in (0.0, each.start_s, each.end_s) if time_s is not None]
        if not all(map(isfinite, times_s)) or times_s != sorted(times_s):
            raise InputError(
                f"{name}: the utterance {each.text[:40]!r} runs from {each.start_s} s to {each.end_s} s. "
                "Correct its times."
            )
    names = {speaker_key(speaker): speaker for speaker in reversed(speakers_of(utterances))}
    return tuple(replace(each, speaker=names.get(speaker_key(each.speaker), "")) for each in utterances)
