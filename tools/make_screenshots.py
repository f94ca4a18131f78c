"""Work through the demo in a real window, and save the pictures that the docs show.

Usage: xvfb-run -s "-screen 0 1366x768x24" python tools/make_screenshots.py [FOLDER]
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path


def main() -> None:
    from PySide6.QtWidgets import QApplication

    from forensic_l1.gui.window import Window

    out = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "docs" / "images"
    out.mkdir(parents=True, exist_ok=True)
    application, window = QApplication([]), Window()
    window.showNormal()
    window.resize(1366, 730)
    bench, session = window.bench, window.session

    def shoot(name: str, ready: Callable[[], object] = lambda: True) -> None:
        quiet_since = started = time.monotonic()
        while time.monotonic() - quiet_since < 0.6:
            application.processEvents()
            time.sleep(0.01)
            if window.worker.busy or not ready():
                quiet_since = time.monotonic()
            if time.monotonic() - started > 600:
                raise TimeoutError(f"{name}: {window.banner.message.text()}")
        window.status.clearMessage()
        window.grab().save(str(out / f"{name}.png"))

    try:
        window.open_demo()
        shoot("case", lambda: len(session.view.tokens))
        bench.steps.setCurrentWidget(bench.voices)
        first = next(place for place, turn in enumerate(bench.turns.turns) if turn.text)
        bench.voices.list.setCurrentIndex(bench.voices.list.model().index(first))
        shoot("interview")
        bench.turns.select(None)
        bench.steps.setCurrentWidget(bench.review)
        tokens = session.view.tokens
        session.correct(int(tokens.index[tokens.doubt != ""][0]), {}, "the formants are unclear")
        fleece = tokens.query("phone == 'IY' and stress == 1 and excluded == '' and doubt == ''")
        longest = int(fleece.duration_ms.idxmax())
        session.select(longest)
        shoot("review")
        bench.steps.setCurrentWidget(bench.vowels)
        session.select(longest)
        shoot("vowels", lambda: bench.vowels.plot)
        bench.show_results()
        shoot("evidence", lambda: session.view.result)
        bench.evidence.system.setCurrentIndex(bench.evidence.system.findData("cues"))
        window.set_theme("Dark")
        bench.evidence.terms.setCurrentItem(bench.evidence.terms.topLevelItem(0))
        shoot("evidence-dark")
        window.set_theme("Light")
        bench.steps.setCurrentWidget(bench.report)
        shoot("report", bench.report.document.pageCount)
    finally:
        window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as settings:
        os.environ["FORENSIC_L1_CONFIG"] = settings
        main()
