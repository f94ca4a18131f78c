import gc
import json
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QLineEdit

from forensic_l1.case.folder import open_case
from forensic_l1.inputs.audio import read_audio
from forensic_l1.inputs.textgrids import read_textgrid

LEFT, CTRL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


def test_from_a_recording_to_a_signed_report(model, analyst, recording, tmp_path, command):
    bench, session, bot = analyst.bench, analyst.session, analyst.bot
    analyst.start(recording)
    bot.keyClicks(bench.case.fields["reference"], "<b>2027/1</b>")
    analyst.propose()
    assert session.view.result is None and not session.file.results_seen

    analyst.press("Review the tokens first")
    table = bench.review.table
    bot.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.model().index(1, 0)).center())
    analyst.will_answer("creaky")
    analyst.press("Exclude…")
    analyst.wait(lambda: session.view.tokens.excluded[1] == "analyst: creaky")
    analyst.key(Qt.Key.Key_Z)
    analyst.wait(lambda: session.view.tokens.excluded[1] == "")
    analyst.key(Qt.Key.Key_Y)
    analyst.key(Qt.Key.Key_R)
    analyst.wait(lambda: session.view.result)
    seen = session.view.result.conclusion
    assert "times more probable" in bench.evidence.headline.text()

    terms, played = bench.evidence.terms, []
    bench.signal.player.started.connect(lambda *times: played.append(times))
    bot.mouseClick(terms.viewport(), LEFT, pos=terms.visualItemRect(terms.topLevelItem(0)).center())
    row = session.view.result.systems["combined"].drivers[0].examples[0].row
    token = session.view.tokens.loc[row]
    assert (session.selected, table.currentIndex().row(), bench.signal.plot.selection_s) == (
        row,
        row,
        (token.start_s, token.end_s),
    )
    assert played[-1][0] < token.start_s < token.end_s < played[-1][1]
    analyst.will_answer("a click")
    analyst.key(Qt.Key.Key_D)
    analyst.wait(lambda: session.view.result.conclusion.corrected_log10_lr is not None)
    assert session.view.result.conclusion.unbounded_log10_lr == seen.unbounded_log10_lr

    analyst.key(Qt.Key.Key_6)
    bot.keyClicks(bench.report.editors["opinion"], "My opinion.")
    analyst.wait(bench.report.document.pageCount)
    analyst.press("Export the report…", tmp_path / "report")
    analyst.wait(lambda: bench.report.exported)
    analyst.will_answer("Test key", "secret", "secret")
    analyst.menu("Create a signing key", tmp_path / "key.p12")
    analyst.wait()
    analyst.will_answer(None, None, "secret")
    analyst.press("Sign…")
    analyst.wait()
    analyst.will_answer(tmp_path / "report", tmp_path / "key.pem")
    analyst.menu("Verify a report")
    analyst.wait(lambda: "Verification succeeded" in analyst.window.banner.message.text())
    page = (tmp_path / "report" / "report.html").read_text("utf-8")
    assert all(
        text in page for text in ("My opinion.", "creaky", "a click", "after results were seen", "&lt;b&gt;2027/1")
    )

    assert "DRAFT" not in bench.report.document.getAllText(0).text()

    analyst.key(Qt.Key.Key_S)
    status, said = command("analyse", recording, "--out", tmp_path / "case", "--no-report")
    assert status == 2 and "another command or window" in said
    assert command("analyse", tmp_path / "case", "--out", tmp_path / "cli", "--no-report")[0] == 0
    assert json.loads((tmp_path / "cli" / "result.json").read_text()) == session.view.result.model_dump(mode="json")

    bot.keyClicks(bench.report.editors["opinion"], " Second thoughts.")
    assert not any(each.isEnabled() for each in bench.report.afterwards), "an outdated export could be signed"
    analyst.wait(lambda: "DRAFT" in bench.report.document.getAllText(0).text())


