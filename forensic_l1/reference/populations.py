"""What a reference's speakers are like: their vowels, their named measurements and their make-up."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from forensic_l1.inputs.speaker_table import numbers
from forensic_l1.measure.cues import CUES
from forensic_l1.reference.store import Reference
from forensic_l1.storage import Array

ONSET = "age_of_english_onset"
UNITS = {cue.title(sound): cue.unit for cue in CUES for sound in cue.sounds}
_MIN_MEASURED_SHARE = 0.6


@dataclass(frozen=True)
class Side:
    """The speakers of a proposition, each weighted so that its L1s count as it says."""

    reference: Reference
    band: str
    l1_weights: Array

    @cached_property
    def weights(self) -> Array:
        labels = self.reference.labels
        return self.l1_weights[labels] / np.bincount(labels)[labels]

    def vowels(self, vowel: int) -> tuple[Array, Array]:
        """Speakers' means by `VOWEL_COLUMNS`, and their weights."""
        means = self.reference.overview(self.band).vowels[:, vowel].astype(float)
        rows = (self.weights > 0) & np.isfinite(means).all(axis=1)
        return means[rows], self.weights[rows]

    @cached_property
    def _cues(self) -> tuple[Array, Array]:
        rows = self.weights > 0
        values = self.reference.overview(self.band).cues[rows].astype(float)
        return np.nan_to_num(values), np.isfinite(values) * self.weights[rows, None]

    def range_of(self, title: str) -> tuple[float, float] | None:
        """The middle 80% of speakers on one named measurement."""
        titles = self.reference.meta.cue_groups
        if title not in titles:
            return None
        values, weights = (each[:, titles.index(title)] for each in self._cues)
        if weights.sum() < _MIN_MEASURED_SHARE:
            return None
        low, high = np.quantile(values, (0.1, 0.9), weights=weights, method="inverted_cdf")
        return float(low), float(high)

    def moments(self) -> tuple[Array, Array]:
        """The mean and variance of each named measurement, NaN where too few speakers have it."""
        values, weights = self._cues
        total = np.where(weights.sum(axis=0) >= _MIN_MEASURED_SHARE, weights.sum(axis=0), np.nan)
        mean = (weights * values).sum(axis=0) / total
        return mean, (weights * (values - mean) ** 2).sum(axis=0) / total

    def make_up(self) -> dict[str, str]:
        members = [each for each, weight in zip(self.reference.meta.speakers, self.weights) if weight]
        summary = {"speakers": str(len(members))}
        for column in ("sex", "country"):
            counts = Counter(each.details.get(column) or "not stated" for each in members)
            rest = f", and {len(counts) - 4} more" * (len(counts) > 4)
            summary[column] = ", ".join(f"{name} {count}" for name, count in counts.most_common(4)) + rest
        onset = numbers(pd.Series([each.details.get(ONSET, "") for each in members])).dropna()
        summary["onset"] = (
            f"median {onset.median():g} ({onset.min():g} to {onset.max():g})" if len(onset) else "not stated"
        )
        return summary


def single(reference: Reference, band: str, l1: str) -> Side:
    return Side(reference, band, np.array([float(each == l1) for each in reference.meta.l1s]))


def rank_cues(first: Side, second: Side, count: int) -> list[tuple[str, float]]:
    """The named measurements that best separate two populations, with the gap in standard deviations."""
    (mean1, variance1), (mean2, variance2) = first.moments(), second.moments()
    effects = np.nan_to_num((mean1 - mean2) / np.sqrt((variance1 + variance2) / 2 + 1e-12))
    titles = first.reference.meta.cue_groups
    return [(titles[each], float(effects[each])) for each in np.argsort(-np.abs(effects))[:count] if effects[each]]
