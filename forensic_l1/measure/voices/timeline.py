"""Joining snippets into turns, in the recording's own frames."""

import numpy as np

from forensic_l1.measure.voices.segmentation import Segmentation
from forensic_l1.measure.voices.snippets import runs
from forensic_l1.storage import Array

_DOUBTFUL, _PAUSE, _UNHEARD = -1, -2, -3
_MAX_PAUSE_FRAMES = 150
_MARGIN_FRAMES = 15
"""Weak sounds at the edge of a word lie this far outside what the model calls speech."""
_RETREAT_FRAMES = 12
_MIN_TURN_FRAMES = 20


def lay_out(
    frames: Array, segmentation: Segmentation, power: Array, spans: Array, owners: Array
) -> tuple[list[tuple[int, int, int]], list[list[int]]]:
    """The turns as first frame, last frame and owner, and the spans of doubtful speech."""
    heard = np.where(segmentation.overlap, _DOUBTFUL, _PAUSE)
    for (first, last), owner in zip(spans, owners):
        heard[first:last] = owner
    labels, level = np.full(frames[-1] + 1, _UNHEARD), np.zeros(frames[-1] + 1)
    speech = np.zeros(len(labels), bool)
    labels[frames], level[frames], speech[frames] = heard, power, segmentation.speech
    _share_pauses(labels)
    turns = [
        (*_trimmed(first, last, labels, level), int(owner))
        for owner in np.unique(owners[owners >= 0])
        for first, last in runs(labels == owner).tolist()
        if last - first >= _MIN_TURN_FRAMES
    ]
    for first, last, _ in turns:
        speech[first:last] = False
    return sorted(turns), runs(speech).tolist()


def _share_pauses(labels: Array) -> None:
    """A short pause within a voice's speech is part of its turn. Any other gives a margin to each side."""
    for first, last in runs(labels == _PAUSE):
        before = labels[first - 1] if first > 0 else _UNHEARD
        after = labels[last] if last < len(labels) else _UNHEARD
        if before == after != _UNHEARD and last - first <= _MAX_PAUSE_FRAMES:
            labels[first:last] = before
            continue
        margin = min(_MARGIN_FRAMES, (last - first + 1) // 2)
        labels[first : first + margin], labels[last - margin : last] = before, after


def _trimmed(first: int, last: int, labels: Array, level: Array) -> tuple[int, int]:
    """Where a turn touches other speech, draw back to the quietest moment, which is seldom inside a word."""
    reach = min(_RETREAT_FRAMES, (last - first) // 3)
    if first > 0 and labels[first - 1] >= _DOUBTFUL:
        first += int(level[first : first + reach].argmin())
    if last < len(labels) and labels[last] >= _DOUBTFUL:
        last -= int(level[last - reach : last][::-1].argmin())
    return first, last
