import pytest
from hypothesis import given
from hypothesis import strategies as st

from forensic_l1 import InputError
from forensic_l1.case import turns
from forensic_l1.case.file import Evidence, Recording, SpokenTurn
from forensic_l1.case.result import Stretch
from forensic_l1.case.turns import TimedWord

# The words crowd into the start of their turn, so sharing them out evenly would be wrong.
WORDS = [TimedWord(word, 2.1 + place / 5) for place, word in enumerate("well it cost five dollars in total".split())]


def turn(start_s, end_s, voice, text=None, automatic=False):
    return SpokenTurn(start_s=start_s, end_s=end_s, voice=voice, text=text, automatic=automatic)


TURNS = (turn(0, 1.5, "A", "How much?"), turn(2, 8, "B", "Well, it cost(?) $5 [coughs] in total."), turn(9, 12, "B"))


def texts(edit):
    return [each.text for each in edit.turns]


def test_a_split_shares_the_words_by_their_times_and_a_merge_undoes_it():
    edit = turns.split(TURNS, 1, 2.6, WORDS)
    assert texts(edit)[1:3] == ["Well, it cost(?)", "$5 [coughs] in total."]
    assert edit.remark == "split the turn of B at 2.00 s, at 2.60 s"
    assert turns.merged(edit.turns, 1).turns == TURNS


def test_without_tokens_the_words_are_shared_evenly():
    assert texts(turns.split(TURNS, 0, 0.75, []))[:2] == ["How", "much?"]


def test_a_shared_boundary_moves_for_both_turns_and_the_words_follow():
    halves = turns.split(TURNS, 1, 2.6, WORDS).turns
    edit = turns.moved(halves, 2, 2.2, 8, WORDS)
    assert (edit.turns[1].end_s, texts(edit)[1:3]) == (2.2, ["Well,", "it cost(?) $5 [coughs] in total."])


def test_a_turn_that_is_pushed_into_another_shortens_it():
    edit = turns.moved(TURNS, 0, 0, 2.2, WORDS)
    assert (edit.turns[1].start_s, texts(edit)[:2]) == (2.2, ["How much? Well,", "it cost(?) $5 [coughs] in total."])


def test_only_automatic_words_are_found_again_when_a_turn_grows():
    for automatic, text in ((True, None), (False, "well it")):
        assert texts(turns.moved((turn(2, 3, "B", "well it", automatic),), 0, 2, 5, WORDS)) == [text]


def test_typed_words_are_the_analysts_and_survive_switching_automatic_words_off():
    heard = turns.with_words(TURNS, [turn(9, 12, "B", "yes", True), turn(0, 1, "A", "other", True)])
    assert texts(turns.Edit(heard, "")) == [TURNS[0].text, TURNS[1].text, "yes"]
    assert turns.without_automatic_words(heard) == TURNS
    typed = turns.retyped(heard, heard[2], " yes,\nplease ")
    assert turns.without_automatic_words(typed.turns)[2] == turn(9, 12, "B", "yes, please")
    assert "please" not in typed.remark


def test_a_turn_gives_way_to_its_transcribed_pieces_and_what_was_left_out_stays_out():
    whole, pieces = turn(0, 20, "B"), (turn(0.2, 4, "B", "one", True), turn(4.5, 9, "B", "two", True))
    copy = Stretch(start_s=10, end_s=20, reason="a copy")
    heard = turns.with_words((whole,), pieces, [copy])
    assert heard == (*pieces, turn(9, 20, "B", "[a copy]", True))
    assert turns.with_words((whole,), pieces, ranges_s=[(0, 9)])[-1] == turn(9, 20, "B")
    assert turns.retyped(heard, whole, "typed meanwhile").turns == (turn(0, 20, "B", "typed meanwhile"),)


def test_an_analysis_that_used_no_words_erases_none():
    assert turns.with_words(TURNS, tuple(turn(each.start_s, each.end_s, each.voice) for each in TURNS)) == TURNS


@pytest.mark.parametrize(
    "edit",
    [
        lambda: turns.split(TURNS, 1, 8.5, WORDS),
        lambda: turns.merged(TURNS, 0),
        lambda: turns.merged(TURNS, 1),
        lambda: turns.merged(TURNS, 2),
        lambda: turns.moved(TURNS, 1, 2, 12, WORDS),
        lambda: turns.added(TURNS, 7, 8.5, "B"),
        lambda: turns.reassigned(TURNS, 0, " "),
        lambda: turns.removed(TURNS[:1], 0),
    ],
)
def test_an_edit_that_would_lose_words_or_confuse_turns_is_refused(edit):
    with pytest.raises(InputError):
        edit()


@pytest.mark.parametrize(("speaker", "kept"), [("Voice 2", None), ("Witness / Voice 1", "Witness"), ("Ann", "Ann")])
def test_the_choice_of_a_found_voice_lapses_when_the_voices_may_be_numbered_anew(speaker, kept):
    recording = Recording(audio=Evidence(name="a.wav", sha256="0" * 64), speaker=speaker)
    for changes in ({"ranges_s": ((5, 9),)}, {"channel": 2}, {"track": 2}):
        assert turns.changed_recording(recording, changes).speaker == kept
        assert turns.changed_recording(recording, changes | {"turns": TURNS}).speaker == speaker
    assert turns.changed_recording(recording, {"automatic_words": False}).speaker == speaker


def test_a_sample_is_of_one_voice_alone():
    assert turns.samples_of((turn(0, 30, "A"), turn(14, 15, "B"), turn(40, 50, "A")), "A") == [(41, 49)]


@given(st.text(max_size=60), st.floats(2.1, 7.9), st.floats(2.1, 7.9))
def test_splitting_and_moving_the_split_keep_every_word_in_order(text, at_s, then_s):
    text = f"well {text} total"
    halves = turns.split((turn(2, 8, "B", text),), 0, at_s, WORDS).turns
    for each in (halves, turns.moved(halves, 0, 2, then_s, WORDS).turns):
        assert " ".join(one.text for one in each).split() == text.split()
