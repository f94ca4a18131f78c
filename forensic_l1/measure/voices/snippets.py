"""Speech cut into snippets of about a second, each of one voice, with what is known of whose they are."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse

from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S, HOP
from forensic_l1.measure.voices.embedding import embed
from forensic_l1.measure.voices.segmentation import WINDOW_FRAMES, Heard, Segmentation
from forensic_l1.storage import Array

OVERLAP_CHANCE = 0.5
_MIN_FRAMES = 12
_MAX_FRAMES = 170
_MIN_HALF_FRAMES = 50
_CHANGE_REACH_FRAMES = 10
_SYLLABLE_EDGE_FRAMES = 5


@dataclass(frozen=True)
class Snippets:
    spans: Array
    """Rows of first and last frames, in time order."""
    points: Array
    """Their embeddings."""
    together: sparse.csr_array
    """For two snippets, the seconds of the second that are heard in a window with the first."""
    alike: sparse.csr_array
    """The part of `together` that the segmentation gives to one voice."""

    @property
    def seconds(self) -> Array:
        return np.diff(self.spans)[:, 0] / FRAMES_PER_S


def runs(marked: Array) -> Array:
    """Rows of the first marked frame of each run, and the frame after its last."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)


def loudness(heard: Heard) -> Array:
    """Each frame's power, smoothed so that its dips lie between syllables."""
    blocks = (heard.excerpt(first, first + WINDOW_FRAMES) for first in range(0, len(heard), WINDOW_FRAMES))
    power = np.concatenate([np.diff(block.reshape(-1, HOP)).var(axis=1) for block in blocks])
    return ndimage.convolve1d(power, np.ones(_SYLLABLE_EDGE_FRAMES))


def cut_snippets(heard: Heard, segmentation: Segmentation, power: Array, progress: Callable[[float], None]) -> Snippets:
    alone = (segmentation.speech > 0.5) & (segmentation.overlap < OVERLAP_CHANCE)
    alone &= ~_changes(segmentation)
    alone[1:] &= np.diff(heard.frames) == 1
    cut = [span for first, last in runs(alone) if last - first >= _MIN_FRAMES for span in _halved(first, last, power)]
    spans, points = np.array(cut, int).reshape(-1, 2), []
    for number, (first, last) in enumerate(spans):
        if number % 100 == 0:
            progress(number / len(spans))
        points.append(embed(heard.excerpt(first, last)))
    return Snippets(spans, np.array(points, float), *_links(spans, segmentation))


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
