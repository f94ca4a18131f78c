"""Turns that a transcript gives, by its own times or by where its words turn out to lie."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from forensic_l1.inputs.spelling import spell_out
from forensic_l1.inputs.turns import Turn, Utterance
from forensic_l1.measure.exhibit import Spoken
from forensic_l1.storage import Array

UNNAMED = "no name"
_PAUSE_S = 0.7
"""Words that lie further apart than this are in different turns."""
_LONG_TURN_S = 10.0
_BREATH_S = 0.2
_WORD_MARGIN_S = 0.1
_STAMP_MARGIN_S = 0.3


def speakers_in(utterances: Sequence[Utterance]) -> list[str]:
    return list(dict.fromkeys(each.speaker or UNNAMED for each in utterances))


def timed_turns(utterances: Sequence[Utterance]) -> tuple[Spoken, ...] | None:
    """`None` unless every utterance has both its times."""
    turns = []
    for each in utterances:
        if each.start_s is None or each.end_s is None:
            return None
        turns.append(Spoken(each.start_s, each.end_s, each.speaker or UNNAMED, each.text.strip() or None))
    return _widened(sorted(turns, key=lambda turn: turn.start_s), _STAMP_MARGIN_S)


def words_of(tokens: pd.DataFrame) -> pd.DataFrame:
    """A row per word, with its `word`, `start_s` and `end_s`, indexed by `word_index`."""
    by_word = tokens[tokens.word_index >= 0].groupby("word_index")
    return by_word.agg(word=("word", "first"), start_s=("start_s", "min"), end_s=("end_s", "max"))


def speaker_of_each_word(utterances: Sequence[Utterance]) -> Array:
    counts = [len(spell_out(each.text)) for each in utterances]
    return np.repeat(np.array([each.speaker or UNNAMED for each in utterances], object), counts)


def turns_of_words(words: pd.DataFrame, voices: Array | str) -> tuple[Spoken, ...]:
    """Join placed words into turns, each of one voice and without a long pause."""
    words = words.assign(voice=voices)
    starts_turn = (words.voice != words.voice.shift()) | (words.start_s - words.end_s.shift() > _PAUSE_S)
    joined = words.groupby(_with_breaths(words, starts_turn.to_numpy()).cumsum()).agg(
        start_s=("start_s", "min"), end_s=("end_s", "max"), voice=("voice", "first"), text=("word", " ".join)
    )
    return _widened([Spoken(*row) for row in joined.itertuples(index=False)], _WORD_MARGIN_S)


def _with_breaths(words: pd.DataFrame, starts_turn: Array) -> Array:
    """Also start a turn at the first breath after a long run of speech, so that each is quick to edit."""
    starts_turn, starts_s, ends_s = starts_turn.copy(), words.start_s.to_numpy(), words.end_s.to_numpy()
    turn_start_s = -np.inf
    for number in range(len(words)):
        pause_s = starts_s[number] - ends_s[number - 1]
        starts_turn[number] |= starts_s[number] - turn_start_s > _LONG_TURN_S and pause_s >= _BREATH_S
        if starts_turn[number]:
            turn_start_s = starts_s[number]
    return starts_turn


def with_words(turns: Sequence[Turn], words: pd.DataFrame) -> tuple[Spoken, ...]:
    """Give each turn the placed words that are mostly inside it."""
    middle_s, spellings = ((words.start_s + words.end_s) / 2).to_numpy(), words.word.to_numpy()
    return tuple(
        Spoken(turn.start_s, turn.end_s, turn.voice, " ".join(spellings[inside]))
        for turn in turns
        for inside in [(turn.start_s <= middle_s) & (middle_s < turn.end_s)]
    )


def _widened(turns: Sequence[Spoken], margin_s: float) -> tuple[Spoken, ...]:
    """Times can clip a word, so each turn takes a margin from the pauses beside it: at most half of each."""
    if not turns:
        return ()
    starts_s, ends_s = np.array([(each.start_s, each.end_s) for each in turns]).T
    pauses_s = starts_s[1:] - np.maximum.accumulate(ends_s)[:-1]
    margins_s = np.clip(np.concatenate([starts_s[:1], pauses_s / 2, [margin_s]]), 0, margin_s)
    return tuple(
        replace(turn, start_s=round(float(turn.start_s - before_s), 3), end_s=round(float(turn.end_s + after_s), 3))
        for turn, before_s, after_s in zip(turns, margins_s, margins_s[1:])
    )
