"""Speech cut into snippets of about a second, each of one voice, with what is known of whose they are."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse

from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S
from forensic_l1.measure.voices.embedding import embed
from forensic_l1.measure.voices.segmentation import Heard, Segmentation
from forensic_l1.storage import Array

_MIN_FRAMES = 10
_MAX_FRAMES = 170
_MIN_HALF_FRAMES = 50
_CHANGE_REACH_FRAMES = 10
_WEAK_EDGE_FRAMES = 12
_BELOW_VOICE = 10**-1.4
_ABOVE_NOISE = 2


@dataclass(frozen=True)
class Snippets:
    spans: Array
    """Rows of first and last frames, in time order."""
    seconds: Array
    """Of strong speech in each."""
    points: Array
    """Their embeddings."""
    overlap_s: float
    """How long people seem to speak at once."""
    together: sparse.csr_array
    """For two snippets, the seconds of the second that are heard in a window with the first."""
    alike: sparse.csr_array
    """The part of `together` that the segmentation gives to one voice."""


def runs(marked: Array) -> Array:
    """Rows of the first marked frame of each run, and the frame after its last."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)


def cut_snippets(heard: Heard, segmentation: Segmentation, progress: Callable[[float], None]) -> Snippets:
    strong = _strong(segmentation, heard.power)
    alone = segmentation.speech & ~segmentation.overlap & ndimage.maximum_filter1d(strong, 2 * _WEAK_EDGE_FRAMES + 1)
    alone &= ~_changes(segmentation)
    alone[1:] &= np.diff(heard.frames) == 1
    cut = (span for first, last in runs(alone) for span in _halved(first, last, heard.power))
    spans = np.array([span for span in cut if strong[slice(*span)].sum() >= _MIN_FRAMES], int).reshape(-1, 2)
    seconds, points = np.array([strong[first:last].sum() for first, last in spans]) / FRAMES_PER_S, []
    for number, (first, last) in enumerate(spans):
        if number % 100 == 0:
            progress(number / len(spans))
        points.append(embed(heard.excerpt(first, last)))
    overlap_s = float((segmentation.overlap & strong).sum() / FRAMES_PER_S)
    return Snippets(spans, seconds, np.array(points, float), overlap_s, *_links(spans, segmentation))


def _strong(segmentation: Segmentation, power: Array) -> Array:
    """The frames that stand out from the noise and are not far below their own voice's level.

    The model takes pauses, breaths and echoes for speech too. Their embeddings would make a voice of their own.
    """

    def within(start: int, alone: Array) -> Array:
        heard, chances = power[start : start + len(alone)], alone.astype(float) + 1e-6
        voice_levels = heard @ chances / chances.sum(axis=0)
        own_level = voice_levels[chances.argmax(axis=1)]
        return heard > np.maximum(_BELOW_VOICE * own_level, _ABOVE_NOISE * np.percentile(heard, 3))

    return segmentation.averaged(map(within, segmentation.starts, segmentation.alone)) > 0.5


def _changes(segmentation: Segmentation) -> Array:
    """The frames at which any window passes from one voice to another."""
    changes = np.zeros(segmentation.starts[-1] + segmentation.chances.shape[1], bool)
    for start, alone in zip(segmentation.starts, segmentation.alone):
        voice = ndimage.uniform_filter1d(alone.astype(float), _CHANGE_REACH_FRAMES, axis=0).argmax(axis=1)
        changes[start + 1 + np.flatnonzero(np.diff(voice))] = True
    return changes


def _halved(first: int, last: int, power: Array) -> Iterator[tuple[int, int]]:
    """Cut a long run at its quietest moments, where a change of voice that was missed is likeliest to be."""
    if last - first <= _MAX_FRAMES:
        yield first, last
        return
    margin = max(_MIN_HALF_FRAMES, (last - first) // 8)
    cut = first + margin + int(power[first + margin : last - margin].argmin())
    yield from _halved(first, cut, power)
    yield from _halved(cut, last, power)


def _links(spans: Array, segmentation: Segmentation) -> tuple[sparse.csr_array, sparse.csr_array]:
    rows, columns, together, alike = [], [], [], []
    for start, alone in zip(segmentation.starts, segmentation.alone):
        within = np.clip(spans - start, 0, len(alone))
        inside = np.flatnonzero(within[:, 1] > within[:, 0])
        totals = np.vstack([np.zeros(3), alone.cumsum(axis=0, dtype=float)]) / FRAMES_PER_S
        seconds = totals[within[inside, 1]] - totals[within[inside, 0]]
        shares = seconds / (np.diff(spans[inside]) / FRAMES_PER_S)
        one, other = np.nonzero(~np.eye(len(inside), dtype=bool))
        rows.append(inside[one])
        columns.append(inside[other])
        together.append(shares[one].sum(axis=1) * seconds[other].sum(axis=1))
        alike.append((shares[one] * seconds[other]).sum(axis=1))

    def matrix(values: list[Array]) -> sparse.csr_array:
        places = (np.concatenate(rows), np.concatenate(columns))
        return sparse.csr_array((np.concatenate(values), places), (len(spans), len(spans)))

    return matrix(together), matrix(alike)
