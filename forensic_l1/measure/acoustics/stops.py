"""The release of a stop: its burst, and the voice onset time that follows."""

import numpy as np
from scipy import ndimage

from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.measure.acoustics.spectra import decibels, excerpt, power_spectra
from forensic_l1.storage import Array, Arrays

STOPS = ("P", "T", "K", "B", "D", "G", "CH", "JH", "DH", "TH")
"""The dental fricatives are here because many speakers say them as stops."""
_HOP = 32
_WINDOW = 128
_BIN_HZ = RATE_HZ / _WINDOW
_STEP_MS = 1000 * _HOP / RATE_HZ
_AFTER_S = 0.06
_LATEST_BURST_STEPS = 24
_BURST_WITHIN_DB = 40
"""Fainter rises are a codec's pre-echo in a silent closure."""
_VOICING_WITHIN_DB = 10
_PERIOD_STEPS = 5
_LASTING_STEPS = 11
_MARGIN = 80
_SLOW = np.hanning(2 * _MARGIN + 1)
_COLUMNS = ("vot_ms", "burst_db", "burst_centre_hz", "closure_ms")


def measure_stops(samples: Array, start_s: Array, end_s: Array) -> Arrays:
    rows = np.array([_release(samples, start, end) for start, end in zip(start_s, end_s)]).reshape(-1, len(_COLUMNS))
    return dict(zip(_COLUMNS, rows.T))


def _release(samples: Array, start_s: float, end_s: float) -> tuple[float, float, float, float]:
    first, last = round(start_s * RATE_HZ), round((min(end_s, start_s + 0.4) + _AFTER_S) * RATE_HZ)
    piece = excerpt(samples, first - _WINDOW // 2 - _MARGIN, last + _WINDOW // 2 + _MARGIN)
    # A puff of breath on the microphone is a slow swing, which would pass for voicing.
    piece = (piece - np.convolve(piece, _SLOW / _SLOW.sum(), "same"))[_MARGIN:-_MARGIN]
    power = power_spectra(piece, window=_WINDOW, size=_WINDOW, hop=_HOP)
    burst, rise_db = _burst(decibels(power[:, 12:].sum(axis=1)))
    onset = _voicing_onset(decibels(power[burst:, 2:6].sum(axis=1)))
    spectrum = np.sqrt(power[burst : burst + 5, 4:].mean(axis=0)) + 1e-12
    centre_hz = float(spectrum @ np.arange(4, power.shape[1]) / spectrum.sum() * _BIN_HZ)
    return onset * _STEP_MS, float(np.clip(rise_db, 0, 60)), centre_hz, burst * _STEP_MS


def _burst(high_db: Array) -> tuple[int, float]:
    """The step of the first large rise above 1.5 kHz, and the size of the largest."""

    def rises(level_db: Array) -> Array:
        # Looking back 8 ms bridges the gaps between glottal pulses, so a pulse is never taken for a burst.
        before_db = np.max([level_db[shift : shift - 7] for shift in range(5)], axis=0)
        return (level_db[7:] - before_db)[: max(1, len(level_db) - 7 - _LATEST_BURST_STEPS)]

    audible = rises(np.maximum(high_db, high_db.max() - _BURST_WITHIN_DB))
    return int(np.argmax(audible >= min(0.6 * audible.max(), audible.max()))) + 7, float(rises(high_db).max())


def _voicing_onset(low_db: Array) -> int:
    """Go back from the strongest lasting energy around F1 to where it began. A burst's own thump is too brief."""
    bridged_db = ndimage.grey_closing(low_db, _PERIOD_STEPS, mode="nearest")
    lasting_db = ndimage.grey_opening(bridged_db, _LASTING_STEPS, mode="nearest")
    peak = int(lasting_db.argmax())
    weak = np.flatnonzero(bridged_db[:peak] < lasting_db[peak] - _VOICING_WITHIN_DB)
    return int(weak[-1]) if len(weak) else 0
