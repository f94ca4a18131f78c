"""Calibration, bounds and error rates for any systems and propositions, from a reference's held-out scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np
from pydantic import BaseModel

from forensic_l1.evidence.bounds import elub, held_out_bounded
from forensic_l1.evidence.calibration import Calibration, cross_calibrate, fit_calibration
from forensic_l1.evidence.metrics import Trials, to_log10
from forensic_l1.evidence.propositions import Propositions
from forensic_l1.reference.conditions import Condition
from forensic_l1.reference.store import Reference
from forensic_l1.storage import Array
from forensic_l1.systems.base import System


class Counts(BaseModel, frozen=True):
    """How many of H1's speakers, and of H2's, got an LR that pointed the wrong way."""

    misleading: tuple[int, int]
    misleading_by_10: tuple[int, int]


class Performance(BaseModel, frozen=True):
    """How bounded LRs behave for one pair of propositions, each speaker's under bounds that left them out.

    Rates are shares from 0 to 1, weighted so that each L1 counts as its proposition says.
    """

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
    """The case's own, from all the speakers."""
    counts: Counts | None = None
    """`None` in a result of format 1, all of whose figures are under `log10_bounds`."""
    deciding_cllr: float | None = None
    """The top of Cllr's interval under `log10_bounds`. It decides whether a conclusion is drawn, and is no estimate."""

    @property
    def informative(self) -> bool:
        return (self.cllr_interval[1] if self.deciding_cllr is None else self.deciding_cllr) < 1


def performance_of(trials: Trials) -> Performance:
    lower, upper = elub(trials)
    bounded = held_out_bounded(trials)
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
        counts=Counts(misleading=bounded.misleading_counts(), misleading_by_10=bounded.misleading_counts(10)),
        deciding_cllr=trials.clipped(lower, upper).cllr_interval()[1],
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

    def _pairs(self) -> Iterator[tuple[int, int, Trials]]:
        count = self.scores.shape[2]
        own = [self.held_out[self.labels == l1] for l1 in range(count)]
        for i, j in combinations(range(count), 2):
            yield i, j, Trials.unweighted(own[i][:, i] - own[i][:, j], own[j][:, i] - own[j][:, j])

    @cached_property
    def upper_bounds(self) -> Array:
        """The largest log LR that can be reported for the row's L1 against the column's."""
        bounds = np.zeros((self.scores.shape[2],) * 2)
        for i, j, trials in self._pairs():
            lower, bounds[i, j] = elub(trials)
            bounds[j, i] = -lower
        return bounds

    def pairwise(self, log_likelihoods: Array) -> Array:
        """A case's bounded log LRs for every ordered pair. The reference's own speakers have `held_out_lrs`."""
        differences = log_likelihoods[:, None] - log_likelihoods
        return differences.clip(-self.upper_bounds.T, self.upper_bounds)

    @cached_property
    def held_out_lrs(self) -> Array:
        """Speaker by L1: the log LR of their own L1 against that one, under bounds that left them out."""
        log_lrs = np.zeros(self.held_out.shape)
        for i, j, trials in self._pairs():
            bounded = held_out_bounded(trials)
            log_lrs[self.labels == i, j], log_lrs[self.labels == j, i] = bounded.h1, -bounded.h2
        return log_lrs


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
