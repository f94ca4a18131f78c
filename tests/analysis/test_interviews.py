"""Two voices in one recording: the synthetic demo interview, whose turns are known from how it was made."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from conftest import NO_ENCODER

from forensic_l1.analysis import labels, transcripts
from forensic_l1.analysis.alone import measure_alone
from forensic_l1.analysis.examination import Examination, analyse_case
from forensic_l1.case.folder import new_case
from forensic_l1.errors import ChoiceNeeded, InputError, Mismatch
from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.inputs.spelling import spell_out
from forensic_l1.inputs.textgrids import list_speakers, read_textgrid, write_textgrid
from forensic_l1.measure import label_check, transcription, voices
from forensic_l1.measure.alignment import placing
from forensic_l1.measure.pretrained import Model
from forensic_l1.report.cautions import cautions_for
from forensic_l1.storage import resource

INTERVIEW = resource("demo", "interview.ogg")
QUESTIONS = (
    "This is a made-up interview between two synthetic voices. Could you tell me how your morning went?",
    "Did you speak to anybody while you were there?",
    "And how did you get back home afterwards?",
    "Thank you. I have no more questions for today.",
)
ANSWERS = (
    "I got up at about seven and walked down to the harbour. The weather was cold, so I bought a cup of coffee and "
    "watched the fishing boats come in.",
    "Only to the man who sells newspapers. He thought that the northern road would be closed for the rest of the "
    "week, because a large tree had fallen across it.",
    "I took the usual bus as far as the church, and then I cut through the park. My sister was already waiting at "
    "the door with her three children.",
)
ANSWERS_S = ((6.7, 16.1), (18.85, 28.6), (31.45, 41.7))
SAID = [QUESTIONS[0], *(each for pair in zip(ANSWERS, QUESTIONS[1:]) for each in pair)]
QUESTION = {"h1": "english", "h2": "spanish", "systems": tuple(NO_ENCODER.split(","))}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    for model in (voices.MODEL, transcription.MODEL):
        try:
            model.get(lambda *_: None)
        except InputError:
            pytest.skip(f"{model.title} cannot be fetched")
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def case(cache, tmp_path):
    def start(text=None, suffix=".txt", recordings=(INTERVIEW,), **choices):
        if text:
            choices["transcript"] = tmp_path / f"text{suffix}"
            choices["transcript"].write_text(text, "utf-8")
        return replace(new_case(list(recordings), **choices).changed(**QUESTION), cache=cache)

    return start


def assert_only_the_answers(tokens, *, least_words=75):
    used = tokens[tokens.excluded == ""]
    middle_s = ((used.start_s + used.end_s) / 2).to_numpy()[:, None]
    starts_s, ends_s = np.transpose(ANSWERS_S)
    assert ((starts_s < middle_s) & (middle_s < ends_s)).any(axis=1).all()
    assert used.word_index.nunique() >= least_words
    assert {"coffee", "newspapers", "children"} <= set(used.word)


def labelled(names=("Officer", "Witness")):
    return "".join(f"{names[number % 2]}: {text}\n" for number, text in enumerate(SAID))


def test_with_no_voice_chosen_there_is_no_ratio_and_each_voice_is_listed(cache, command, tmp_path):
    status, said = command("analyse", INTERVIEW, "--h1", "english", "--h2", "spanish", "--out", tmp_path / "out")
    assert (status, (tmp_path / "out" / "result.json").exists()) == (2, False)
    assert "'Voice 1' speaks for 1" in said and "'Voice 2' speaks for 2" in said


def test_the_voice_at_a_time_is_transcribed_and_gets_every_system(case):
    analysis = analyse_case(case(voice_at_s=9.0))
    recording = analysis.result.recordings[0]
    assert_only_the_answers(analysis.tokens)
    assert (recording.voice.name, recording.voice.identified_by, recording.automatic_words) == ("Voice 2", "time", True)
    assert {each.text for each in recording.turns if each.voice == "Voice 1"} == {None}
    assert analysis.result.systems["vowels"].log10_lr is not None


def test_choosing_a_voice_where_no_other_is_found_is_a_caution(case, recording, monkeypatch):
    find_voices = voices.find_voices
    monkeypatch.setattr(voices, "find_voices", lambda *a, **k: find_voices(*a, **k | {"several": False}))
    started = case(recordings=[recording], voice_at_s=3.0)
    cautions = cautions_for(started.file, analyse_case(started).result, started.reference())
    assert any("no other could be told from it" in each for each in cautions)


def test_a_found_voice_can_be_named_in_any_letter_case(case):
    assert_only_the_answers(measure_alone(case(speaker="voice 2")).tokens)


@pytest.mark.parametrize(
    ("choice", "message"), [({"speaker": "Voice 3"}, "no speaker 'Voice 3'"), ({"voice_at_s": 900.0}, "past the end")]
)
def test_a_voice_that_is_not_there_is_refused(case, choice, message):
    with pytest.raises(InputError, match=message):
        Examination(case(**choice))


def test_the_statement_that_it_is_all_one_voice_is_recorded(case):
    recording = analyse_case(case(" ".join(SAID), one_voice=True)).result.recordings[0]
    assert (recording.voice.identified_by, recording.tokens > 400) == ("stated", True)


def test_ranges_that_hold_one_voice_need_no_choice(case):
    analysis = analyse_case(case(" ".join(ANSWERS), ranges_s=ANSWERS_S))
    assert analysis.result.recordings[0].voice.identified_by == "alone"
    assert_only_the_answers(analysis.tokens)


@pytest.mark.parametrize("choice", [{"speaker": "witness"}, {"voice_at_s": 9.0}])
def test_a_transcripts_labels_name_the_speakers(case, choice):
    with pytest.raises(ChoiceNeeded, match="'Officer' speaks for .* 'Witness' speaks for"):
        Examination(case(labelled()))
    analysis = analyse_case(case(labelled(), **choice))
    assert_only_the_answers(analysis.tokens)
    assert (analysis.result.recordings[0].voice.name, analysis.result.recordings[0].automatic_words) == (
        "Witness",
        False,
    )


def test_a_speaker_whose_turns_hold_two_voices_needs_a_second_choice(case):
    text = f"Officer: {SAID[0]}\nWitness: {' '.join(SAID[1:])}"
    with pytest.raises(ChoiceNeeded, match="'Witness / Voice 1' speaks for .* 'Witness / Voice 2' speaks for"):
        Examination(case(text, speaker="Witness"))
    assert_only_the_answers(analyse_case(case(text, speaker="Witness / Voice 1")).tokens)


def test_both_voices_words_with_no_labels_are_shared_out_by_listening(case):
    with pytest.raises(ChoiceNeeded, match="several voices were found"):
        Examination(case(" ".join(SAID)))
    assert_only_the_answers(analyse_case(case(" ".join(SAID), voice_at_s=9.0)).tokens)


def test_a_transcript_of_one_side_settles_the_voice_and_misplaces_nothing(case):
    analysis = analyse_case(case(" ".join(ANSWERS)))
    assert analysis.result.recordings[0].voice.identified_by == "text"
    assert_only_the_answers(analysis.tokens)


def test_turns_with_no_words_are_transcribed(case):
    lines = [f"SPEAKER x 1 {start} {end - start:.2f} <NA> <NA> B <NA> <NA>" for start, end in ANSWERS_S]
    lines.append("SPEAKER x 1 0.3 5 <NA> <NA> A <NA> <NA>")
    assert_only_the_answers(measure_alone(case("\n".join(lines), ".rttm", speaker="B")).tokens)


def test_one_tier_that_holds_both_voices_needs_a_choice_too(case, tmp_path):
    both = measure_alone(case(" ".join(SAID), one_voice=True))
    write_textgrid(tmp_path / "both.TextGrid", both.tokens, duration_s=both.selection.signal.duration_s)
    with pytest.raises(ChoiceNeeded, match="several voices were found"):
        Examination(case(textgrid=tmp_path / "both.TextGrid"))
    assert_only_the_answers(analyse_case(case(textgrid=tmp_path / "both.TextGrid", voice_at_s=9.0)).tokens)


def test_transcribing_gives_each_voice_tiers_that_can_be_analysed(case, tmp_path):
    grid = tmp_path / "voices.TextGrid"
    grid.write_bytes(transcripts.transcribe_case(case(), ".TextGrid").content)
    assert list_speakers(grid) == ["Voice 1", "Voice 2"]
    assert "questions" in set(read_textgrid(grid, speaker="Voice 1").tokens.word)
    assert_only_the_answers(analyse_case(case(textgrid=grid, voice_at_s=9.0)).tokens)


def test_editing_one_turn_aligns_only_that_turn_again(case, monkeypatch):
    first = case(speaker="Voice 2")
    turns = transcripts.editable_turns(Examination(first).measured.recordings[0])
    edited = tuple(
        each.model_copy(update={"text": each.text.replace("coffee", "toffee"), "automatic": False})
        if "coffee" in (each.text or "")
        else each
        for each in turns
    )
    aligned, align = [], placing.align_passage
    monkeypatch.setattr(
        placing, "align_passage", lambda passage, *rest: aligned.append(passage) or align(passage, *rest)
    )
    monkeypatch.setattr(
        transcription, "listen", lambda *_, **__: pytest.fail("it was transcribed again"), raising=False
    )
    tokens = analyse_case(case(speaker="Voice 2", turns=edited), threads=1).tokens
    assert "toffee" in set(tokens.word)
    assert [any(each.spelling == "toffee" for each in passage.entries) for passage in aligned] == [True]


def test_edited_turns_never_pass_to_another_voice(case):
    turns = [each for each in transcripts.timeline_of(case(), 0).turns if each.voice == "Voice 1"]
    with pytest.raises(ChoiceNeeded, match="no speaker 'Voice 2'"):
        Examination(case(speaker="Voice 2", turns=turns))


def test_a_voice_is_matched_across_pooled_recordings(case, recording):
    """The other recording is the interviewee's voice alone."""
    timeline = transcripts.timeline_of(case(recordings=(recording, INTERVIEW)), 1)
    assert (timeline.chosen, timeline.question) == ("Voice 2", "")