def test_the_vowel_plot_and_the_signal_are_linked_and_export(analyst, recording, tmp_path):
    bench, session, bot = analyst.bench, analyst.session, analyst.bot
    analyst.open(recording)
    analyst.key(Qt.Key.Key_4)
    analyst.wait(lambda: bench.vowels.scatters)
    scatter, canvas = bench.vowels.scatters[0], bench.vowels.canvas
    point = max(scatter.points(), key=lambda each: each.pos().x())
    bot.wait(100)
    bot.mouseClick(canvas.viewport(), LEFT, pos=canvas.mapFromScene(scatter.mapToScene(point.pos())))
    assert session.selected == point.data()

    plot, token = bench.signal.plot, session.view.tokens.loc[point.data() + 1]
    middle = plot.tier_plot.vb.mapViewToScene(QPointF((token.start_s + token.end_s) / 2, 0.5))
    bot.mouseClick(plot.viewport(), LEFT, pos=plot.mapFromScene(middle))
    assert session.selected == point.data() + 1
    bot.keyClick(plot, Qt.Key.Key_N, CTRL)
    assert plot.window_s == pytest.approx((token.start_s, token.end_s))

    analyst.press("Compare a recording…", recording)
    for layout, style, name in (
        ("Side by side", "MVKD contours", "a.svg"),
        ("Overlaid", "Speakers' points", "a.pdf"),
        ("Densities of F1, F2 and duration", "Means", "a.png"),
    ):
        analyst.choose(bench.vowels.look, style)
        analyst.choose(bench.vowels.arrangement, layout)
        analyst.wait(lambda: len(bench.vowels.plot.recordings) == 2)
        analyst.press("Export…", tmp_path / name)
        analyst.wait()
    assert [(tmp_path / f"a.{each}").read_bytes()[1:4] for each in ("svg", "pdf", "png")] == [b"?xm", b"PDF", b"PNG"]

    analyst.will_answer(None, f"{token.end_s - 0.01:.3f}", "ends sooner")
    analyst.key(Qt.Key.Key_B)
    original = recording.with_suffix(".TextGrid")
    before = original.read_bytes()
    for path in (original, tmp_path / "corrected.TextGrid"):
        analyst.menu("Export the TextGrid", path)
        analyst.wait()
    assert original.read_bytes() == before
    assert read_textgrid(tmp_path / "corrected.TextGrid").tokens.end_s[token.name] == pytest.approx(token.end_s - 0.01)


def test_a_stereo_file_asks_for_a_channel_and_takes_a_typed_transcript(analyst, recording, tmp_path):
    samples = read_audio(recording).samples[:88_000]
    soundfile.write(tmp_path / "call.wav", np.column_stack([samples[::-1], samples]), 16000)
    analyst.open(tmp_path / "call.wav")
    analyst.wait(lambda: "Choose a channel above the waveform" in analyst.window.banner.message.text())
    analyst.choose(analyst.bench.signal.choices.channels, "Channel 2")
    analyst.wait(lambda: len(analyst.session.view.tokens))
    analyst.will_answer(recording.with_suffix(".txt").read_text().splitlines()[0])
    analyst.press("Transcript…")
    analyst.wait(lambda: "computer" in set(analyst.session.view.tokens.get("word", [])))


def test_a_reference_is_browsed_and_chosen(analyst, recording, small_reference):
    analyst.open(recording)
    analyst.press("References…")
    analyst.wait()
    analyst.press("Open…", small_reference)
    analyst.wait(lambda: analyst.window.references.l1s.rowCount() == 3)
    assert analyst.window.references.speakers.item(0, 0).text().startswith("east")
    analyst.press("Use for this case")
    analyst.wait(lambda: analyst.session.meta.name == "synthetic")
    assert analyst.log[-1].startswith("Changed the reference from archive.l1ref")
    analyst.menu("Undo")
    analyst.wait(lambda: analyst.session.meta.name != "synthetic")


