"""Recognising a recording again after it was re-encoded, filtered or trimmed.

A fingerprint is the rise and fall of loudness in two bands, 25 times a second. No speech can be heard from it.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft, ndimage

from forensic_l1.measure.acoustics.tracks import Tracks
from forensic_l1.storage import Array

STEP_FRAMES = 4
_MIN_STEPS = 100


def fingerprint(tracks: Tracks, *, every: int = STEP_FRAMES) -> Array:
    """Band by step, as bytes."""
    levels = np.stack([tracks.level_db(250, 1000), tracks.level_db(1000, 3250)])
    levels = np.maximum(levels, np.percentile(levels, 95, axis=1, keepdims=True) - 22)
    detail = ndimage.uniform_filter1d(levels, 5) - ndimage.uniform_filter1d(levels, 21)
    return np.rint(2 * detail[:, ::every]).clip(-127, 127).astype(np.int8)


def best_match(tracks: Tracks, stored: Sequence[Array]) -> tuple[int, float] | None:
    """The stored fingerprint that this recording shares a stretch with, and their correlation.

    The overlap must cover at least 60% of the shorter of the two. Different readers of one text correlate by
    up to 0.3 over 25 s and 0.67 over 4.5 s; a copy reaches 0.79 even as a noisy call.
    """
    fine = fingerprint(tracks, every=1).astype(np.float32)
    longest = max(each.shape[1] for each in stored)
    steps = fine.shape[1] // STEP_FRAMES
    if steps < _MIN_STEPS:
        return None
    size = fft.next_fast_len(steps + longest, real=True)
    phases = np.stack([fine[:, phase::STEP_FRAMES][:, :steps] for phase in (0, 2)])
    spectra, own_energy = fft.rfft(phases, size), _running_energy(phases[0])
    best = np.zeros(len(stored))
    for number, other in enumerate(stored):
        length = other.shape[1]
        needed = max(_MIN_STEPS, int(0.6 * min(steps, length)))
        if length < needed:
            continue
        lags = np.arange(needed - length, steps - needed + 1)
        other = other.astype(np.float32)
        products = fft.irfft((spectra * fft.rfft(other, size).conj()).sum(axis=1), size).max(axis=0)[lags]
        first, last = np.maximum(lags, 0), np.minimum(lags + length, steps)
        energy = _running_energy(other)
        # The floor keeps two near-silent stretches from matching.
        both = (own_energy[last] - own_energy[first] + 4 * needed) * (
            energy[last - lags] - energy[first - lags] + 4 * needed
        )
        correlations = products / np.sqrt(both)
        best[number] = correlations[correlations > 0.52 + 30 / (last - first)].max(initial=0)
    return (int(best.argmax()), float(best.max())) if best.any() else None


def _running_energy(bands: Array) -> Array:
    return np.concatenate([[0], np.cumsum((bands**2).sum(axis=0), dtype=float)])
