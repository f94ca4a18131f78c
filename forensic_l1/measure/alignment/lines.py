"""The lines of a transcript, and the part of the recording in which each is looked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S

_SLACK_FRAMES = 60
"""How far a subtitle's or a transcriber's times may be off."""
_STAMP_SLACK_FRAMES = 120
"""A stamp in whole seconds may also have been rounded either way."""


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
    """Where the transcript puts the words."""
    slack_frames: int
    """How far outside that they may lie. Zero in a transcript with no times."""


def sections_of(lines: Sequence[Line], frame_count: int) -> list[Section]:
    if all(line.start_s is None and line.end_s is None for line in lines):
        sections = [Section(range(sum(len(line.words) for line in lines)), range(frame_count), 0)]
    else:
        sections = _timed_sections(_joined(lines), frame_count)
    return [section for section in sections if section.word_indices]


def _joined(lines: Sequence[Line]) -> list[Line]:
    joined: list[Line] = []
    for line in lines:
        if joined and joined[-1].end_s is None and line.start_s is None:
            joined[-1] = Line(joined[-1].words + line.words, joined[-1].start_s, line.end_s)
        else:
            joined.append(line)
    return joined


def _timed_sections(lines: list[Line], frame_count: int) -> list[Section]:
    """A missing time is taken from the neighbouring line, which has one there or the two would have been joined."""
    sections = []
    first_word, previous_end_s = 0, 0.0
    for number, line in enumerate(lines):
        start_s = previous_end_s if line.start_s is None else line.start_s
        end_s = line.end_s
        if end_s is None:
            later_s = (each.start_s for each in lines[number + 1 :] if (each.start_s or 0) > start_s)
            end_s = next(later_s, None) or frame_count / FRAMES_PER_S
        frames = range(round(start_s * FRAMES_PER_S), round(end_s * FRAMES_PER_S))
        slack_frames = _STAMP_SLACK_FRAMES if line.end_s is None else _SLACK_FRAMES
        sections.append(Section(range(first_word, first_word + len(line.words)), frames, slack_frames))
        first_word, previous_end_s = first_word + len(line.words), end_s
    return sections