def test_cancelling_stops_the_work_and_it_can_be_started_again(analyst, recording):
    analyst.open(recording, wait=False)
    with analyst.bot.waitSignal(analyst.window.worker.progressed, timeout=120_000):
        pass
    analyst.window.status.cancel.click()
    analyst.wait()
    assert analyst.session.view.tokens.empty and "F5" in analyst.message
    analyst.menu("Measure again")
    analyst.wait(lambda: len(analyst.session.view.tokens) and analyst.bench.signal.sound)

    before = analyst.session.file
    analyst.drop(recording.with_suffix(".txt"))
    analyst.window.worker.cancel()
    analyst.wait(lambda: "is not in the case" in analyst.message)
    assert analyst.session.file == before


def test_garbage_is_collected_only_in_the_windows_thread(analyst):
    threads = set()
    gc.callbacks.append(note := lambda *_: threads.add(threading.current_thread()))
    try:
        analyst.menu("References")
        analyst.wait(lambda: analyst.window.references.meta and threads)
    finally:
        gc.callbacks.remove(note)
    assert threads == {threading.main_thread()}


def test_every_control_has_a_name_and_the_window_fits_a_small_screen(analyst):
    for kind in (QLineEdit, QComboBox, QAbstractItemView):
        unnamed = [
            w
            for w in analyst.window.findChildren(kind)
            if not w.accessibleName() and not w.inherits("QHeaderView") and w.window() is analyst.window
        ]
        assert not [w for w in unnamed if not w.parent().inherits("QComboBoxPrivateContainer")]
    hint = analyst.window.minimumSizeHint()
    assert hint.width() <= 1366 and hint.height() <= 700


EDIT_FOR_EVER = """
import itertools, sys
from pathlib import Path
from unittest.mock import Mock
from PySide6.QtCore import QCoreApplication
from forensic_l1.gui.session import Session
application, session = QCoreApplication(), Session(Mock())
session.open(Path(sys.argv[1]))
for number in itertools.count():
    session.edit_details("opinion", opinion=f"{number} " * 20_000)
    session.save()
    print(number, flush=True)
"""


def test_a_kill_in_the_middle_of_saving_loses_nothing_that_was_saved(analyst, outputs):
    with subprocess.Popen([sys.executable, "-c", EDIT_FOR_EVER, outputs], stdout=subprocess.PIPE) as editor:
        saved = [editor.stdout.readline()]
        time.sleep(0.053)
        editor.kill()
        saved += editor.stdout.readlines()
    assert int(open_case(outputs).file.details.opinion.split()[0]) >= int(saved[-1])
    analyst.window.open_path(outputs)
    assert "has been recovered" in analyst.window.banner.message.text()


BUSY_WORKER = """
import os, sys, time
from PySide6.QtCore import QCoreApplication
from forensic_l1.gui.worker.client import Worker

def work_in_silence(progress):
    print(os.getpid(), flush=True)
    time.sleep(600)

if __name__ == "__main__":
    application, worker = QCoreApplication(), Worker()
    worker.ask(work_in_silence)
    application.exec()
"""


def test_the_worker_dies_with_a_window_that_is_killed(tmp_path):
    (tmp_path / "busy.py").write_text(BUSY_WORKER)
    with subprocess.Popen([sys.executable, tmp_path / "busy.py"], stdout=subprocess.PIPE) as window:
        worker = int(window.stdout.readline())
        window.kill()
        try:
            # The worker shares this pipe, which therefore ends only when it does.
            window.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            os.kill(worker, signal.SIGTERM)
            raise


def test_the_window_leaves_the_analysis_to_its_worker():
    code = "import sys, forensic_l1.gui.window; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    heavy = {"forensic_l1.analysis", "forensic_l1.workflows", "onnxruntime", "ctranslate2", "matplotlib", "typst"}
    assert "forensic_l1.gui.worker.tasks" in loaded and not loaded & heavy
