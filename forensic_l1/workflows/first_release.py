"""Scoring and weighing as version 0.1 did, faults included, only so that its stored figures can be confirmed."""

import math
from itertools import pairwise

import numpy as np
import pandas as pd

from forensic_l1.analysis.blocks import Block, Plan, _fresh_tokens
from forensic_l1.analysis.correcting import ANALYST
from forensic_l1.analysis.examination import Analysis, Examination, propositions_of
from forensic_l1.analysis.measuring import Measured
from forensic_l1.analysis.scores import MIN_VOWELS, Scorer
from forensic_l1.case.file import CaseFile, Disclosed
from forensic_l1.case.result import Result
from forensic_l1.errors import NoResult
from forensic_l1.evidence.bounds import elub
from forensic_l1.inputs.phones import VOWELS
from forensic_l1.measure.speech import Speech
from forensic_l1.reference.conditions import ENOUGH
from forensic_l1.reference.fusion import fusion_of, methods_of
from forensic_l1.reference.store import Reference
from forensic_l1.storage import Array
from forensic_l1.systems import SYSTEMS, groups_of

_BLOCK_SLACK = 1.15


class FirstScorer(Scorer):
    """It notes which of its faults the speech met."""

    def __init__(self, reference: Reference) -> None:
        super().__init__(reference)
        self.slots_moved = self.quoted_the_text = self.blocks_too_short = False

    def _plan(self, measured: Measured, speech: Speech) -> Plan:
        if measured.phones != "none" and (speech["sound"] < len(VOWELS)).sum() < MIN_VOWELS:
            return super()._plan(measured, speech)
        located = self.reference.passage.locate(speech.with_columns(ordinal=_ordinals_among_the_used(speech)))
        in_text = located["slot"] >= 0
        overlap = float(in_text.mean()) if len(speech) else 0.0
        self.slots_moved |= bool((located["slot"] != speech["slot"]).any())
        wanted = (measured.channel, measured.phones)
        conditions = [each for each in self.reference.meta.conditions if (each.channel, each.phones) == wanted]
        fresh_tokens = _fresh_tokens(speech, np.ones(len(speech), bool))
        for condition in conditions:
            if condition.same_words and overlap >= ENOUGH and in_text.sum() >= ENOUGH * condition.tokens:
                return Plan(condition, (Block(located.select(in_text), (0,)),), overlap)
            if not condition.same_words and fresh_tokens >= ENOUGH * condition.tokens:
                size = next((each.tokens for each in conditions if each.length == "half"), condition.tokens)
                runs = _cut(located, measured, size)
                self.quoted_the_text |= bool((self.reference.passage.halves_quoted(speech) >= 0).any())
                self.blocks_too_short |= min(map(len, runs)) < ENOUGH * min(size, condition.tokens)
                return Plan(condition, tuple(Block(each, (0, 1)) for each in runs), overlap)
        raise NoResult("There is too little speech.")


def _ordinals_among_the_used(speech: Speech) -> Array:
    kind = np.where(speech["sound"] < len(VOWELS), 0, speech["sound"])
    return pd.Series(kind).groupby([speech["word_index"], kind]).cumcount().to_numpy() + 1


def _cut(speech: Speech, measured: Measured, size: float) -> list[Speech]:
    def edges_over(rows: Array) -> Array:
        starts = np.linspace(0, len(rows), math.ceil(len(rows) / (_BLOCK_SLACK * size)), endpoint=False)
        return np.append(np.searchsorted(speech["row"], rows[starts.round().astype(int)]), len(speech))

    reasons = pd.concat([each.tokens.excluded for each in measured.recordings])
    edges = edges_over(np.flatnonzero((reasons == "") | reasons.str.startswith(ANALYST)))
    lengths = np.diff(edges)
    return speech.runs(pairwise(edges if lengths.min() >= ENOUGH * lengths.max() else edges_over(speech["row"])))


class FirstExamination(Examination):
    """Another examination's measurements, or with `None` only stored scores."""

    def __init__(self, reference: Reference, measured: Measured | None) -> None:
        self.reference, self.measured = reference, measured
        self.scorer = self._scorer = FirstScorer(reference)
        self._last_weighed = {}

    def analysis(self, file: CaseFile) -> Analysis:
        analysis = super().analysis(file)
        return Analysis(self._with_own_bounds(analysis.result, file), analysis.tokens)

    def _with_own_bounds(self, result: Result, file: CaseFile) -> Result:
        """Every speaker's LR is held within the bounds that all of them gave."""
        scores, propositions = result.scores, propositions_of(file, self.reference)
        if scores is None or propositions is None:
            return result
        systems = {}
        for name, members in groups_of([each for each in SYSTEMS.values() if each.name in result.systems]).items():
            trials = fusion_of(self.reference, scores.condition, methods_of(members), scores.member).trials(
                propositions
            )
            bounded = trials.clipped(*elub(trials))
            figures = {"cllr": bounded.cllr(), "cllr_interval": bounded.cllr_interval()}
            for suffix, factor in (("", 1), ("_by_10", 10)):
                figures |= zip((f"h1_misleading{suffix}", f"h2_misleading{suffix}"), bounded.misleading(factor))
            system = result.systems[name]
            assert system.performance is not None
            systems[name] = system.model_copy(update={"performance": system.performance.model_copy(update=figures)})
        return result.model_copy(update={"systems": systems})


def weighed_again(stored: Result, file: CaseFile, reference: Reference) -> Result:
    """The likelihood ratios that a result's own scores give."""
    assert stored.scores is not None
    disclosed = Disclosed(scores=stored.scores, corrected=stored.corrected_scores)
    return FirstExamination(reference, None).analysis(file.model_copy(update={"disclosed": disclosed})).result
