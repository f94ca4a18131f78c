"""A refused action changes nothing, every other can be undone, and the log tells of each in one line."""

import json
import shutil
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton

from forensic_l1.case.file import ReferenceFile, case_bytes
from forensic_l1.case.folder import open_case
from forensic_l1.evidence.verbal import lr_text
from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.inputs.textgrids import read_textgrid, write_textgrid
from forensic_l1.reference.store import bundled_path
from forensic_l1.report.wording import log_entry


def evidence_in(folder):
    return {each.name for each in (folder / "evidence").iterdir()}


def work_of(file):
    return file.model_dump(exclude={"log", "results_seen", "edited"})


def row_of(tokens, word, phone):
    return int(tokens.index[(tokens.word == word) & (tokens.phone == phone)][0])


def edited_in_praat(source, path, change):
    tokens = read_textgrid(source).tokens
    change(tokens)
    write_textgrid(path, tokens, duration_s=tokens.end_s.max())
    return path


def move_end(tokens, row, by_s):
    tokens.loc[row, "end_s"] = tokens.loc[row + 1, "start_s"] = tokens.end_s[row] + by_s


def test_a_refused_file_or_text_changes_nothing_and_the_text_is_kept(analyst, recording, tmp_path):
    session = analyst.session
    analyst.open(recording)
    session.correct(1, {}, "creaky")
    before, files = session.file, evidence_in(session.folder)

    def backwards(tokens):
        tokens["label"] = tokens.label.to_numpy()[::-1]

    (tmp_path / "broken.TextGrid").write_text("not a TextGrid")
    (tmp_path / "broken.wav").write_text("not audio")
    other = edited_in_praat(recording.with_suffix(".TextGrid"), tmp_path / "other.TextGrid", backwards)
    wrong_words = "zebras juggle enormous purple umbrellas throughout Christmas " * 12
    for act in (
        lambda: analyst.drop(tmp_path / "broken.TextGrid"),
        lambda: analyst.press("Transcript or TextGrid…", other),
        lambda: analyst.press("Add recording…", tmp_path / "broken.wav"),
        lambda: session.use_reference(tmp_path / "broken.wav"),
        lambda: (analyst.will_answer(wrong_words), analyst.press("Transcript…")),
    ):
        act()
        analyst.wait(lambda: "The case is unchanged" in analyst.message)
        assert (session.file, evidence_in(session.folder)) == (before, files)
        assert session.view.tokens.excluded[1] == "analyst: creaky"

    analyst.menu("Close the case")
    analyst.window.open_path(tmp_path / "case")
    analyst.wait()
    analyst.press("Transcript…")
    assert analyst.forms[-1][1] == [wrong_words.strip()]

    analyst.files.append(tmp_path / "no case")
    analyst.drop(tmp_path / "broken.wav")
    analyst.wait(lambda: "broken.wav" in analyst.message)
    assert not (tmp_path / "no case").exists() and session.folder.name == "case"


def test_a_refused_correction_is_asked_for_again_with_what_was_typed(analyst, recording):
    analyst.open(recording)
    analyst.session.select(1)
    analyst.will_answer(None, "99", "a long reason")
    analyst.key(Qt.Key.Key_B)
    explanation, answers = analyst.forms[-1]
    assert "cannot pass the next" in explanation and answers[1:] == ["99", "a long reason"]
    assert not analyst.session.file.corrections


def test_every_action_is_undone_and_redone_and_what_was_seen_stays_on_record(analyst, recording, tmp_path):
    session, bench = analyst.session, analyst.bench
    analyst.open(recording)
    soundfile.write(tmp_path / "second.wav", read_audio(recording).samples[:48_000], RATE_HZ)
    session.correct(1, {}, "creaky")
    session.show_results()
    analyst.wait(lambda: session.view.result)
    session.undo.clear()

    def choose(start_s, end_s):
        bench.signal.plot.select(start_s, end_s)
        analyst.press("Use selection")

    states, lines = [work_of(session.file)], []
    for act in (
        lambda: session.withdraw(session.file.corrections[0]),
        lambda: analyst.bot.keyClicks(bench.case.fields["notes"], "A note"),
        lambda: analyst.bot.keyClicks(bench.report.editors["opinion"], "An opinion"),
        lambda: analyst.tick(bench.case.question.h2, "French"),
        lambda: analyst.tick(bench.case.question.systems, bench.case.question.systems.item(0).text()),
        lambda: (analyst.drop(recording.with_suffix(".txt")), analyst.wait()),
        lambda: (analyst.press("Add recording…", tmp_path / "second.wav"), analyst.wait()),
        lambda: (session.show_recording(1), analyst.will_answer(), analyst.press("Remove…"), analyst.wait()),
        lambda: choose(0, 10),
        lambda: choose(11, 20),
        lambda: bench.turns.state_one_voice(True),
    ):
        earlier = len(analyst.log)
        act()
        lines += analyst.log[earlier:]
        states.append(work_of(session.file))
        assert states[-1] != states[-2] and len(analyst.log) <= earlier + 1
    assert lines[-6:] == [
        "synthetic.ogg: used the transcript synthetic.txt in place of the TextGrid synthetic.TextGrid",
        "Added the recording second.wav, with no transcript",
        "Removed the recording second.wav",
        "synthetic.ogg: chose the stretch 0.00 to 10.00 s",
        "synthetic.ogg: chose the stretch 11.00 to 20.00 s",
        "synthetic.ogg: stated that it is all one voice",
    ]

    record = analyst.log
    for state in reversed(states[:-1]):
        analyst.menu("Undo")
        assert work_of(session.file) == state
    assert bench.case.fields["notes"].text() == bench.report.editors["opinion"].toPlainText() == ""
    assert bench.case.question.h2.ticked() == ["spanish"]
    assert analyst.log[: len(record)] == record and analyst.log[len(record)] == f"Undid: {record[-1]}"
    assert session.file.results_seen and session.file.log[-1].after_results
    analyst.wait(lambda: session.view.tokens.excluded[1] == "analyst: creaky")
    for state in states[1:]:
        analyst.menu("Redo")
        assert work_of(session.file) == state

    listed = {each.stored_name for each in session.file.evidence()}
    analyst.menu("Close the case")
    assert work_of(open_case(tmp_path / "case").file) == states[-1]
    assert evidence_in(tmp_path / "case") == listed
    assert len(list((tmp_path / "case" / "replaced").iterdir())) == 2


