"""Frame tracks: everything that is measured every 10 ms without knowing the phones.

Frame `i` is centred on `(i + 0.5) / 100` s. Audio is taken 30 s at a time, so memory stays bounded.
"""

from dataclasses import dataclass, fields
from functools import cache

import numpy as np
import parselmouth
import soxr
from scipy import fft

from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S, HOP, decibels, excerpt, mel_filters, power_spectra
from forensic_l1.storage import Array

VERSION = 1
BAND_HZ = 250
MEL_BANDS = 30
_WINDOW = 480
_SIZE = 512
_BLOCK_FRAMES = 3000
_PITCH_RATE_HZ = 4000
_PITCH_FLOOR_HZ = 65
_PITCH_CEILING_HZ = 450


@dataclass(frozen=True)
class Tracks:
    mel: Array
    """Power in mel bands from 100 Hz up, which is the GMM paper's high-pass."""
    bands: Array
    """Power in 32 bands of `BAND_HZ`."""
    pitch_hz: Array
    """NaN where unvoiced."""
    periodicity: Array

    def power(self, low_hz: float = 250, high_hz: float = 3500) -> Array:
        return self.bands[:, int(low_hz // BAND_HZ) : int(high_hz // BAND_HZ)].sum(axis=1)

    def level_db(self, low_hz: float = 250, high_hz: float = 3500) -> Array:
        return decibels(self.power(low_hz, high_hz))


def measure_tracks(samples: Array) -> Tracks:
    count = max(1, len(samples) // HOP)
    blocks = [_block(samples, first, min(first + _BLOCK_FRAMES, count)) for first in range(0, count, _BLOCK_FRAMES)]
    return Tracks(*(np.concatenate([getattr(each, field.name) for each in blocks]) for field in fields(Tracks)))


def _block(samples: Array, first: int, last: int) -> Tracks:
    lead = (_WINDOW - HOP) // 2
    power = power_spectra(excerpt(samples, first * HOP - lead, last * HOP + lead), window=_WINDOW, size=_SIZE)
    power[:, :2] = 0
    bands = power[:, :-1].reshape(len(power), RATE_HZ // 2 // BAND_HZ, -1).sum(axis=2)
    return Tracks(power @ mel_filters(MEL_BANDS, _SIZE, 100.0), bands, *_pitch(samples, first, last))


def _pitch(samples: Array, first: int, last: int) -> tuple[Array, Array]:
    margin = 5
    piece = soxr.resample(excerpt(samples, (first - margin) * HOP, (last + margin) * HOP), RATE_HZ, _PITCH_RATE_HZ)
    pitch = parselmouth.Sound(piece.astype(float), _PITCH_RATE_HZ).to_pitch_ac(
        time_step=1 / FRAMES_PER_S,
        pitch_floor=_PITCH_FLOOR_HZ,
        pitch_ceiling=_PITCH_CEILING_HZ,
        max_number_of_candidates=4,
    )
    times_s = (np.arange(last - first) + margin + 0.5) / FRAMES_PER_S
    nearest = np.clip(np.rint((times_s - pitch.x1) / pitch.dx).astype(int), 0, pitch.nx - 1)
    chosen = pitch.selected_array[nearest]
    hz = np.where(chosen["frequency"] > 0, chosen["frequency"], np.nan)
    return hz.astype(np.float32), chosen["strength"].astype(np.float32)


@cache
def _cosines(count: int) -> Array:
    return fft.dct(np.eye(MEL_BANDS, dtype=np.float32), norm="ortho")[:, :count]


def cepstra(mel: Array, *, count: int, floor: float) -> Array:
    """Mel cepstra c0 onwards. `floor` is added to every band, so that empty bands are steady."""
    return np.log(mel + np.float32(floor)) @ _cosines(count)
