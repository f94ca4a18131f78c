"""A voice as a point on a sphere: a small x-vector network (Snyder and others, 2018).

Its weights are fitted by tools/make_voice_model.py.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensic_l1.measure.acoustics.spectra import mel_filters, power_spectra
from forensic_l1.storage import Array, Arrays, resource

BANDS = 64
WINDOW = 512
"""Long enough to resolve the harmonics of a low voice."""
HOP = 320
LAYERS = ((3, 1), (3, 2), (3, 1), (1, 1))
"""The frames that each layer reads, and its stride."""
WEIGHTS = ("voices", "embedding.npz")
_FLOOR = 1e-4
_MIN_FRAMES = 16


def spectra(samples: Array) -> Array:
    return power_spectra(np.pad(samples, (WINDOW - HOP) // 2), window=WINDOW, size=WINDOW, hop=HOP)


def mel_power(power: Array) -> Array:
    return power @ mel_filters(BANDS, WINDOW, 60.0, 7600.0)


def network_input(mel: Array) -> Array:
    """Log power of excerpt-by-frame-by-band `mel`, the same at any level."""
    level = np.maximum(mel.mean(axis=(1, 2), keepdims=True), np.float32(1e-30))
    return (np.log(mel / level + np.float32(_FLOOR)) + 4) / 3


def in_context(states: Array, frames: int, stride: int) -> Array:
    """Set each frame beside those that follow it."""
    windows = sliding_window_view(states, frames, axis=1)[:, ::stride].swapaxes(2, 3)
    return windows.reshape(*windows.shape[:2], -1)


def pooled(states: Array) -> Array:
    return np.hstack([states.mean(axis=1), np.sqrt(states.var(axis=1) + np.float32(1e-3))])


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


@cache
def _weights() -> Arrays:
    with np.load(resource(*WEIGHTS), allow_pickle=False) as stored:
        return {name: array.astype(np.float32) for name, array in stored.items()}


def embed(samples: Array) -> Array:
    """The unit vector of a stretch of one voice, 20 ms long at least."""
    weights, mel = _weights(), mel_power(spectra(samples))
    states = network_input(np.resize(mel, (1, max(len(mel), _MIN_FRAMES), BANDS)))
    for number, layer in enumerate(LAYERS):
        states = np.maximum(in_context(states, *layer) @ weights[f"weight{number}"] + weights[f"bias{number}"], 0)
    return unit(pooled(states)[0] @ weights["projection"] + weights["offset"])
