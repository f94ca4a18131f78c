import shutil

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint, Qt

from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.inputs.transcripts import read_transcript
from forensic_l1.measure import transcription, voices
from forensic_l1.storage import resource

LEFT = Qt.MouseButton.LeftButton


def click_turn(analyst, place):
    listing = analyst.bench.voices.list
    index = listing.model().index(place)
    listing.scrollTo(index)
    analyst.bot.mouseClick(listing.viewport(), LEFT, pos=listing.visualRect(index).center())


def words_used(session):
    tokens = session.view.tokens
    return set(tokens.word[tokens.excluded == ""])


def test_the_questioned_voice_is_picked_by_listening_and_its_words_are_found(analyst, tmp_path):
    if not (voices.MODEL.find() and transcription.MODEL.find()):
        pytest.skip("the models for voices and words are not installed")
    session, page, state, played = analyst.session, analyst.bench.voices, analyst.bench.turns, []
    analyst.bench.signal.player.started.connect(lambda *times: played.append(times))
    shutil.copy(resource("demo", "interview.ogg"), tmp_path)
    analyst.open(tmp_path / "interview.ogg")
    assert "Voices step" in analyst.message and "--" not in analyst.message
    analyst.key(Qt.Key.Key_R)
    analyst.wait()
    assert page.isVisible() and session.view.result is None and page.voices.count() == 2

    speaker = max(state.speech_s, key=state.speech_s.get)
    analyst.tick(page.voices, f"▶  {speaker}")
    assert any(
        each.voice == speaker and each.start_s <= played[-1][0] < played[-1][1] <= each.end_s for each in state.turns
    )
    analyst.press("This is the questioned speaker")
    analyst.wait(lambda: len(session.view.tokens))
    assert (session.recording.speaker, state.chosen) == (speaker, speaker)
    assert not any(each.text for each in state.turns)

    analyst.press("Find words automatically")
    analyst.wait(lambda: any(each.text for each in state.turns))
    assert {(each.voice, each.automatic) for each in state.turns if each.text} == {(speaker, True)}
    analyst.menu("Export the TextGrid", tmp_path / "interview words.TextGrid")
    analyst.wait()
    analyst.drop(tmp_path / "interview words.TextGrid")
    analyst.wait(lambda: analyst.message.startswith("No phone differs"))

    found, tokens = state.turns, session.view.tokens
    last = max(place for place, each in enumerate(found) if each.text)
    click_turn(analyst, last)
    analyst.press("Remove")
    analyst.wait(lambda: len(session.view.tokens) < len(tokens))
    assert session.recording.turns == found[:last] + found[last + 1 :]
    assert analyst.message == ""
    earlier = tokens[tokens.end_s <= found[last].start_s]
    assert list(session.view.tokens.start_s) == pytest.approx(list(earlier.start_s))


