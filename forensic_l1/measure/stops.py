"""The release of a stop: its burst, and the voice onset time that follows."""

import numpy as np

from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.measure.spectra import decibels, excerpt, power_spectra
from forensic_l1.storage import Array, Arrays

STOPS = ("P", "T", "K", "B", "D", "G", "CH", "JH", "DH", "TH")
"""The dental fricatives are here because many speakers say them as stops."""
_HOP = 32
_WINDOW = 128
_BIN_HZ = RATE_HZ / _WINDOW
_STEP_MS = 1000 * _HOP / RATE_HZ
_AFTER_S = 0.06
_LATEST_BURST_STEPS = 24
_VOICING_WITHIN_DB = 10
_COLUMNS = ("vot_ms", "burst_db", "burst_centre_hz", "closure_ms")


def measure_stops(samples: Array, start_s: Array, end_s: Array) -> Arrays:
    rows = np.array([_release(samples, start, end) for start, end in zip(start_s, end_s)]).reshape(-1, len(_COLUMNS))
    return dict(zip(_COLUMNS, rows.T))


def _release(samples: Array, start_s: float, end_s: float) -> tuple[float, float, float, float]:
    """The burst is the first large rise above 1.5 kHz; voicing starts when the band below 600 Hz nears its peak."""
    first, last = round(start_s * RATE_HZ), round((min(end_s, start_s + 0.4) + _AFTER_S) * RATE_HZ)
    power = power_spectra(
        excerpt(samples, first - _WINDOW // 2, last + _WINDOW // 2), window=_WINDOW, size=_WINDOW, hop=_HOP
    )
    high_db = decibels(power[:, 12:].sum(axis=1))
    # Looking back 8 ms bridges the gaps between glottal pulses, so a pulse is never taken for a burst.
    before_db = np.max([high_db[shift : shift - 7] for shift in range(5)], axis=0)
    rise_db = (high_db[7:] - before_db)[: max(1, len(high_db) - 7 - _LATEST_BURST_STEPS)]
    rising = int(np.argmax(rise_db >= min(0.6 * rise_db.max(), rise_db.max())))
    burst = rising + 7
    low_db = decibels(np.convolve(power[burst:, 1:5].sum(axis=1), np.ones(3), "same"))
    onset = int(np.argmax(low_db >= low_db.max() - _VOICING_WITHIN_DB))
    spectrum = np.sqrt(power[burst : burst + 5, 4:].mean(axis=0)) + 1e-12
    centre_hz = float(spectrum @ np.arange(4, power.shape[1]) / spectrum.sum() * _BIN_HZ)
    return max(onset - 1, 0) * _STEP_MS, float(np.clip(rise_db.max(), 0, 60)), centre_hz, burst * _STEP_MS
