import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forensic_l1.inputs.lexicon import Pronouncer
from forensic_l1.inputs.turns import Turn, Utterance
from forensic_l1.measure.placement import foreign_words
from forensic_l1.measure.turns.choosing import question, speaking_at
from forensic_l1.measure.turns.from_text import timed_turns, turns_of_words

TURNS = [Turn(0, 4, "A"), Turn(3.5, 9, "B"), Turn(10, 100, "A")]


@pytest.mark.parametrize(
    ("at_s", "voice"), [(1, "A"), (5, "B"), (3.7, None), (9.5, None), (100.5, "A"), (105, None), (None, None)]
)
def test_a_time_names_a_voice_only_if_no_other_is_as_near(at_s, voice):
    assert speaking_at(TURNS, at_s) == voice


def test_the_question_gives_each_voices_length_and_first_times():
    asked = question("a.wav", TURNS, typed=None, at_s=None, found=True)
    assert "'A' speaks for 1 min 34 s, first from 0.0 to 4.0 s, 10.0 to 100.0 s." in asked
    assert "'B' speaks for 6 s, first from 3.5 to 9.0 s." in asked


@given(st.lists(st.tuples(st.floats(0, 2), st.floats(0.05, 3), st.sampled_from("AB")), min_size=1, max_size=30))
def test_turns_keep_every_word_in_order_and_never_reach_into_each_other(steps):
    pauses_s, lengths_s, speakers = map(np.array, zip(*steps))
    ends_s = np.cumsum(pauses_s + lengths_s)
    words = pd.DataFrame({"word": [f"w{n}" for n in range(len(steps))], "start_s": ends_s - lengths_s, "end_s": ends_s})
    stamped = [Utterance(word, who, start_s, end_s) for (word, start_s, end_s), who in zip(words.values, speakers)]
    for turns in (turns_of_words(words, speakers), timed_turns(stamped)):
        assert [(word, turn.voice) for turn in turns for word in turn.text.split()] == list(zip(words.word, speakers))
        assert all(one.end_s <= other.start_s + 0.002 for one, other in zip(turns, turns[1:]))
        assert turns[0].start_s >= 0


def test_a_run_of_foreign_words_is_marked_and_a_lone_name_is_not():
    words = "we met wojciechowskiego there and he said gestern abend regnete überall furchtbar so we went home".split()
    marked = {word for word, foreign in zip(words, foreign_words(words, Pronouncer())) if foreign}
    assert {"gestern", "regnete", "überall", "furchtbar"} <= marked
    assert not marked & {"wojciechowskiego", "met", "home"}
