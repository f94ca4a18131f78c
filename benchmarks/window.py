"""Time the window on one recording. speed.py runs this with the recording and the time of launch."""

import gc
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path


def main(recording: Path, launched: float, scratch: Path) -> None:
    from PySide6.QtWidgets import QApplication

    from forensic_l1.gui import dialogs
    from forensic_l1.gui.window import Window

    application, window = QApplication([]), Window()
    window.show()
    application.processEvents()
    print(f"the window appears={time.time() - launched:.2f} s")
    gc.freeze()
    session, bench, stalls = window.session, window.bench, {}

    def step(name: str, action: Callable[[], object]) -> float:
        """Do something, run the event loop until the work is done, and note its longest turn."""
        start = last = time.perf_counter()
        action()
        for _ in range(2):
            while True:
                application.processEvents()
                stalls[name], last = max(stalls.get(name, 0), time.perf_counter() - last), time.perf_counter()
                if not window.worker.busy:
                    break
                time.sleep(0.002)
        return time.perf_counter() - start

    dialogs.pick_new = lambda *_: scratch / "case"
    try:
        print(f"open and measure={step('measuring', lambda: window.open_path(recording)):.1f} s")
        step("propositions", lambda: session.set_question(h1="english", h2="french"))
        step("vowels", lambda: bench.steps.setCurrentWidget(bench.vowels))
        step("review", lambda: bench.steps.setCurrentWidget(bench.review))
        print(f"first result={step('result', bench.show_results):.2f} s")
        rows = session.view.tokens.query("stress == 1 and excluded == ''").index[:5]
        times = [
            step("correcting", lambda row=row: session.correct(int(row), {"ceiling_hz": 5100}, "benchmark"))
            for row in rows
        ]
        print(f"a correction updates the result={statistics.median(times):.2f} s")
        plot = bench.signal.plot
        for length_s in (2, 30, plot.duration_s / 2):
            for turn in range(20):
                start_s = (plot.duration_s - length_s) * turn / 20
                step(
                    "scrolling",
                    lambda start_s=start_s, length_s=length_s: plot.show_window(start_s, start_s + length_s),
                )
        worst = max(stalls, key=stalls.__getitem__)
        print(f"longest stall={1000 * stalls[worst]:.0f} ms ({worst}); {1000 * stalls['scrolling']:.0f} ms scrolling")
        print(stalls, file=sys.stderr)
    finally:
        window.close()


if __name__ == "__main__":
    if sys.platform == "linux" and "DISPLAY" not in os.environ:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FORENSIC_L1_CONFIG"] = folder
        main(Path(sys.argv[1]), float(sys.argv[2]), Path(folder))
