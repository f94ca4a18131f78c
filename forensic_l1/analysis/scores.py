"""Scoring a case's speech in blocks no longer than those that were validated."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from forensic_l1.analysis.correcting import ANALYST
from forensic_l1.analysis.measuring import Measured
from forensic_l1.case.file import Scores
from forensic_l1.errors import NoResult
from forensic_l1.inputs.phones import VOWELS
from forensic_l1.measure.passage import words_of
from forensic_l1.measure.speech import Speech, speech_of
from forensic_l1.reference.conditions import ENOUGH, Condition, match_condition
from forensic_l1.reference.models import can_run, model_names
from forensic_l1.reference.store import Reference
from forensic_l1.storage import Array, Arrays, content_key
from forensic_l1.systems.base import Method, System

MIN_VOWELS = 10
_BLOCK_SLACK = 1.15


@dataclass(frozen=True)
class Scored:
    scores: Scores
    speech: Speech | None = None
    """`None` when only stored scores are known. Its `row` counts through the recordings in turn."""
    blocks: Sequence[Speech] = ()
    word_overlap: float = 0.0
    terms: dict[tuple[str, bytes], Array] = field(default_factory=dict)
    """The explanations worked out so far, by method and direction."""

    def mean(self, methods: Sequence[str]) -> Array:
        """Method by L1. Blocks are averaged, never summed."""
        return np.array([np.mean(self.scores.methods[name], axis=0) for name in methods])


def models_of(reference: Reference, system: System, method: Method, condition: Condition) -> list[Arrays]:
    return [reference.group(name) for name in model_names(system, method, condition)]


def speech_in(measured: Measured) -> Speech:
    parts, rows, words = [], 0, 0
    for material in measured.materials:
        speech = speech_of(material.tokens, material.features, material.states)
        parts.append(speech.with_columns(row=speech["row"] + rows, word_index=speech["word_index"] + words))
        rows, words = rows + len(material.tokens), words + int(material.tokens.word_index.max()) + 2
    return Speech.join(parts)


@threadpool_limits.wrap(1, "blas")
def score_case(measured: Measured, reference: Reference, systems: Sequence[System]) -> Scored:
    if measured.refusal:
        raise NoResult(measured.refusal)
    systems = [
        each for each in systems if can_run(each, measured.phones) and (each.name != "encoder" or measured.model)
    ]
    if not systems:
        raise NoResult(
            "None of the chosen systems can run: they need a transcript or TextGrid, or the encoder's model."
        )
    speech = reference.passage.locate(speech_in(measured))
    vowels = int((speech["sound"] < len(VOWELS)).sum())
    if measured.phones != "none" and vowels < MIN_VOWELS:
        raise NoResult(
            f"There are too few vowels: {vowels} can be measured, and {MIN_VOWELS} are needed. More speech would help."
        )
    overlap = float((speech["slot"] >= 0).mean()) if len(speech) else 0.0
    reading = speech.select(speech["slot"] >= 0)
    condition = match_condition(
        reference.meta.conditions,
        measured.channel,
        measured.phones,
        passage_tokens=len(reading) if overlap >= ENOUGH else 0,
        tokens=_fresh_tokens(speech),
    )
    methods = [(system, method) for system in systems for method in system.methods]
    if measured.member is not None:
        stored = reference.scores(condition, [method.name for _, method in methods])[:, measured.member]
        if not np.isfinite(stored).all():
            raise NoResult(
                "The recording is in the reference, which holds no held-out scores for it in this condition."
            )
        held_out = {method.name: [row.tolist()] for (_, method), row in zip(methods, stored)}
        return Scored(Scores(condition=condition, methods=held_out, member=measured.member), speech, (), overlap)

    blocks = [reading] if condition.same_words else _blocks(speech, measured, condition, reference)
    # The wide columns, cepstra and encoder states, follow from the tokens' times.
    keys = [
        content_key(condition.key, *(each for each in block.columns.values() if each.ndim == 1)) for block in blocks
    ]
    known = measured.block_scores
    for system, method in methods:
        models = models_of(reference, system, method, condition)
        for key, block in zip(keys, blocks):
            if (method.name, key) not in known:
                each = [method.score(model, method.describe(model, block)) for model in models]
                known[method.name, key] = np.mean(each, axis=0).tolist()
    scores = {method.name: [known[method.name, key] for key in keys] for _, method in methods}
    return Scored(Scores(condition=condition, methods=scores), speech, blocks, overlap)


def _fresh_tokens(speech: Speech) -> int:
    """Count the tokens, but a phrase that is said again only once: repeating it is not more evidence."""
    words, place = words_of(speech)
    if not any(words):
        return len(speech)
    phrases = list(zip(["", *words], words, [*words[1:], ""]))
    first = {phrase: number for number, phrase in reversed(list(enumerate(phrases)))}
    return int(np.isin(place, list(first.values())).sum())


def _blocks(speech: Speech, measured: Measured, condition: Condition, reference: Reference) -> list[Speech]:
    """The models for other words were validated on halves of a reference speaker's speech, so that is a block."""
    half = condition.model_copy(update={"length": "half"}).key
    size = next((each.tokens for each in reference.meta.conditions if each.key == half), condition.tokens)

    def edges_over(rows: Array) -> Array:
        starts = np.linspace(0, len(rows), math.ceil(len(rows) / (_BLOCK_SLACK * size)), endpoint=False)
        return np.append(np.searchsorted(speech["row"], rows[starts.round().astype(int)]), len(speech))

    # The analyst's exclusions keep their places, so that each changes one block, unless they hollow one out.
    reasons = pd.concat([each.tokens.excluded for each in measured.materials])
    edges = edges_over(np.flatnonzero((reasons == "") | reasons.str.startswith(ANALYST)))
    lengths = np.diff(edges)
    return speech.split(edges if lengths.min() >= ENOUGH * lengths.max() else edges_over(speech["row"]))
