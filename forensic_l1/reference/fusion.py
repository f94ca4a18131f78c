"""Calibration, bounds and error rates for any systems and propositions, from a reference's held-out scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from pydantic import BaseModel

from forensic_l1.evidence.bounds import elub
from forensic_l1.evidence.calibration import Calibration, cross_calibrate, fit_calibration
from forensic_l1.evidence.metrics import Trials, to_log10
from forensic_l1.evidence.propositions import Propositions
from forensic_l1.reference.conditions import Condition
from forensic_l1.reference.store import Reference
from forensic_l1.storage import Array
from forensic_l1.systems.base import System


class Performance(BaseModel, frozen=True):
    """How the reported, bounded LRs behave for one pair of propositions. Rates are shares from 0 to 1."""

    h1_speakers: int
    h2_speakers: int
    cllr: float
    cllr_interval: tuple[float, float]
    minimum_cllr: float
    h1_misleading: float
    h2_misleading: float
    h1_misleading_by_10: float
    h2_misleading_by_10: float
    log10_bounds: tuple[float, float]

    @property
    def informative(self) -> bool:
        return self.cllr_interval[1] < 1


def performance_of(trials: Trials) -> Performance:
    lower, upper = elub(trials)
    bounded = trials.clipped(lower, upper)
    (h1, h2), (h1_by_10, h2_by_10) = bounded.misleading(), bounded.misleading(10)
    return Performance(
        h1_speakers=len(trials.h1),
        h2_speakers=len(trials.h2),
        cllr=bounded.cllr(),
        cllr_interval=bounded.cllr_interval(),
        minimum_cllr=trials.minimum_cllr(),
        h1_misleading=h1,
        h2_misleading=h2,
        h1_misleading_by_10=h1_by_10,
        h2_misleading_by_10=h2_by_10,
        log10_bounds=(to_log10(lower), to_log10(upper)),
    )


@dataclass(frozen=True, eq=False)
class Fusion:
    """Some methods' held-out scores in one condition, for the speakers who have them."""

    methods: tuple[str, ...]
    scores: Array
    labels: Array
    folds: Array
    rows: Array
    """The speakers' places in the reference."""
    _performances: dict[bytes, Performance] = field(default_factory=dict)

    @cached_property
    def calibration(self) -> Calibration:
        return fit_calibration(self.scores, self.labels)

    @cached_property
    def held_out(self) -> Array:
        """Log likelihoods for which neither the models nor the calibration saw the speaker."""
        return cross_calibrate(self.scores, self.labels, self.folds)

    def trials(self, propositions: Propositions) -> Trials:
        return propositions.trials(self.held_out, self.labels)

    def performance(self, propositions: Propositions) -> Performance:
        key = propositions.h1.tobytes() + propositions.h2.tobytes()
        if key not in self._performances:
            self._performances[key] = performance_of(self.trials(propositions))
        return self._performances[key]

    @cached_property
    def upper_bounds(self) -> Array:
        """The largest log LR that can be reported for the row's L1 against the column's."""
        count = self.scores.shape[2]
        own = [self.held_out[self.labels == l1] for l1 in range(count)]
        bounds = np.zeros((count, count))
        for i, j in zip(*np.triu_indices(count, 1)):
            lower, bounds[i, j] = elub(Trials.unweighted(own[i][:, i] - own[i][:, j], own[j][:, i] - own[j][:, j]))
            bounds[j, i] = -lower
        return bounds

    def pairwise(self, log_likelihoods: Array) -> Array:
        """Bounded log LRs for every ordered pair, on the last two axes."""
        differences = log_likelihoods[..., :, None] - log_likelihoods[..., None, :]
        return differences.clip(-self.upper_bounds.T, self.upper_bounds)


def methods_of(systems: Sequence[System]) -> tuple[str, ...]:
    return tuple(method.name for system in systems for method in system.methods)


@lru_cache(64)
def fusion_of(
    reference: Reference, condition: Condition, methods: tuple[str, ...], without: int | None = None
) -> Fusion:
    """`without` leaves one reference speaker out, for when that speaker is the case."""
    scores = reference.scores(condition, list(methods))
    rows = np.flatnonzero(np.isfinite(scores).all(axis=(0, 2)) & (np.arange(scores.shape[1]) != without))
    return Fusion(methods, scores[:, rows], reference.labels[rows], reference.folds[rows], rows)
