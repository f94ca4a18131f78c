"""Cutting a case's speech into blocks that are scored only as the reference's speakers were."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from forensic_l1.errors import NoResult
from forensic_l1.measure.passage import Passage, words_of
from forensic_l1.measure.speech import Speech
from forensic_l1.reference.conditions import ENOUGH, Condition
from forensic_l1.storage import Array

_SLACK = 1.15
"""A block may be this many times as long as the validated speech."""
_MODELS_FOR_HALF = {-1: (0, 1), 0: (1,), 1: (0,)}
"""Words from one half of the reference's text are other words only to the model of the other half."""


@dataclass(frozen=True)
class Block:
    speech: Speech
    models: tuple[int, ...]
    """Which of the condition's models score it. It gets their mean."""


@dataclass(frozen=True)
class Plan:
    condition: Condition
    blocks: tuple[Block, ...]
    word_overlap: float
    unscored_tokens: int = 0
    """Of a partial reading: those in parts too short for any validated block."""


def plan_blocks(speech: Speech, passage: Passage, conditions: Sequence[Condition], kept_rows: Array) -> Plan:
    """Find the longest of `conditions` that the speech fills. `kept_rows` also has the analyst's exclusions."""
    in_text = speech["slot"] >= 0
    overlap = float(in_text.mean()) if len(speech) else 0.0
    for condition in conditions:
        if condition.same_words and overlap >= ENOUGH and in_text.sum() >= ENOUGH * condition.tokens:
            return Plan(condition, (Block(speech.select(in_text), (0,)),), overlap)
    other_words = [each for each in conditions if not each.same_words]
    halves = passage.halves_quoted(speech)
    for condition in other_words:
        # The models for other words were validated on halves of a reference speaker's speech, so that is a block.
        size = next((each.tokens for each in other_words if each.length == "half"), condition.tokens)
        shortest = ENOUGH * min(size, condition.tokens)
        long_enough = [half for half in _MODELS_FOR_HALF if (halves == half).sum() >= shortest]
        scored = np.isin(halves, long_enough)
        if long_enough and fresh_tokens(speech, scored) >= ENOUGH * condition.tokens:
            blocks = [
                Block(run, _MODELS_FOR_HALF[half])
                for half in long_enough
                for run in _cut(speech, halves == half, kept_rows, size=size, shortest=shortest)
            ]
            return Plan(condition, tuple(blocks), overlap, int((~scored).sum()))
    raise NoResult(_too_little(speech, halves, other_words[-1]))


def fresh_tokens(speech: Speech, counted: Array) -> int:
    """Count the tokens, but a phrase that is said again only once: repeating it is not more evidence."""
    words, place = words_of(speech)
    if not any(words):
        return int(counted.sum())
    phrases = list(zip(["", *words], words, [*words[1:], ""]))
    first = {phrase: number for number, phrase in reversed(list(enumerate(phrases)))}
    return int((np.isin(place, list(first.values())) & counted).sum())


def _cut(speech: Speech, part: Array, kept_rows: Array, *, size: float, shortest: float) -> list[Speech]:
    if not part.all():
        speech = speech.select(part)
        kept_rows = speech["row"]

    def edges_over(rows: Array) -> Array:
        starts = np.linspace(0, len(rows), math.ceil(len(rows) / (_SLACK * size)), endpoint=False)
        return np.append(np.searchsorted(speech["row"], rows[starts.round().astype(int)]), len(speech))

    # The analyst's exclusions keep their places, so that each changes one block, unless they hollow one out.
    edges = edges_over(kept_rows)
    if np.diff(edges).min() < max(shortest, ENOUGH * np.diff(edges).max()):
        edges = edges_over(speech["row"])
    if np.diff(edges).min() >= shortest:
        return speech.runs(pairwise(edges))
    # Speech that is too long for one block and too short for two gives blocks that overlap.
    length = round(size)
    starts = np.linspace(0, len(speech) - length, len(edges) - 1).round().astype(int)
    return speech.runs(zip(starts, starts + length))


def _too_little(speech: Speech, halves: Array, shortest: Condition) -> str:
    have = max(fresh_tokens(speech, halves == half) for half in _MODELS_FOR_HALF)
    need = ENOUGH * shortest.tokens
    if shortest.phones == "none":
        amounts = f"{have / 10:.1f} s of speech, where at least {need / 10:.1f} s"
    else:
        kind = "can be scored together" if (halves >= 0).any() else "can be measured"
        amounts = f"{have} different phones that {kind}, where at least {need:.0f}"
    return f"There is too little speech: {amounts} were validated. More speech would help."
