"""Scoring and weighing as version 0.1 did, faults included, only so that its stored figures can be confirmed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from forensic_l1.analysis.blocks import Block, Plan, fresh_tokens
from forensic_l1.analysis.examination import Analysis, Examination, propositions_of
from forensic_l1.case.file import CaseFile, Disclosed
from forensic_l1.case.result import Result
from forensic_l1.errors import NoResult
from forensic_l1.evidence.bounds import elub
from forensic_l1.inputs.phones import VOWELS
from forensic_l1.measure.passage import Passage
from forensic_l1.measure.speech import Speech
from forensic_l1.reference.conditions import ENOUGH, Condition
from forensic_l1.reference.fusion import fusion_of, methods_of
from forensic_l1.reference.store import Reference
from forensic_l1.storage import Array
from forensic_l1.systems import SYSTEMS, groups_of

_BLOCK_SLACK = 1.15


@dataclass
class FirstPlanner:
    """It notes which of its faults the speech met."""

    slots_moved: bool = False
    quoted_the_text: bool = False
    blocks_too_short: bool = False

    def __call__(self, speech: Speech, passage: Passage, conditions: Sequence[Condition], kept_rows: Array) -> Plan:
        located = passage.locate(speech.with_columns(ordinal=_ordinals_among_the_used(speech)))
        in_text = located["slot"] >= 0
        overlap = float(in_text.mean()) if len(speech) else 0.0
        self.slots_moved |= bool((located["slot"] != speech["slot"]).any())
        fresh = fresh_tokens(speech, np.ones(len(speech), bool))
        for condition in conditions:
            if condition.same_words and overlap >= ENOUGH and in_text.sum() >= ENOUGH * condition.tokens:
                return Plan(condition, (Block(located.select(in_text), (0,)),), overlap)
            if not condition.same_words and fresh >= ENOUGH * condition.tokens:
                size = next((each.tokens for each in conditions if each.length == "half"), condition.tokens)
                runs = _cut(located, kept_rows, size)
                self.quoted_the_text |= bool((passage.halves_quoted(speech) >= 0).any())
                self.blocks_too_short |= min(map(len, runs)) < ENOUGH * min(size, condition.tokens)
                return Plan(condition, tuple(Block(each, (0, 1)) for each in runs), overlap)
        raise NoResult("There is too little speech.")


def _ordinals_among_the_used(speech: Speech) -> Array:
    kind = np.where(speech["sound"] < len(VOWELS), 0, speech["sound"])
    return pd.Series(kind).groupby([speech["word_index"], kind]).cumcount().to_numpy() + 1


def _cut(speech: Speech, kept_rows: Array, size: float) -> list[Speech]:
    def edges_over(rows: Array) -> Array:
        starts = np.linspace(0, len(rows), math.ceil(len(rows) / (_BLOCK_SLACK * size)), endpoint=False)
        return np.append(np.searchsorted(speech["row"], rows[starts.round().astype(int)]), len(speech))

    edges = edges_over(kept_rows)
    lengths = np.diff(edges)
    return speech.runs(pairwise(edges if lengths.min() >= ENOUGH * lengths.max() else edges_over(speech["row"])))


def analysed_as_then(examination: Examination, file: CaseFile, planner: FirstPlanner) -> Analysis:
    analysis = examination.replanned(planner).analysis(file)
    return Analysis(_with_own_bounds(analysis.result, file, examination.reference), analysis.tokens)


def weighed_as_then(examination: Examination, file: CaseFile, stored: Result) -> Result:
    """The likelihood ratios that a result's own scores give, as if they had been disclosed without audio."""
    assert stored.scores is not None
    unmeasured = examination.replanned(FirstPlanner())
    unmeasured.measured = None
    file = file.model_copy(update={"disclosed": Disclosed(scores=stored.scores, corrected=stored.corrected_scores)})
    return _with_own_bounds(unmeasured.analysis(file).result, file, examination.reference)


def _with_own_bounds(result: Result, file: CaseFile, reference: Reference) -> Result:
    """Every speaker's LR is held within the bounds that all of them gave."""
    scores, propositions = result.scores, propositions_of(file, reference)
    if scores is None or propositions is None:
        return result
    systems = {}
    for name, members in groups_of([each for each in SYSTEMS.values() if each.name in result.systems]).items():
        trials = fusion_of(reference, scores.condition, methods_of(members), scores.member).trials(propositions)
        bounded = trials.clipped(*elub(trials))
        figures = {"cllr": bounded.cllr(), "cllr_interval": bounded.cllr_interval()}
        for suffix, factor in (("", 1), ("_by_10", 10)):
            figures |= zip((f"h1_misleading{suffix}", f"h2_misleading{suffix}"), bounded.misleading(factor))
        system = result.systems[name]
        assert system.performance is not None
        systems[name] = system.model_copy(update={"performance": system.performance.model_copy(update=figures)})
    return result.model_copy(update={"systems": systems})