def test_two_peoples_recordings_are_not_pooled_without_a_word(case, shared):
    def ask(pooled):
        return transcripts.timeline_of(pooled, 1).question

    recordings = [shared / "sentences" / "ABA.ogg", shared / "sentences" / "YDCK.ogg"]
    assert "YDCK.ogg: its voice does not sound like" in ask(case(recordings=recordings))
    assert ask(case(recordings=recordings, one_voice=True)) == ""


def test_without_the_models_the_old_path_remains_and_says_what_was_not_checked(case, recording, monkeypatch):
    def unavailable(model, progress):
        raise InputError("offline")

    monkeypatch.setattr(Model, "get", unavailable)
    for suffix in (".TextGrid", ".txt"):
        recording.with_suffix(suffix).unlink()
    result = analyse_case(case(recordings=[recording])).result
    assert (result.scores.condition.phones, result.recordings[0].voice.identified_by) == ("none", "unchecked")
    assert "nothing checked that the speech is English" in " ".join(result.notes)


@pytest.mark.parametrize(("kind", "reason"), [("backwards", "does not sound like English"), ("looped", "too little")])
def test_backwards_speech_and_a_loop_get_no_ratio(case, recording, tmp_path, kind, reason):
    samples = read_audio(recording).samples
    sounds = {"backwards": samples[12 * RATE_HZ :: -1], "looped": np.tile(samples[RATE_HZ : 3 * RATE_HZ], 12)}
    soundfile.write(tmp_path / "odd.wav", sounds[kind], RATE_HZ)
    result = analyse_case(case(recordings=[tmp_path / "odd.wav"])).result
    assert (result.status, reason in result.reasons[0]) == ("no_result", True)


