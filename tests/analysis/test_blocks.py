import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forensic_l1.analysis.blocks import plan_blocks
from forensic_l1.errors import NoResult
from forensic_l1.inputs.alignment import Interval, token_table
from forensic_l1.measure.passage import Passage, slot_names
from forensic_l1.measure.speech import speech_of
from forensic_l1.reference.conditions import Condition

TEXT = [f"text{number}" for number in range(60)]
FREE = [f"free{number}" for number in range(400)]
LABELS = ("T", "IY1", "T", "AH0")
CONDITIONS = [
    Condition(channel="clean", phones="textgrid", same_words=same, length=length, tokens=tokens)
    for same, length, tokens in (
        (True, "whole", 240),
        (False, "whole", 240),
        (False, "half", 120),
        (False, "quarter", 60),
    )
]


def speech(words, excluded=()):
    phones = [Interval(at / 10, (at + 1) / 10, LABELS[at % 4]) for at in range(4 * len(words))]
    tokens = token_table(phones, [Interval(0.4 * at, 0.4 * (at + 1), word) for at, word in enumerate(words)])
    tokens["excluded"] = pd.Series("analyst: no", list(excluded), object).reindex(tokens.index, fill_value="")
    return speech_of(tokens, {}, {})


PASSAGE = Passage(tuple(TEXT), tuple(slot_names(speech(TEXT), TEXT)))


def plan(words):
    located = PASSAGE.locate(speech(words))
    return plan_blocks(located, PASSAGE, CONDITIONS, located["row"])


def test_slots_name_a_words_vowels_by_order_and_its_consonants_by_sound():
    assert slot_names(speech(["um", *TEXT[5:8]]), TEXT)[:8] == [""] * 4 + ["5:T:1", "5:vowel:1", "5:T:2", "5:vowel:2"]


def test_two_words_of_the_text_are_a_coincidence():
    assert set(slot_names(speech([*FREE[:4], *TEXT[5:7]]), TEXT)) == {""}


@pytest.mark.parametrize(
    ("row", "left"), [(1, ["0:T:1", "0:T:2", "0:vowel:2"]), (0, ["0:vowel:1", "0:T:2", "0:vowel:2"])]
)
def test_an_excluded_token_gives_its_slot_to_no_other(row, left):
    assert slot_names(speech(TEXT, excluded=[row]), TEXT)[:3] == left


def test_a_whole_reading_is_compared_word_by_word():
    assert plan(TEXT).condition.same_words


def test_other_words_get_both_models_even_with_a_chance_phrase_of_the_text():
    assert {block.models for block in plan([*FREE[:30], *TEXT[:3], *FREE[30:60]]).blocks} == {(0, 1)}


@pytest.mark.parametrize(
    "words",
    [
        TEXT[:30],
        TEXT[30:],
        TEXT[14:46],
        TEXT[:20] + ["misread"] + TEXT[21:28],
        TEXT + TEXT,
        FREE[:40] + TEXT + FREE[40:80],
    ],
)
def test_no_word_of_the_text_meets_the_model_that_trained_on_it(words):
    planned = plan(words)
    assert planned.blocks and not planned.condition.same_words
    for block in planned.blocks:
        trained_on = {TEXT.index(word) // 30 for word in block.speech["word"] if word in TEXT}
        assert not trained_on & set(block.models)


def test_two_scraps_of_the_text_make_no_block():
    with pytest.raises(NoResult, match="too little speech"):
        plan(TEXT[22:38])


@given(st.integers(12, 400))
def test_every_block_is_about_as_long_as_was_validated_and_no_token_is_lost(words):
    planned = plan(FREE[:words])
    lengths = [len(block.speech) for block in planned.blocks]
    assert 0.8 * min(120, planned.condition.tokens) <= min(lengths) <= max(lengths) <= 1.15 * 120 + 1
    assert len(np.unique(np.concatenate([block.speech["row"] for block in planned.blocks]))) == 4 * words
