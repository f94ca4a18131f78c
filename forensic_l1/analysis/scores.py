"""Each method's scores for each block of a case's speech."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from forensic_l1.analysis.blocks import Block, Plan, plan_blocks
from forensic_l1.analysis.correcting import ANALYST
from forensic_l1.analysis.measuring import Measured
from forensic_l1.case.file import Scores
from forensic_l1.errors import NoResult
from forensic_l1.inputs.phones import VOWELS
from forensic_l1.measure.passage import Passage
from forensic_l1.measure.speech import Speech
from forensic_l1.reference.conditions import Condition
from forensic_l1.reference.models import can_run, model_keys
from forensic_l1.reference.store import Reference
from forensic_l1.storage import Array, Arrays, content_key
from forensic_l1.systems.base import Method, System

MIN_VOWELS = 10

Planner = Callable[[Speech, Passage, Sequence[Condition], Array], Plan]


@dataclass(frozen=True)
class Scored:
    scores: Scores
    speech: Speech | None = None
    """`None` when the audio was not disclosed. Its `row` counts through the recordings in turn."""
    blocks: Sequence[Block] = ()
    """Empty when the scores are stored ones."""
    word_overlap: float = 0.0
    unscored_tokens: int = 0

    def mean(self, methods: Sequence[str]) -> Array:
        """Method by L1. Blocks are averaged, never summed."""
        return np.array([np.mean(self.scores.methods[name], axis=0) for name in methods])


def models_for(
    block: Block, reference: Reference, system: System, method: Method, condition: Condition
) -> list[Arrays]:
    keys = model_keys(system, method, condition)
    return [reference.model(keys[number]) for number in block.models]


class Scorer:
    """Remembers each block's scores, so that a correction scores again only the block that it touches."""

    def __init__(self, reference: Reference, planner: Planner = plan_blocks) -> None:
        self.reference, self._planner = reference, planner
        self._known: dict[tuple[str, str], list[float]] = {}

    @threadpool_limits.wrap(1, "blas")
    def score(self, measured: Measured, systems: Sequence[System]) -> Scored:
        if measured.refusal:
            raise NoResult(measured.refusal)
        methods = [(system, method) for system in _runnable(measured, systems) for method in system.methods]
        speech = self.reference.passage.locate(_joined(measured))
        plan = self._plan(measured, speech)
        if measured.member is not None:
            held_out = self._held_out(plan.condition, [method.name for _, method in methods], measured.member)
            return Scored(held_out, speech, (), plan.word_overlap)
        keys = [_key(block, plan.condition) for block in plan.blocks]
        for system, method in methods:
            for key, block in zip(keys, plan.blocks):
                if (method.name, key) not in self._known:
                    models = models_for(block, self.reference, system, method, plan.condition)
                    each = [method.score(model, method.describe(model, block.speech)) for model in models]
                    self._known[method.name, key] = np.mean(each, axis=0).tolist()
        by_method = {method.name: [self._known[method.name, key] for key in keys] for _, method in methods}
        scores = Scores(reference_sha256=self.reference.sha256, condition=plan.condition, methods=by_method)
        return Scored(scores, speech, plan.blocks, plan.word_overlap, plan.unscored_tokens)

    def _plan(self, measured: Measured, speech: Speech) -> Plan:
        vowels = int((speech["sound"] < len(VOWELS)).sum())
        if measured.phones != "none" and vowels < MIN_VOWELS:
            raise NoResult(
                f"There are too few vowels: {vowels} can be measured, and {MIN_VOWELS} are needed. More speech would "
                "help."
            )
        wanted = (measured.channel, measured.phones)
        conditions = [each for each in self.reference.meta.conditions if (each.channel, each.phones) == wanted]
        reasons = pd.concat([each.tokens.excluded for each in measured.recordings])
        kept_rows = np.flatnonzero((reasons == "") | reasons.str.startswith(ANALYST))
        return self._planner(speech, self.reference.passage, conditions, kept_rows)

    def _held_out(self, condition: Condition, methods: list[str], member: int) -> Scores:
        stored = self.reference.scores(condition, methods)[:, member]
        if not np.isfinite(stored).all():
            raise NoResult(
                "The recording is in the reference, which holds no held-out scores for it in this condition."
            )
        by_method = {name: [row.tolist()] for name, row in zip(methods, stored)}
        return Scores(reference_sha256=self.reference.sha256, condition=condition, methods=by_method, member=member)


def _runnable(measured: Measured, systems: Sequence[System]) -> list[System]:
    extracted = measured.toolkit.versions
    runnable = [
        system
        for system in systems
        if can_run(system, measured.phones) and all(each.name in extracted for each in system.extractors)
    ]
    if not runnable:
        raise NoResult("None of the chosen systems can run: they need a transcript or TextGrid, or a pretrained model.")
    return runnable


def _joined(measured: Measured) -> Speech:
    parts, rows, words = [], 0, 0
    for features in measured.recordings:
        speech = features.speech()
        parts.append(speech.with_columns(row=speech["row"] + rows, word_index=speech["word_index"] + words))
        rows += len(features.tokens)
        words += int(features.tokens.word_index.to_numpy().max(initial=-1)) + 2
    return Speech.join(parts)


def _key(block: Block, condition: Condition) -> str:
    """The extractors' vectors follow from the tokens' times, so the plain columns are enough."""
    plain = [values for values in block.speech.columns.values() if values.ndim == 1]
    return content_key(condition.key, block.models, *plain)
