"""Finding audio that is a copy of earlier audio: a loop, or a passage pasted in again.

A person who repeats a phrase keeps its outline but not its timing, fine spectral detail or pitch. So each half
second is paired with the earlier one most like it in outline, and is a copy only if the two then agree in detail
and in pitch at one fixed delay.
"""

from collections.abc import Iterator

import numpy as np
from scipy import fft, ndimage

from forensic_l1.measure.acoustics.tracks import Tracks
from forensic_l1.storage import Array

_BANDS = slice(2, 22)
"""Of the mel bands, those that a telephone passes."""
_RANGE_DB = 15
_OUTLINE_STEPS = np.arange(-24, 25, 6)
_OUTLINE_CEPSTRA = 6
_SAME_OUTLINE = 0.75
_QUERY_STEP = 20
_QUERIES_AT_ONCE = 128
_LEAST_DELAY_FRAMES = 30
_COMPARED_FRAMES = 121
_REACH_FRAMES = 200
_SAME_DETAIL = 0.78
"""Phrases that people said twice correlated by up to 0.65; most of a copy by telephone does by 0.85."""
_SAME_PITCH = 0.6
"""The share of voiced frames within `_PITCH_TOLERANCE` of each other."""
_PITCH_TOLERANCE = 0.02
_LEAST_VOICED_FRAMES = 15


def repeated_frames(tracks: Tracks, speech: Array) -> Array:
    """Mark the frames of `speech` that copy 1.2 s or more of earlier speech. The first occurrence is not marked."""
    repeated = np.zeros(len(speech), bool)
    spoken = np.flatnonzero(speech)
    if len(spoken) < _COMPARED_FRAMES:
        return repeated
    levels = _levels(tracks, speech)
    detail = _detail(levels)
    for frame, delay in _lookalikes(levels, speech):
        place = np.searchsorted(spoken, frame)
        if repeated[spoken[place : place + _QUERY_STEP]].all():
            continue
        # Pauses are passed over, or one short word between two silences could pass for a copy.
        around = spoken[max(place - _REACH_FRAMES, 0) : place + _REACH_FRAMES]
        for near in (delay - 1, delay, delay + 1):
            frames = around[around >= near]
            detail_match, pitch_match = _agreement(detail, tracks.pitch_hz, frames, near)
            same = (detail_match > _SAME_DETAIL) & (pitch_match > _SAME_PITCH)
            # A comparison can pass with a tenth of its frames outside the copy.
            repeated[frames] |= ndimage.maximum_filter1d(same, _COMPARED_FRAMES * 4 // 5)
    return repeated


def _levels(tracks: Tracks, speech: Array) -> Array:
    """Log power by band. A floor that follows the nearby peaks hides what noise and codecs do to faint sound."""
    power = tracks.mel[:, _BANDS]
    power = power / (np.percentile(power[speech], 95, axis=0) + 1e-20)
    peaks = ndimage.uniform_filter1d(ndimage.maximum_filter1d(power.mean(axis=1), 61), 21)
    floor = np.maximum(peaks, 1e-3) * 10 ** (-_RANGE_DB / 10)
    return np.log(power + floor[:, None]).astype(np.float32)


def _detail(levels: Array) -> Array:
    """What is left without the slow movement of the articulators, or the jitter of single frames."""
    return ndimage.gaussian_filter1d(levels, 1, axis=0) - ndimage.gaussian_filter1d(levels, 3, axis=0)


def _lookalikes(levels: Array, speech: Array) -> Iterator[tuple[int, int]]:
    """Frames whose surroundings resemble earlier speech, each with the delay to the closest such speech."""
    cepstra = ndimage.uniform_filter1d(fft.dct(levels, norm="ortho")[:, :_OUTLINE_CEPSTRA], 6, axis=0)
    cepstra /= cepstra[speech].std(axis=0) + 1e-6
    frames = np.flatnonzero(speech)[::2]
    outlines = cepstra[np.clip(frames[:, None] + _OUTLINE_STEPS, 0, len(speech) - 1)]
    outlines = (outlines - outlines.mean(axis=1, keepdims=True)).reshape(len(frames), -1)
    outlines /= np.linalg.norm(outlines, axis=1, keepdims=True) + 1e-6
    earlier = np.searchsorted(frames, frames - _LEAST_DELAY_FRAMES)
    queries = np.flatnonzero(earlier)[:: _QUERY_STEP // 2]
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        block = queries[start : start + _QUERIES_AT_ONCE]
        for query, likeness in zip(block, outlines[block] @ outlines[: earlier[block[-1]]].T):
            best = likeness[: earlier[query]].argmax()
            if likeness[best] > _SAME_OUTLINE:
                yield int(frames[query]), int(frames[query] - frames[best])


def _agreement(detail: Array, pitch_hz: Array, frames: Array, delay: int) -> tuple[Array, Array]:
    """Around each frame, the correlation of detail and the share of equal pitch with the audio `delay` earlier."""
    now, then = detail[frames], detail[frames - delay]
    change = np.abs(pitch_hz[frames] / pitch_hz[frames - delay] - 1)
    terms = np.stack([(now * then).sum(1), (now**2).sum(1), (then**2).sum(1), change < _PITCH_TOLERANCE, change >= 0])
    sums = _COMPARED_FRAMES * ndimage.uniform_filter1d(terms.astype(float), _COMPARED_FRAMES)
    product, now_energy, then_energy, equal, voiced = sums
    # The added energy keeps steady sounds and silences, which have no detail, from matching.
    return product / np.sqrt((now_energy + 1) * (then_energy + 1)), equal / np.maximum(voiced, _LEAST_VOICED_FRAMES)
