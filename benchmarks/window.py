"""Time the window, from a dropped recording to a signed report, and count the analyst's actions.

With no recording, it uses 40 minutes of repeated synthetic speech in 400 stretches of two speakers, which pauses cut
into more turns, and edits those. speed.py gives a recording and the time of launch.
"""

import argparse
import gc
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

TURNS, TURN_S = 400, 6
WITHOUT_THE_ENCODER = ("vowels", "cues", "accdist", "gmm")


def write_long_interview(folder: Path) -> Path:
    import numpy as np
    import pandas as pd
    import soundfile

    from forensic_l1.inputs.audio import RATE_HZ, read_audio
    from forensic_l1.inputs.exports import textgrid_bytes
    from forensic_l1.inputs.textgrids import read_textgrid
    from forensic_l1.storage import resource

    samples = read_audio(resource("demo", "synthetic.ogg")).samples
    tokens = read_textgrid(resource("demo", "synthetic.TextGrid")).tokens
    words = tokens.groupby("word_index").agg(start_s=("start_s", "min"), end_s=("end_s", "max"))
    long, said = np.zeros(TURNS * TURN_S * RATE_HZ, np.float32), {"Officer": [], "Suspect": []}
    for turn in range(TURNS):
        first_s = words.start_s.iloc[7 * turn % (len(words) - 25)]
        inside = words[(words.start_s >= first_s) & (words.end_s <= first_s + TURN_S - 0.7)]
        piece = samples[round(first_s * RATE_HZ) : round(inside.end_s.max() * RATE_HZ)]
        long[turn * TURN_S * RATE_HZ :][: len(piece)] = piece
        own = tokens[tokens.word_index.isin(inside.index)].copy()
        own[["start_s", "end_s"]] += turn * TURN_S - first_s
        said["Suspect" if turn % 2 else "Officer"].append(own.assign(word_index=own.word_index + turn * len(words)))
    soundfile.write(folder / "long.wav", long + np.random.default_rng(0).normal(0, 1e-4, len(long)), RATE_HZ)
    tiers = {voice: pd.concat(parts) for voice, parts in said.items()}
    (folder / "long.TextGrid").write_bytes(textgrid_bytes([], tiers, duration_s=TURNS * TURN_S))
    return folder / "long.wav"


class Driver:
    def __init__(self) -> None:
        from PySide6.QtWidgets import QApplication

        from forensic_l1.gui.window import Window

        self.application, self.window = QApplication([]), Window()
        self.window.show()
        self.application.processEvents()
        self.session, self.bench = self.window.session, self.window.bench
        self.actions = 0
        self.stalls_s: dict[str, float] = {}
        """The window's own processor time, which other programs' load does not lengthen."""

    def step(self, name: str, action: Callable[[], object], actions: int = 0, *, wait: bool = True) -> float:
        """Do something, run the event loop until the work is done, and note its longest turn."""
        self.actions += actions
        start, last = time.perf_counter(), time.process_time()
        action()
        for _ in range(2):
            while True:
                self.application.processEvents()
                self.stalls_s[name] = max(self.stalls_s.get(name, 0), time.process_time() - last)
                last = time.process_time()
                if not (wait and self.window.worker.busy):
                    break
                time.sleep(0.005)
        return time.perf_counter() - start

    def go_to(self, page: object, actions: int = 0) -> None:
        self.step(type(page).__name__, partial(self.bench.steps.setCurrentWidget, page), actions)