def test_no_control_moves_or_appears_and_using_everything_asks_first(analyst, recording):
    window, choices = analyst.window, analyst.bench.signal.choices
    analyst.open(recording)

    def places():
        analyst.bot.wait(50)
        controls = analyst.bench.findChildren(QAbstractButton)
        return {each: each.mapTo(window, each.rect().center()) for each in controls if each.isVisible()}

    before = places()
    analyst.bench.signal.plot.select(0, 10)
    analyst.press("Use selection")
    window.banner.warn("A message. " * 40)
    assert places() == before
    choices.listing.aboutToShow.emit()
    choices.listing.actions()[-1].trigger()
    assert analyst.session.recording.ranges_s == ((0, 10),)
    analyst.will_answer()
    choices.listing.actions()[-1].trigger()
    assert analyst.session.recording.ranges_s == ()


def test_ticking_an_l1_keeps_the_weights(analyst, recording):
    analyst.open(recording, {"h1": "mandarin:3; Korean:0.5", "h2": "spanish:2,french"})
    question, session = analyst.bench.case.question, analyst.session
    analyst.tick(question.h1, "English")
    assert (session.file.h1, session.file.h2) == ("english,korean:0.5,mandarin:3", "spanish:2,french")
    analyst.will_answer("4")
    analyst.press("Weights…")
    assert session.file.h1 == "english:4,korean:0.5,mandarin:3"


def test_the_largest_lrs_shown_are_the_results_bounds_after_corrections(analyst, recording):
    session, bounds = analyst.session, analyst.bench.case.question.bounds
    analyst.open(recording, ranges_s=((0, 11),))
    uncorrected = bounds.text()
    for row in session.view.tokens.query("excluded == ''").index[70:]:
        session.correct(row, {}, "noise")
    analyst.wait()
    shown = bounds.text()
    analyst.key(Qt.Key.Key_R)
    analyst.wait(lambda: session.view.result)
    lower, upper = map(lr_text, session.view.result.systems["combined"].performance.log10_bounds)
    assert shown.endswith(f"for this material is {upper} for H1 and {lower} for H2.")
    assert shown != uncorrected, "the corrections left the condition as it was, so they test nothing"


def test_a_textgrid_from_praat_keeps_the_corrections_and_adds_its_own(analyst, recording, tmp_path):
    session = analyst.session
    analyst.open(recording)
    tokens, original = session.view.tokens, recording.with_suffix(".TextGrid")
    green, voice = row_of(tokens, "green", "IY"), row_of(tokens, "voice", "OY")
    session.correct(green, {}, "creaky")
    session.correct(voice, {"end_s": round(tokens.end_s[voice] - 0.02, 4)}, "ends sooner")
    analyst.menu("Export the TextGrid", tmp_path / "out.TextGrid")
    analyst.wait()
    recordings, made = session.file.recordings, session.file.corrections

    analyst.drop(tmp_path / "out.TextGrid")
    analyst.wait(lambda: analyst.message.startswith("No phone differs"))

    def past_each_other(tokens):
        move_end(tokens, green, 0.02)
        move_end(tokens, green - 1, tokens.end_s[green] - tokens.start_s[green] - 0.015)

    analyst.drop(edited_in_praat(tmp_path / "out.TextGrid", tmp_path / "moved.TextGrid", past_each_other))
    analyst.wait(lambda: len(session.file.corrections) == 4)
    assert (session.file.recordings, session.file.corrections[:2]) == (recordings, made)
    assert all("moved in moved.TextGrid" in line and "end_s" not in line for line in analyst.log[-2:])
    times = ["start_s", "end_s"]
    wanted_s = read_textgrid(tmp_path / "moved.TextGrid").tokens[times].to_numpy()
    assert session.view.tokens[times].to_numpy() == pytest.approx(wanted_s, abs=2e-4)

    session.show_results()
    analyst.wait(lambda: session.view.result)
    seen = session.view.result.conclusion.unbounded_log10_lr
    analyst.drop(edited_in_praat(original, tmp_path / "later.TextGrid", lambda tokens: move_end(tokens, 1, 0.01)))
    analyst.wait(lambda: session.view.result.conclusion.corrected_log10_lr is not None)
    assert [each.after_results for each in session.file.corrections] == [False] * 4 + [True]
    assert session.view.result.conclusion.unbounded_log10_lr == seen

    def relabel(tokens):
        tokens.loc[green, "label"] = "IH1"
        move_end(tokens, voice, -0.03)

    analyst.drop(edited_in_praat(original, tmp_path / "relabelled.TextGrid", relabel))
    analyst.wait(lambda: session.recording.textgrid.name == "relabelled.TextGrid")
    assert "1 phone relabelled (at " in analyst.log[-2] and analyst.log[-2].endswith("1 boundary moved")
    assert session.view.tokens.end_s[voice] == pytest.approx(tokens.end_s[voice] - 0.03, abs=2e-4)
    assert made[0] in session.view.lost and made[0] in session.file.corrections
    assert analyst.bench.review.made.item(0, 0).text().startswith("No such token now")


