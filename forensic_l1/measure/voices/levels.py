"""How loud speech is from moment to moment, and speech without its echoes."""

import numpy as np
from scipy import fft, ndimage

from forensic_l1.measure.acoustics.spectra import HOP
from forensic_l1.storage import Array

_VOWEL_BINS = slice(2, 36)
"""200 to 3500 Hz."""
_SMOOTHING_FRAMES = 5
_SIZE = 512
_OVERLAP = 384
_ECHO_DECAY = 0.85
_ECHO_DELAY_STEPS = 6
_ECHO_SHARE = 0.5
_MIN_GAIN = 0.15


def frame_power(samples: Array) -> Array:
    """Each 10 ms frame's power, smoothed so that its dips lie between syllables."""
    spectra = fft.rfft(samples.reshape(-1, HOP) * np.hanning(HOP).astype(np.float32))[:, _VOWEL_BINS]
    return ndimage.convolve1d((np.abs(spectra) ** 2).sum(axis=1, dtype=float), np.ones(_SMOOTHING_FRAMES))


def dried(samples: Array) -> Array:
    """Subtract steady noise and late echoes from the spectrum (Lebart, Boucher and Denbigh, 2001)."""
    # It takes a second to import, and few recordings need it.
    from scipy import signal

    spectra = signal.stft(samples, nperseg=_SIZE, noverlap=_OVERLAP)[2]
    power = np.abs(spectra) ** 2
    delayed = [*[0] * _ECHO_DELAY_STEPS, _ECHO_SHARE * (1 - _ECHO_DECAY)]
    unwanted = signal.lfilter(delayed, [1, -_ECHO_DECAY], power) + 2 * np.percentile(power, 20, axis=1, keepdims=True)
    gains = np.clip(1 - unwanted / (ndimage.uniform_filter(power, 3).clip(0) + 1e-20), _MIN_GAIN, 1)
    return signal.istft(spectra * gains, nperseg=_SIZE, noverlap=_OVERLAP)[1][: len(samples)].astype(np.float32)