def to_a_signed_report(driver: Driver, recording: Path, scratch: Path, systems: tuple[str, ...]) -> None:
    """An action is a drop, a click, a shortcut, or a field filled in."""
    from forensic_l1.gui import dialogs
    from forensic_l1.signing.keys import create_key

    session, bench, step = driver.session, driver.bench, driver.step
    create_key(scratch / "key.p12", name="Benchmark", passphrase="benchmark")
    folders = iter((scratch / "case", scratch / "report"))
    dialogs.pick_new = lambda *_: next(folders)
    dialogs.ask = lambda *_, **__: [str(scratch / "report"), str(scratch / "key.p12"), "benchmark", ""]
    # The drop, and Save for the case's folder.
    opening_s = step("opening", partial(driver.window.open_path, recording), 2)
    if systems:
        step("systems", partial(session.set_question, systems=systems))
    step("details", partial(session.edit_details, "details", reference="1", analyst="Benchmark"), 2)
    step("propositions", partial(session.set_question, h1="english", h2="french"), 2)
    if bench.turns.undecided:
        driver.go_to(bench.voices, 1)
        voices = bench.voices.voices
        for item in map(voices.item, range(voices.count())):
            step("a sample", partial(voices.itemClicked.emit, item), 1)
        speech_s = bench.turns.speech_s
        opening_s += step("measuring", partial(bench.turns.choose, max(speech_s, key=speech_s.__getitem__)), 1)
    if bench.turns.undecided:
        opening_s += step("measuring", bench.voices.one_voice.click, 1)
    print(f"open and measure={opening_s:.1f} s")
    print(f"first result={step('result', bench.show_results, 1):.2f} s")
    driver.go_to(bench.report, 1)
    step("opinion", partial(session.edit_details, "opinion", opinion="None."), 1)
    step("export", bench.report.export_report, 2)
    # Sign, the key file, the passphrase and OK.
    step("signing", bench.report.afterwards[0].click, 4)
    if not (scratch / "report" / "manifest.json.p7s").exists():
        raise SystemExit(f"No signed report: {driver.window.banner.message.text()}")
    print(f"actions to a signed report={driver.actions}")


def look_and_correct(driver: Driver) -> None:
    session, bench, plot = driver.session, driver.bench, driver.bench.signal.plot
    for page in (bench.vowels, bench.review, bench.evidence):
        driver.go_to(page)
    rows = session.view.tokens.query("stress == 1 and excluded == ''").index[:5]
    corrections = (partial(session.correct, int(row), {"ceiling_hz": 5100}, "benchmark") for row in rows)
    if times_s := [driver.step("correcting", each) for each in corrections]:
        print(f"a correction updates the result={statistics.median(times_s):.2f} s")
    for length_s in (2, 30, plot.duration_s / 2):
        for turn in range(20):
            start_s = (plot.duration_s - length_s) * turn / 20
            driver.step("scrolling", partial(plot.show_window, start_s, start_s + length_s))


def edit_turns(driver: Driver) -> None:
    page, state, plot = driver.bench.voices, driver.bench.turns, driver.bench.signal.plot
    driver.go_to(page)
    step = partial(driver.step, wait=False)
    for place in range(1, len(state.turns), 80):
        step("selecting a turn", partial(page.list.setCurrentIndex, page.list.model().index(place)))
        step("retyping", partial(page.list.retyped.emit, state.turn, f"{state.turn.text} um"))
        middle_s = (state.turn.start_s + state.turn.end_s) / 2
        plot.select(middle_s, middle_s)
        step("splitting", page.of_a_turn[0].click)
        step("undoing", driver.session.undo.undo)
    driver.step("aligning again", lambda: None)
    print(f"turns={len(state.turns)}")


def main(recording: Path | None, launched: float | None, scratch: Path) -> None:
    source = recording or write_long_interview(scratch)
    driver = Driver()
    if launched:
        print(f"the window appears={time.time() - launched:.2f} s")
    gc.freeze()
    try:
        to_a_signed_report(driver, source, scratch, () if recording else WITHOUT_THE_ENCODER)
        look_and_correct(driver)
        if recording is None:
            edit_turns(driver)
        stalls_ms = {name: round(1000 * seconds) for name, seconds in driver.stalls_s.items()}
        worst = max(stalls_ms, key=stalls_ms.__getitem__)
        print(f"longest stall={stalls_ms[worst]} ms ({worst}); {stalls_ms['scrolling']} ms scrolling")
        print(stalls_ms, file=sys.stderr)
    finally:
        driver.window.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path, nargs="?")
    parser.add_argument("launched", type=float, nargs="?")
    arguments = parser.parse_args()
    if sys.platform == "linux" and "DISPLAY" not in os.environ:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FORENSIC_L1_CONFIG"] = folder
        main(arguments.recording, arguments.launched, Path(folder))
