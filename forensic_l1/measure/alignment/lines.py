"""The lines of a transcript, and the part of the recording in which each is looked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S

_SLACK_S = 0.5
"""How far a subtitle's or a transcriber's times may be off."""
_STAMP_SLACK_S = 1.0
"""A stamp in whole seconds may have been rounded either way."""


@dataclass(frozen=True)
class Line:
    words: tuple[str, ...]
    """Spelt out, in lower case."""
    start_s: float | None = None
    end_s: float | None = None


@dataclass(frozen=True)
class Section:
    """Lines with no time given between them, whose words are aligned together."""

    word_indices: range
    frames: range
    """Where the words may lie."""
    timed: bool


def sections_of(lines: Sequence[Line], frame_count: int) -> list[Section]:
    groups: list[list[Line]] = []
    for line in lines:
        if groups and groups[-1][-1].end_s is None and line.start_s is None:
            groups[-1].append(line)
        else:
            groups.append([line])
    joined = [
        Line(tuple(word for line in each for word in line.words), each[0].start_s, each[-1].end_s) for each in groups
    ]

    sections, first_word = [], 0
    for number, line in enumerate(joined):
        start_s, end_s = _bounds_s(joined, number, frame_count / FRAMES_PER_S)
        frames = range(max(0, round(start_s * FRAMES_PER_S)), min(frame_count, round(end_s * FRAMES_PER_S)))
        timed = len(joined) > 1 or line.start_s is not None or line.end_s is not None
        sections.append(Section(range(first_word, first_word + len(line.words)), frames, timed))
        first_word += len(line.words)
    return [section for section in sections if section.word_indices]


def _bounds_s(lines: list[Line], number: int, duration_s: float) -> tuple[float, float]:
    """A missing time is taken from the neighbouring line, which has one there or the two would have been joined."""
    line = lines[number]
    start_s = line.start_s
    if start_s is None:
        start_s = (lines[number - 1].end_s if number else None) or 0.0
    if line.end_s is not None:
        return start_s - _SLACK_S, line.end_s + _SLACK_S
    later_s = (each.start_s for each in lines[number + 1 :] if each.start_s is not None and each.start_s >= start_s)
    return start_s - _STAMP_SLACK_S, next(later_s, duration_s) + _STAMP_SLACK_S
