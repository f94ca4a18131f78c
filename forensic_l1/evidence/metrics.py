"""How well likelihood ratios perform on speakers whose L1 is known. Logs are natural; Cllr is in bits."""

from dataclasses import dataclass, replace

import numpy as np

from forensic_l1.evidence.calibration import log_softmax
from forensic_l1.storage import Array

LN10 = float(np.log(10))
_RESAMPLES = 1000


def to_log10(natural: float) -> float:
    """The one place where logs leave `evidence` for base 10."""
    return float(natural) / LN10


@dataclass(frozen=True)
class Trials:
    """Log LRs of the speakers for whom H1 is true, and H2. Each side's weights sum to 1."""

    h1: Array
    h2: Array
    h1_weights: Array
    h2_weights: Array
    h1_labels: Array
    h2_labels: Array
    """Each speaker's L1. The speakers of one L1 share its weight equally."""

    @classmethod
    def unweighted(cls, h1: Array, h2: Array) -> "Trials":
        n1, n2 = len(h1), len(h2)
        return cls(h1, h2, np.full(n1, 1 / n1), np.full(n2, 1 / n2), np.zeros(n1, int), np.ones(n2, int))

    def swapped(self) -> "Trials":
        return Trials(-self.h2, -self.h1, self.h2_weights, self.h1_weights, self.h2_labels, self.h1_labels)

    def clipped(self, lower: float, upper: float) -> "Trials":
        return replace(self, h1=self.h1.clip(lower, upper), h2=self.h2.clip(lower, upper))

    @property
    def effective_counts(self) -> tuple[float, float]:
        return float(1 / (self.h1_weights**2).sum()), float(1 / (self.h2_weights**2).sum())

    def _costs(self) -> list[tuple[Array, Array]]:
        sides = ((-self.h1, self.h1_weights), (self.h2, self.h2_weights))
        return [(np.logaddexp(0, wrong) / np.log(4), weights) for wrong, weights in sides]

    def cllr(self) -> float:
        return float(sum(costs @ weights for costs, weights in self._costs()))

    def cllr_interval(self) -> tuple[float, float]:
        """The central 95% of Cllr when each side's speakers are resampled."""
        return _interval(sum(_resampled_means(costs, weights) for costs, weights in self._costs()))

    def minimum_cllr(self) -> float:
        """Cllr after the best monotonic recalibration of these very speakers."""
        from scipy.optimize import isotonic_regression

        values, place = np.unique(np.concatenate([self.h1, self.h2]), return_inverse=True)
        h1 = np.bincount(place[: len(self.h1)], self.h1_weights, len(values))
        both = h1 + np.bincount(place[len(self.h1) :], self.h2_weights, len(values))
        share = isotonic_regression(h1 / both, weights=both).x.clip(1e-12, 1 - 1e-12)
        return float(-(h1 @ np.log2(share) + (both - h1) @ np.log2(1 - share)) / 2)

    def tippett(self, points: int = 200) -> list[tuple[Array, Array]]:
        """Staircases of log10 LR and share: of H1 speakers at or below it, and of H2 speakers at or above it."""
        curves = []
        for values, weights, step in ((self.h1, self.h1_weights, 1), (self.h2, self.h2_weights, -1)):
            order = np.argsort(values)[::step]
            keep = np.unique(np.linspace(0, len(order) - 1, points).astype(int))
            shares = np.repeat(np.append(0, np.cumsum(weights[order])[keep]), 2)[1:-1]
            curves.append((np.repeat(values[order][keep] / LN10, 2), shares))
        return curves

    def misleading(self, factor: float = 1) -> tuple[float, float]:
        """The weighted shares of H1 speakers, and of H2's, whose LR favours the wrong side by `factor` or more."""
        return float(self.h1_weights @ misleads(self.h1, factor)), float(self.h2_weights @ misleads(-self.h2, factor))

    def misleading_counts(self, factor: float = 1) -> tuple[int, int]:
        return int(misleads(self.h1, factor).sum()), int(misleads(-self.h2, factor).sum())


def misleads(log_lrs: Array, factor: float) -> Array:
    """Mark the log LRs, each for a true proposition, that favour the false one by `factor` or more."""
    return log_lrs <= -max(np.log(factor) - 1e-9, 1e-9)


def highest_rate(count: int, total: int) -> float:
    """The top of the exact 95% interval for a rate (Clopper and Pearson, 1934)."""
    from scipy.special import betaincinv

    return 1.0 if count == total else float(betaincinv(count + 1, total - count, 0.975))


def _resampled_means(values: Array, weights: Array, seed: int = 0) -> Array:
    picks = np.random.default_rng([seed, len(values)]).integers(len(values), size=(_RESAMPLES, len(values)))
    return (values[picks] * weights[picks]).sum(axis=1) / weights[picks].sum(axis=1)


def _interval(draws: Array | float) -> tuple[float, float]:
    low, high = np.percentile(draws, (2.5, 97.5))
    return float(low), float(high)


def _class_weights(labels: Array) -> Array:
    counts = np.bincount(labels)
    return 1 / (counts[labels] * np.count_nonzero(counts))


def _hits(log_likelihoods: Array, labels: Array) -> Array:
    return (log_likelihoods.argmax(axis=1) == labels).astype(float)


def _surprises(log_likelihoods: Array, labels: Array) -> Array:
    return -log_softmax(log_likelihoods)[np.arange(len(labels)), labels] / np.log(2)


def uar(log_likelihoods: Array, labels: Array) -> float:
    """Unweighted average recall over the L1s that have speakers."""
    return float(_hits(log_likelihoods, labels) @ _class_weights(labels))


def multiclass_cllr(log_likelihoods: Array, labels: Array) -> float:
    return float(_surprises(log_likelihoods, labels) @ _class_weights(labels))


def multiclass_intervals(log_likelihoods: Array, labels: Array) -> list[tuple[float, float]]:
    """95% intervals for UAR and Cllr, resampling speakers within each L1."""
    groups = [labels == each for each in np.unique(labels)]
    return [
        _interval(np.mean([_resampled_means(values[g], np.ones(g.sum()), i) for i, g in enumerate(groups)], axis=0))
        for values in (_hits(log_likelihoods, labels), _surprises(log_likelihoods, labels))
    ]


def confusions(log_likelihoods: Array, labels: Array) -> Array:
    """Counts, with a row for each true L1 and a column for each best-fitting one."""
    counts = np.zeros((log_likelihoods.shape[1],) * 2, int)
    np.add.at(counts, (labels, log_likelihoods.argmax(axis=1)), 1)
    return counts
