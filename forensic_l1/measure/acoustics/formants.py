"""Formants by Praat's Burg analysis, with the ceiling chosen from the speech itself."""

import warnings
from typing import NamedTuple

import numpy as np
import parselmouth
from parselmouth.praat import call
from scipy import fft

from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.measure.acoustics.spectra import excerpt
from forensic_l1.storage import Array, Arrays

WINDOW_S = 0.025
_EXCERPT_S = 0.06
_BATCH = 2000
_POINTS = np.array([0.2, 0.5, 0.8])
_TRIAL_CEILINGS_HZ = (4500, 5000, 5500, 6000, 6500)
_TRIAL_VOWELS = 40
_CEILING_PER_F3 = 2.05
"""A uniform tube has F3 at half the frequency that separates F5 from F6."""
_TOKEN_STEPS_HZ = (0, -250, 250, -500, 500)
_TELEPHONE_CEILING_HZ = 3700
_TELEPHONE_STEPS = ((0, 3.5), (0, 3.0), (200, 3.5), (-400, 3.5))
"""Of the ceiling, with the number of formants. A fourth formant would fall between F1 and F2 of a front vowel."""
_NARROW_CEILINGS_HZ = 4000
_DOUBTFUL_SPREAD = 0.15
_DOUBTFUL_BANDWIDTH_HZ = 900


class Setting(NamedTuple):
    """Praat's "formant ceiling" and "number of formants"."""

    ceiling_hz: float
    formants: float = 5.0


def formants_at(samples: Array, times_s: Array, settings: list[Setting]) -> Array:
    """Setting by time by (F1, F2, F3, B1, B2, B3) in Hz, NaN where Praat finds no such formant.

    Only the audio around each time is analysed. The excerpts are resampled with a brick-wall filter, as
    Praat does, and laid end to end so that each of Praat's frames is centred on one of them.
    """
    half = round(_EXCERPT_S * RATE_HZ / 2)
    # The taper spares Praat's window, which is twice WINDOW_S long, and keeps the ends from ringing.
    taper = np.minimum(1, np.minimum(np.arange(2 * half), np.arange(2 * half)[::-1]) / (0.005 * RATE_HZ))
    found = np.full((len(settings), len(times_s), 6), np.nan)
    for first in range(0, len(times_s), _BATCH):
        centres = np.rint(times_s[first : first + _BATCH] * RATE_HZ).astype(int)
        spectra = fft.rfft(np.array([excerpt(samples, at - half, at + half) for at in centres]) * taper)
        for index, setting in enumerate(settings):
            found[index, first : first + _BATCH] = _burg(spectra, setting)
    return found


def _burg(spectra: Array, setting: Setting) -> Array:
    length = round(2 * setting.ceiling_hz * _EXCERPT_S)
    rate_hz = length / _EXCERPT_S
    formant = parselmouth.Sound(fft.irfft(spectra, length).ravel(), rate_hz).to_formant_burg(
        time_step=_EXCERPT_S,
        max_number_of_formants=setting.formants,
        maximum_formant=rate_hz / 2,
        window_length=WINDOW_S,
    )
    table = call(formant, "Down to Table", False, False, 6, False, 3, False, 3, True)
    values = np.array(call(table, "Down to Matrix").values)[:, [0, 2, 4, 1, 3, 5]]
    return np.where(values > 0, values, np.nan)


def speaker_ceiling(samples: Array, vowel_times_s: Array, *, narrowband: bool) -> float:
    """Blend the ceiling that the speaker's F3 implies with the one that gives the sharpest formants."""
    if narrowband:
        return _TELEPHONE_CEILING_HZ
    spread = np.unique(np.linspace(0, len(vowel_times_s) - 1, min(_TRIAL_VOWELS, len(vowel_times_s))).astype(int))
    found = formants_at(samples, vowel_times_s[spread], [Setting(hz) for hz in _TRIAL_CEILINGS_HZ])
    if not np.isfinite(found[:, :, 2]).any(axis=1).all():
        return 5500.0
    sharpest_hz = _TRIAL_CEILINGS_HZ[np.nanmean(np.log(found[:, :, 3:]).sum(axis=2), axis=1).argmin()]
    implied_hz = _CEILING_PER_F3 * np.nanmedian(found[_TRIAL_CEILINGS_HZ.index(6000), :, 2])
    return float(np.clip(round((sharpest_hz + 2 * implied_hz) / 3 / 250) * 250, 4500, 7000))


def candidate_settings(ceiling_hz: float) -> list[Setting]:
    """The settings to try for each vowel, the speaker's own first."""
    if ceiling_hz <= _NARROW_CEILINGS_HZ:
        return [Setting(ceiling_hz + step, count) for step, count in _TELEPHONE_STEPS]
    return [Setting(ceiling_hz + step) for step in _TOKEN_STEPS_HZ]


def measure_formants(samples: Array, start_s: Array, end_s: Array, settings: list[Setting]) -> Arrays:
    """Measure each interval at the setting whose formants agree with the others', are sharp and are smooth.

    The phone's label plays no part, so an unexpected vowel is never pulled towards an English one.
    """
    times_s = start_s[:, None] + (end_s - start_s)[:, None] * _POINTS
    found = formants_at(samples, times_s.ravel(), settings).reshape(len(settings), *times_s.shape, 6)
    log_hz, log_bandwidth = np.log(found[..., :3]), np.log(found[..., 3:])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        consensus = np.nanmedian(log_hz, axis=(0, 2))
        spread = np.nanmedian(np.abs(log_hz[:, :, 1, :2] - np.nanmean(log_hz[:, :, 1, :2], axis=0)), axis=0)
    cost = (
        np.abs(log_hz[:, :, 1] - consensus) * (1, 1, 0.2)
        + 0.1 * log_bandwidth.mean(axis=2) * (1, 1, 0.5)
        + 1.5 * np.abs(np.diff(log_hz, 2, axis=2))[:, :, 0] * (1, 1, 0.5)
    )
    best = np.where(np.isnan(cost), (9, 9, 1), cost).sum(axis=2).argmin(axis=0)
    onset, middle, offset = found[best, np.arange(len(best))].transpose(1, 2, 0)
    doubts = {
        "the formants depend on the ceiling": spread.max(axis=1) > _DOUBTFUL_SPREAD,
        "F1 or F2 is very broad": np.fmax(middle[3], middle[4]) > _DOUBTFUL_BANDWIDTH_HZ,
        "F1 or F2 jumps at the midpoint": np.abs(np.log(middle[:2] ** 2 / onset[:2] / offset[:2])).max(axis=0) > 0.7,
    }
    return {
        "f1_hz": middle[0],
        "f2_hz": middle[1],
        "f3_hz": middle[2],
        "f1_onset_hz": onset[0],
        "f2_onset_hz": onset[1],
        "f3_onset_hz": onset[2],
        "f1_offset_hz": offset[0],
        "f2_offset_hz": offset[1],
        "f3_offset_hz": offset[2],
        "ceiling_hz": np.array([each.ceiling_hz for each in settings], float)[best],
        "number_of_formants": np.array([each.formants for each in settings])[best],
        "doubt": np.select(list(doubts.values()), list(doubts), ""),
    }
