"""Taking out what is the speaker's and not the accent's: vocal tract size and speaking rate."""

from collections.abc import Sequence

import numpy as np

from forensic_l1.inputs.phones import VOWELS
from forensic_l1.measure.speech import SOUND_NAMES, Speech
from forensic_l1.storage import Array, Arrays

Norms = Array
"""A population's mean log F1, F2, F3 and duration for each sound; NaN for sounds it did not say."""

_COLUMNS = ("f1_hz", "f2_hz", "f3_hz", "duration_ms")


def group_sums(values: Array, groups: Array, count: int) -> tuple[Array, Array]:
    """Sum and count the known values of each column within each group. Group -1 is left out."""
    known = np.isfinite(values)
    member = (groups == np.arange(count)[:, None]).astype(values.dtype)
    return member @ np.where(known, values, 0), member @ known.astype(values.dtype)


def group_means(values: Array, groups: Array, count: int) -> Array:
    sums, counts = group_sums(values, groups, count)
    return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)


def _logs(speech: Speech | Arrays) -> Array:
    return np.log(np.stack([speech[name] for name in _COLUMNS], axis=1))


def fit_norms(speeches: Sequence[Speech]) -> Norms:
    logs = np.concatenate([_logs(speech) for speech in speeches])
    return group_means(logs, np.concatenate([speech["sound"] for speech in speeches]), len(SOUND_NAMES))


def _mean_excess(speech: Speech | Arrays, norms: Norms, rows: Array) -> Array:
    """Each token is compared with its own sound's norm, so the mix of sounds in the text does not matter."""
    excess = _logs(speech) - norms[speech["sound"]]
    return np.nan_to_num(group_means(excess, np.where(rows, 0, -1), 1)[0])


def formant_scales(speech: Speech | Arrays, norms: Norms) -> Array:
    """How many times higher than the population's this speaker's F1, F2 and F3 lie (log-mean normalisation)."""
    return np.exp(_mean_excess(speech, norms, speech["sound"] < len(VOWELS))[:3])


def tempo(speech: Speech, norms: Norms) -> float:
    """How many times longer than the population's this speaker's sounds last."""
    return float(np.exp(_mean_excess(speech, norms, np.ones(len(speech), bool))[3]))


VOWEL_COLUMNS = ("f1_hz", "f2_hz", "duration_ms", "f1_normalised_hz", "f2_normalised_hz")


def vowel_values(speech: Speech, norms: Norms) -> Array:
    """Token by `VOWEL_COLUMNS`, for plots."""
    raw = np.stack([speech[name] for name in VOWEL_COLUMNS[:3]], axis=1)
    return np.hstack([raw, raw[:, :2] / formant_scales(speech, norms)[:2]])
