"""Methods that average token features within each sound and weigh them linearly.

A score is then a sum over tokens and features, which is what makes it explainable.
"""

from collections.abc import Sequence

import numpy as np

from forensic_l1.measure.normalise import group_sums
from forensic_l1.measure.speech import SOUND_NAMES, Speech
from forensic_l1.storage import Array, Arrays
from forensic_l1.systems import learners
from forensic_l1.systems.base import Fit, Training

_MIN_BACKGROUND_TOKENS = 4
_PRIOR_TOKENS = 20


def units_of(prepared: Arrays, speech: Speech) -> Array:
    """Each token's unit of comparison, or -1 for one that the background speakers did not say."""
    return prepared["units"][speech["slot" if prepared["by_slot"] else "sound"]]


def find_units(background: Sequence[Speech], slots: int) -> Arrays:
    """Number the slots of the shared text, or else the sounds, that the background speakers say."""
    keys = np.concatenate([speech["slot" if slots else "sound"] for speech in background])
    common = np.bincount(keys[keys >= 0], minlength=slots or len(SOUND_NAMES)) >= _MIN_BACKGROUND_TOKENS
    return {"by_slot": np.array(slots > 0), "units": np.append(np.where(common, np.cumsum(common) - 1, -1), -1)}


def unit_count(prepared: Arrays) -> int:
    return int(prepared["units"].max()) + 1


def fit_scaling(features: Array, units: Array, count: int) -> Arrays:
    """Each unit's mean and spread, the spread shrunk towards that of all units. NaN where data are few."""
    sums, counts = group_sums(features, units, count)
    centre = np.where(counts >= _MIN_BACKGROUND_TOKENS, sums / np.maximum(counts, 1), np.nan)
    squares, counts = group_sums((features - centre[units]) ** 2, units, count)
    pooled = np.maximum(squares.sum(axis=0) / np.maximum(counts.sum(axis=0), 1), 1e-8)
    spread = np.sqrt((squares + _PRIOR_TOKENS * pooled) / (counts + _PRIOR_TOKENS))
    return {"centre": centre.astype(np.float32), "spread": spread.astype(np.float32)}


def standardise(scaling: Arrays, features: Array, units: Array, limit: float) -> Array:
    """Limiting z-scores keeps one wrong measurement from carrying a result."""
    standard = ((features - scaling["centre"][units]) / scaling["spread"][units]).clip(-limit, limit)
    standard[units < 0] = np.nan
    return standard


class PooledMethod:
    name: str
    measurements: tuple[str, ...]
    strengths = (1.0, 2.0)
    """Of the ridge: for the shared text, and for other words, whose models must not lean on the text."""
    limit = 2.5
    half_weight_tokens = 3.0
    """A unit with n tokens is weighted by the root of n / (n + this)."""

    def learn(self, background: Sequence[Speech]) -> Arrays:
        """Whatever `features` needs from the background speakers."""
        return {}

    def features(self, prepared: Arrays, speech: Speech) -> Array:
        """Token by feature, NaN where unknown."""
        raise NotImplementedError

    def weigh(self, prepared: Arrays, rows: Array) -> Array:
        """A symmetric linear map on each unit's features, which a method may use to play some directions down."""
        return rows

    def prepare(self, background: Sequence[Speech], slots: int) -> Arrays:
        prepared = self.learn(background) | find_units(background, slots)
        features = np.concatenate([self.features(prepared, speech) for speech in background])
        units = np.concatenate([units_of(prepared, speech) for speech in background])
        return prepared | fit_scaling(features, units, unit_count(prepared))

    def place(self, prepared: Arrays, speech: Speech) -> tuple[Array, Array]:
        """Each token's share in each unit, and its standard features."""
        units = units_of(prepared, speech)
        shares = (units[:, None] == np.arange(unit_count(prepared))).astype(np.float32)
        return shares, standardise(prepared, self.features(prepared, speech), units, self.limit)

    def _parts(self, prepared: Arrays, speech: Speech) -> tuple[Array, Array, Array]:
        """The tokens' shares and standard features, and the divisor of each unit's sums."""
        shares, standard = self.place(prepared, speech)
        known = np.isfinite(standard)
        counts = shares.T @ known
        return shares, np.where(known, standard, 0), np.sqrt(np.maximum(counts, 1) * (counts + self.half_weight_tokens))

    def describe(self, prepared: Arrays, speech: Speech) -> Array:
        shares, standard, divisor = self._parts(prepared, speech)
        return self.weigh(prepared, shares.T @ standard / divisor).ravel()

    def trainer(self, prepared: Arrays, training: Training) -> Fit:
        return learners.linear_trainer(training, learners.ridge(self.strengths[not prepared["by_slot"]]))

    def score(self, model: Arrays, description: Array) -> Array:
        return learners.linear_score(model, description)

    def explain(self, model: Arrays, speech: Speech, direction: Array) -> Array:
        shares, standard, divisor = self._parts(model, speech)
        weights = self.weigh(model, learners.weights_along(model, direction).reshape(divisor.shape)) / divisor
        terms = (standard * (shares @ weights)).astype(float)
        return terms.reshape(len(speech), len(self.measurements), -1).sum(axis=2)