def test_turns_and_their_words_are_edited_in_place_and_exported(analyst, recording, tmp_path):
    session, page, state, bot = analyst.session, analyst.bench.voices, analyst.bench.turns, analyst.bot
    plot, played = analyst.bench.signal.plot, []
    analyst.bench.signal.player.started.connect(lambda *times: played.append(times))
    analyst.open(recording)
    analyst.key(Qt.Key.Key_2)
    tokens, count = session.view.tokens, len(state.turns)
    green = tokens[tokens.word == "green"]
    place = next(place for place, each in enumerate(state.turns) if "green" in each.text)
    whole = state.turns[place]

    click_turn(analyst, place)
    assert played[-1] == (whole.start_s, whole.end_s)
    plot.select(green.start_s.min(), green.start_s.min())
    analyst.press("Split")
    assert "TextGrid" in analyst.forms[-1][0] and not session.recording.turns
    analyst.will_answer()
    analyst.press("Split")
    assert len(state.turns) == count + 1 and state.turns[place + 1].text.startswith("green")

    click_turn(analyst, place)
    bot.keyClick(page.list, Qt.Key.Key_Return)
    bot.keyClicks(page.list.editor, " (laughs)")
    analyst.wait(lambda: "green" in words_used(session))
    played.clear()
    bot.keyClick(page.list.editor, Qt.Key.Key_Tab)
    bot.keyClick(page.list.editor, Qt.Key.Key_Return)
    assert played == [(each.start_s, each.end_s) for each in state.turns[place : place + 2]]
    assert session.recording.turns[place].text.endswith(" (laughs)") and "laughs" not in analyst.log[-1]
    editor = page.list.editor
    retyped = editor.toPlainText().replace("green", "grien(?)")
    editor.selectAll()
    bot.keyClicks(editor, retyped)
    marks = editor.document().firstBlock().layout().formats()
    assert [(each.start, each.length) for each in marks] == [(0, len("grien(?)"))]
    page.list.finish_editing()
    analyst.will_answer("grien G R EY1 N")
    analyst.press("Pronunciations…")
    analyst.wait(lambda: "grien" in set(session.view.tokens.word))
    assert list(session.view.tokens.query("word == 'grien'").phone) == ["G", "R", "EY", "N"]

    click_turn(analyst, place + 1)
    page.give_to.aboutToShow.emit()
    analyst.will_answer("Officer")
    page.give_to.actions()[-1].trigger()
    analyst.wait(lambda: "grien" not in words_used(session))
    assert state.chosen == whole.voice and page.voices.count() == 2
    analyst.menu("Export for ELAN", tmp_path / "turns.eaf")
    analyst.wait()
    assert ("Officer", retyped) in {(each.speaker, each.text) for each in read_transcript(tmp_path / "turns.eaf")}

    analyst.menu("Undo")
    click_turn(analyst, place)
    analyst.press("Merge")
    plot.select(whole.start_s, green.start_s.min())
    analyst.press("Move")
    assert (
        state.turns[place].text.startswith(whole.text.partition(" green")[0]) and "grien" not in state.turns[place].text
    )

    overview = analyst.bench.signal.overview
    bot.mouseClick(overview, LEFT, pos=QPoint(overview.width() - 10, 10))
    assert plot.window_s[1] == pytest.approx(plot.duration_s, abs=0.01)
    analyst.will_answer()
    analyst.press("Discard edits…")
    analyst.wait(lambda: "green" in words_used(session))
    assert list(session.view.tokens.start_s) == list(tokens.start_s)


def test_a_copied_stretch_is_shown_as_left_out_and_stays_out_after_an_edit(analyst, recording, tmp_path):
    if not transcription.MODEL.find():
        pytest.skip("the model for words is not installed")
    samples = read_audio(recording).samples[: 11 * RATE_HZ]
    soundfile.write(tmp_path / "loop.wav", np.concatenate([samples, samples]), RATE_HZ)
    analyst.open(tmp_path / "loop.wav", automatic_words=True)
    analyst.key(Qt.Key.Key_2)
    page, session = analyst.bench.voices, analyst.session
    assert "Left out, 0:11" in page.left_out.item(0).text() and "copy" in page.left_out.item(0).text()
    click_turn(analyst, 0)
    page.list.retyped.emit(analyst.bench.turns.turn, analyst.bench.turns.turn.text + " [breath]")
    analyst.wait(lambda: session.view.recordings)
    assert session.view.tokens.query("excluded == ''").end_s.max() < 11.5
    assert session.view.recordings[0].left_out[-1].end_s > 20


def test_a_voice_found_inside_a_speakers_turns_stays_out_after_an_edit(analyst, tmp_path):
    if not voices.MODEL.find():
        pytest.skip("the model for voices is not installed")
    shutil.copy(resource("demo", "interview.ogg"), tmp_path)
    lines = ("SPEAKER interview 1 0.2 6.3 <NA> <NA> Officer", "SPEAKER interview 1 6.7 39 <NA> <NA> Witness")
    (tmp_path / "interview.rttm").write_text("".join(f"{line} <NA> <NA>\n" for line in lines))
    analyst.open(tmp_path / "interview.ogg", transcript=tmp_path / "interview.rttm", speaker="Witness")
    session, state = analyst.session, analyst.bench.turns
    analyst.key(Qt.Key.Key_2)
    assert list(state.speech_s) == ["Witness / Voice 1", "Witness / Voice 2"]
    analyst.press("It is all one voice")
    assert (session.recording.speaker, session.recording.one_voice) == ("Witness", True)
    analyst.menu("Undo")
    state.choose("Witness / Voice 1")
    analyst.wait(lambda: session.view.recordings)
    speech_s = session.view.recordings[0].quality.speech_s
    click_turn(analyst, 0)
    analyst.press("Remove")
    analyst.wait(lambda: session.view.recordings)
    assert "Not Witness (Voice 2)" in state.speech_s
    assert session.view.recordings[0].quality.speech_s == pytest.approx(speech_s, abs=1)
