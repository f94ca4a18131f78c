"""Short-time spectra and mel filters, shared by every frame-based measurement."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, sparse

from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.storage import Array

HOP = 160
FRAMES_PER_S = RATE_HZ // HOP
_FILTER_SIZE = 1 << 15


def excerpt(samples: Array, start: int, stop: int) -> Array:
    """Slice by sample number, with silence beyond either end."""
    piece = np.zeros(stop - start, samples.dtype)
    first, last = max(start, 0), min(stop, len(samples))
    if last > first:
        piece[first - start : last - start] = samples[first:last]
    return piece


def power_spectra(padded: Array, *, window: int, size: int, hop: int = HOP) -> Array:
    """Frame-by-bin power under a periodic Hann window. The caller supplies any padding."""
    taper = np.hanning(window + 1)[:-1].astype(np.float32)
    spectra = fft.rfft(sliding_window_view(padded, window)[::hop] * taper, size)
    return spectra.real**2 + spectra.imag**2


@cache
def mel_filters(count: int, size: int, low_hz: float = 0.0, high_hz: float = RATE_HZ / 2) -> Array:
    """Bin-by-filter triangles of equal area on Slaney's mel scale, which is linear below 1 kHz."""
    step = np.log(6.4) / 27
    low, high = (hz * 0.015 if hz < 1000 else 15 + np.log(hz / 1000) / step for hz in (low_hz, high_hz))
    mels = np.linspace(low, high, count + 2)
    edges = np.where(mels < 15, mels / 0.015, 1000 * np.exp((mels - 15) * step))
    bins_hz = fft.rfftfreq(size, 1 / RATE_HZ)
    triangles = [np.interp(bins_hz, edges[i : i + 3], [0, 1, 0]) * 2 / (edges[i + 2] - edges[i]) for i in range(count)]
    return np.array(triangles, np.float32).T


def telephone_band(samples: Array) -> Array:
    """Keep 300-3400 Hz. The edges are steep and the phase linear, so filtering twice changes little."""
    taps = np.arange(-256, 257)
    low, high = (2 * hz / RATE_HZ * np.sinc(2 * hz / RATE_HZ * taps) for hz in (300, 3400))
    response = fft.rfft((high - low) * np.kaiser(len(taps), 8), _FILTER_SIZE)
    step = _FILTER_SIZE - 512
    filtered = np.empty(len(samples), np.float32)
    for start in range(0, len(samples), step):
        block = fft.irfft(fft.rfft(excerpt(samples, start - 256, start + step + 256)) * response)
        filtered[start : start + step] = block[512:][: len(samples) - start]
    return filtered


def decibels(power: Array) -> Array:
    return 10 * np.log10(np.maximum(power, 1e-20))


def span_rows(first: Array, counts: Array) -> Array:
    """The rows of all these spans, end to end."""
    return np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())


def span_means(track: Array, first: Array, last: Array) -> Array:
    """Average rows `first` up to `last` of a track for each span, over at least one row, skipping NaN."""
    first = np.clip(first, 0, len(track) - 1)
    last = np.clip(last, first + 1, len(track))
    # Only the rows that the spans cover are summed, so that one corrected token costs little in an hour of audio.
    skipped = first.min(initial=len(track) - 1)
    track, first, last = track[skipped : last.max(initial=0)], first - skipped, last - skipped
    counts, known = (last - first).ravel(), np.isfinite(track := track.astype(np.float32, copy=False))
    layout = (np.ones(counts.sum()), span_rows(first.ravel(), counts), np.append(0, np.cumsum(counts)))
    spans = sparse.csr_array(layout, (len(counts), len(track)))
    with np.errstate(invalid="ignore"):
        means = spans @ np.where(known, track, 0) / (spans @ known)
    return means.reshape(*first.shape, *track.shape[1:])


def frame_of(time_s: Array) -> Array:
    return np.rint(np.asarray(time_s) * FRAMES_PER_S).astype(int)