def test_an_export_replaces_nothing_that_the_analyst_was_not_asked_about(analyst, recording, tmp_path):
    analyst.open(recording)
    analyst.menu("Measure again")
    analyst.menu("Export tokens as CSV", tmp_path / "mine.csv")
    (tmp_path / "mine.csv").write_text("mine")
    analyst.wait(lambda: "the file exists" in analyst.message)
    assert (tmp_path / "mine.csv").read_text() == "mine" and "--force" not in analyst.message
    analyst.menu("Export tokens as CSV", tmp_path / "case" / "case.json")
    analyst.wait(lambda: "case.json" in analyst.message)
    assert open_case(tmp_path / "case").file == analyst.session.file


def test_a_recording_with_two_tracks_asks_for_one(analyst, recording, tmp_path):
    samples = (read_audio(recording).samples * 20_000).astype(np.int16)
    with av.open(tmp_path / "two.mkv", "w") as container:
        streams = [container.add_stream("pcm_s16le", RATE_HZ, layout="mono") for _ in range(2)]
        for stream, sound in zip(streams, (samples // 1000, samples)):
            frame = av.AudioFrame.from_ndarray(sound[None], format="s16", layout="mono")
            frame.sample_rate, frame.pts = RATE_HZ, 0
            container.mux([*stream.encode(frame), *stream.encode()])
    analyst.open(tmp_path / "two.mkv")
    assert "above the waveform" in analyst.message
    analyst.drop(recording.with_suffix(".TextGrid"))
    analyst.wait(lambda: analyst.session.recording.textgrid)
    tracks = analyst.bench.signal.choices.tracks
    analyst.choose(tracks, tracks.itemText(2))
    analyst.wait(lambda: "green" in set(analyst.session.view.tokens.get("word", [])))
    assert analyst.log[-1] == "two.mkv: chose audio track 2"


def test_a_case_whose_reference_is_no_longer_bundled_opens_whole(analyst, tmp_path):
    session = analyst.session
    folder = Path(shutil.copytree(Path(__file__).parents[1] / "stored" / "format-1" / "case", tmp_path / "old"))
    for signature in folder.glob("*.p7s"):
        signature.unlink()
    stored = open_case(folder)
    needed = Path(shutil.move(stored.path(stored.file.reference), tmp_path / "archive.l1ref"))
    gone = ReferenceFile(name="archive.l1ref", sha256=stored.file.reference.sha256, bundled=True)
    (folder / "case.json").write_bytes(case_bytes(stored.changed(reference=gone).file))
    assert needed.read_bytes() != bundled_path().read_bytes()

    analyst.window.open_path(folder)
    analyst.wait(lambda: gone.sha256 in analyst.message)
    assert "archive.l1ref" in analyst.message and "--reference" not in analyst.message
    conclusion = json.loads((folder / "result.json").read_text())["conclusion"]
    assert session.view.result.conclusion.log10_lr == conclusion["log10_lr"]
    assert analyst.bench.signal.sound and log_entry(stored.file.log[-1].text) in analyst.bench.case.log.toPlainText()
    assert analyst.bench.review.made.rowCount() == len(stored.file.corrections)
    analyst.menu("5. Evidence")
    assert "stored with the case" in analyst.bench.evidence.caution.text()
    assert (session.file.reference, session.file.log) == (gone, stored.file.log)

    session.use_reference(needed)
    analyst.wait(lambda: session.meta)
    assert analyst.log[-1].startswith("Supplied the file")
    analyst.key(Qt.Key.Key_R)
    analyst.wait(lambda: session.view.finding and not session.view.finding.stored)
    assert session.view.result.conclusion.log10_lr == pytest.approx(conclusion["log10_lr"], abs=0.01)