def test_another_language_is_left_out_and_listed(case, shared, recording, tmp_path):
    english, german = (read_audio(each).samples for each in (recording, shared / "not-english" / "fleurs-de-000.ogg"))
    soundfile.write(tmp_path / "mixed.wav", np.concatenate([english, german * english.std() / german.std()]), RATE_HZ)
    analysis = analyse_case(case(recordings=[tmp_path / "mixed.wav"], one_voice=True))
    assert any("German" in each.reason for each in analysis.result.recordings[0].left_out)
    assert analysis.tokens.end_s[analysis.tokens.excluded == ""].max() < len(english) / RATE_HZ


@pytest.mark.parametrize("reverse", [False, True])
def test_a_transcript_that_fails_the_check_on_labels_is_kept_only_if_its_words_are_heard(
    case, recording, monkeypatch, reverse
):
    # No speech reaches this limit, as a very strong accent does not reach the real one.
    monkeypatch.setitem(label_check._LIMITS, "cepstra", (9, 31, 0.3))
    if reverse:
        monkeypatch.setattr(labels, "spell_out", lambda text: spell_out(text)[::-1])
    started = case(recording.with_suffix(".txt").read_text(), recordings=[recording], ranges_s=[(0, 13)])
    with pytest.raises(Mismatch, match="sound like their labels") if reverse else nullcontext():
        assert analyse_case(started).result.status == "ok"
