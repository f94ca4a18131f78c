"""From a case's scores to calibrated, bounded and explained likelihood ratios."""

from collections.abc import Sequence

import numpy as np

from forensic_l1.analysis import explanation
from forensic_l1.analysis.scores import Scored
from forensic_l1.case.result import (
    NO_CONCLUSION,
    Conclusion,
    Rival,
    Separator,
    SystemResult,
)
from forensic_l1.evidence.calibration import log_softmax
from forensic_l1.evidence.metrics import LN10, to_log10
from forensic_l1.evidence.propositions import Propositions
from forensic_l1.evidence.verbal import Scale
from forensic_l1.reference.conditions import band_of
from forensic_l1.reference.fusion import Fusion, fusion_of, methods_of
from forensic_l1.reference.populations import UNITS, Side, rank_cues
from forensic_l1.reference.store import Reference
from forensic_l1.storage import Array
from forensic_l1.systems.base import System

_BETTER_FIT = np.log(3)
_SEPARATORS = 8


class Weigher:
    """Turns one set of scores into calibrated, bounded and explained results."""

    def __init__(self, reference: Reference, scored: Scored, propositions: Propositions | None) -> None:
        self.reference, self.scored, self.l1s = reference, scored, reference.meta.l1s
        self.propositions = propositions
        self._tracer = explanation.Tracer(scored, reference)
        self.token_shares: dict[str, Array] = {}
        if propositions:
            band = band_of(scored.scores.condition.channel)
            self.sides = (Side(reference, band, propositions.h1), Side(reference, band, propositions.h2))

    def _fused(self, systems: Sequence[System]) -> tuple[Fusion, Array]:
        scores = self.scored.scores
        fusion = fusion_of(self.reference, scores.condition, methods_of(systems), scores.member)
        return fusion, log_softmax(fusion.calibration.apply(self.scored.mean(fusion.methods)))

    def _bounded(self, systems: Sequence[System], propositions: Propositions) -> float:
        fusion, likelihoods = self._fused(systems)
        bounds = fusion.performance(propositions).log10_bounds
        return float(np.clip(to_log10(float(propositions.log_lr(likelihoods))), *bounds))

    def reported(self, systems: Sequence[System]) -> float:
        """The bounded LR, or 0 if validation has not shown the systems to be of use for these propositions."""
        assert self.propositions is not None
        informative = self._fused(systems)[0].performance(self.propositions).informative
        return self._bounded(systems, self.propositions) if informative else 0.0

    def system_result(self, name: str, systems: Sequence[System]) -> SystemResult:
        fusion, likelihoods = self._fused(systems)
        table = fusion.pairwise(likelihoods) / LN10
        result = SystemResult(
            log10_likelihood=dict(zip(self.l1s, likelihoods / LN10)),
            pairwise={a: {b: table[i, j] for j, b in enumerate(self.l1s) if i != j} for i, a in enumerate(self.l1s)},
        )
        if self.propositions is None:
            return result
        performance = fusion.performance(self.propositions)
        unbounded = to_log10(float(self.propositions.log_lr(likelihoods)))
        reported, speech = float(np.clip(unbounded, *performance.log10_bounds)), self.scored.speech
        traced = self._tracer.trace(systems, fusion, self.propositions)
        if traced.columns:
            self.token_shares[name] = traced.shares.sum(axis=1)
        return result.model_copy(
            update={
                "log10_lr": reported,
                "performance": performance,
                "explanation": explanation.explanation(traced, speech, unbounded=unbounded, reported=reported),
                "drivers": explanation.drivers(traced, speech, self.sides) if traced.columns and speech else [],
            }
        )

    def conclusion(self, systems: Sequence[System], combined: SystemResult, scale: Scale) -> Conclusion:
        propositions, performance = self.propositions, combined.performance
        assert propositions is not None and performance is not None
        fusion, likelihoods = self._fused(systems)
        unbounded, reported = to_log10(float(propositions.log_lr(likelihoods))), self.reported(systems)
        blocks = np.array([self.scored.scores.methods[name] for name in fusion.methods])
        by_block = propositions.log_lr(fusion.calibration.apply(blocks)) / LN10
        h1, h2 = (np.flatnonzero(side) for side in (propositions.h1, propositions.h2))
        return Conclusion(
            h1=[self.l1s[each] for each in h1],
            h2=[self.l1s[each] for each in h2],
            h1_weights=propositions.h1[h1].tolist(),
            h2_weights=propositions.h2[h2].tolist(),
            log10_lr=reported,
            verbal=scale.verbal(reported) if performance.informative else NO_CONCLUSION,
            unbounded_log10_lr=unbounded,
            bounded=performance.informative and reported != unbounded,
            closest_rival=self._closest_rival(systems, propositions, favours_h1=unbounded >= 0),
            better_fit=self._better_fit(likelihoods, propositions),
            block_range=(by_block.min(), by_block.max()) if len(by_block) > 1 else None,
            separators=[
                Separator(title=title, unit=UNITS.get(title, ""), effect=effect, h1_range=first, h2_range=second)
                for title, effect in rank_cues(*self.sides, _SEPARATORS)
                if (first := self.sides[0].range_of(title)) and (second := self.sides[1].range_of(title))
            ],
        )

    def _closest_rival(
        self, systems: Sequence[System], propositions: Propositions, *, favours_h1: bool
    ) -> Rival | None:
        """A mean over several L1s dilutes the closest of them, so the LR against that one is given too."""
        against = propositions.h2 if favours_h1 else propositions.h1
        if np.count_nonzero(against) < 2:
            return None
        rival = int(np.where(against > 0, self._fused(systems)[1], -np.inf).argmax())
        alone = np.eye(len(against))[rival]
        narrowed = Propositions(propositions.h1, alone) if favours_h1 else Propositions(alone, propositions.h2)
        return Rival(l1=self.l1s[rival], log10_lr=self._bounded(systems, narrowed))

    def _better_fit(self, likelihoods: Array, propositions: Propositions) -> Rival | None:
        named = propositions.h1 + propositions.h2 > 0
        best = int(likelihoods.argmax())
        margin = likelihoods[best] - likelihoods[named].max()
        return Rival(l1=self.l1s[best], log10_lr=to_log10(margin)) if margin >= _BETTER_FIT else None
