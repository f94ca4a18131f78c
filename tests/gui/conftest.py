import pytest
from conftest import NO_ENCODER
from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialogButtonBox, QLabel

from forensic_l1.case.folder import new_case, save_case
from forensic_l1.gui import dialogs
from forensic_l1.gui.window import Window

LEFT, CTRL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


class Analyst:
    """Drives the window with clicks and keys. Only the system's file pickers are replaced."""

    def __init__(self, qtbot, monkeypatch):
        self.bot, self.files, self.window = qtbot, [], Window()
        self.bench, self.session = self.window.bench, self.window.session
        for picker in ("pick_file", "pick_folder", "pick_new"):
            monkeypatch.setattr(dialogs, picker, lambda *_: self.files.pop(0))
        self.answers, self.forms, self._watcher = [], [], QTimer(interval=20)
        self._watcher.timeout.connect(self._answer)
        self._watcher.start()
        self.window.resize(1366, 700)
        with qtbot.waitActive(self.window):
            self.window.show()

    def wait(self, condition=lambda: True):
        """Wait for the worker. Once it has nothing left to do, the condition must soon hold."""
        for _ in range(50):
            self.bot.waitUntil(lambda: not self.window.worker.busy, timeout=600_000)
            if condition():
                return
            self.bot.wait(100)
        raise AssertionError(f"The condition never held. The window says: {self.message}")

    def press(self, text, *files):
        self.files += files
        self.bot.mouseClick(
            next(b for b in self.window.findChildren(QAbstractButton) if b.text() == text and b.isVisible()), LEFT
        )

    def menu(self, text, *files):
        self.files += files
        menus = [each.menu() for each in self.window.menuBar().actions()]
        next(a for menu in menus for a in menu.actions() if text in a.text().replace("&", "")).trigger()

    def key(self, key):
        with self.bot.waitActive(self.window):
            self.window.activateWindow()
        self.bot.keyClick(self.window, key, CTRL)

    def tick(self, listing, text):
        item = listing.findItems(text, Qt.MatchFlag.MatchStartsWith)[0]
        listing.scrollToItem(item)
        self.bot.mouseClick(listing.viewport(), LEFT, pos=listing.visualItemRect(item).center())

    def choose(self, combo, text):
        for _ in range(abs(steps := combo.findText(text) - combo.currentIndex())):
            self.bot.keyClick(combo, Qt.Key.Key_Down if steps > 0 else Qt.Key.Key_Up)

    def will_answer(self, *texts):
        """Fill in the next form, whenever it opens. `None` leaves a field as it is."""
        self.answers.append(texts)

    def _answer(self):
        form = QApplication.activeModalWidget()
        if form is None:
            return
        self.forms.append((form.findChild(QLabel).text(), form.answers()))
        if self.answers:
            for editor, text in zip(form.editors, self.answers.pop(0)):
                if text is not None:
                    editor.selectAll()
                    self.bot.keyClicks(editor, str(text))
            self.bot.mouseClick(form.buttons.button(QDialogButtonBox.StandardButton.Ok), LEFT)
        # A form that nobody expected is cancelled, so that the test fails and does not hang.
        form.done(form.result())

    def drop(self, *paths):
        dropped = QMimeData()
        dropped.setUrls([QUrl.fromLocalFile(str(each)) for each in paths])
        self.window.dropEvent(
            QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, dropped, LEFT, Qt.KeyboardModifier.NoModifier)
        )
        QApplication.processEvents()

    def start(self, recording):
        self.press("New case from a recording…", recording, recording.parent / "case")
        self.wait(lambda: len(self.session.view.tokens))

    def open(self, recording, question=None, *, wait=True, **choices):
        """Open a case that needs neither the encoder nor the transcriber."""
        case = new_case([recording], **{"automatic_words": False} | choices)
        question = {"h1": "english", "h2": "spanish", "systems": tuple(NO_ENCODER.split(","))} | (question or {})
        save_case(case.changed(**question), recording.parent / "case")
        self.window.open_path(recording.parent / "case")
        if wait:
            self.wait()

    def propose(self):
        self.tick(self.bench.case.question.h1, "English")
        self.tick(self.bench.case.question.h2, "Spanish")
        self.wait(lambda: "largest LR" in self.bench.case.question.bounds.text())

    @property
    def message(self):
        return self.window.banner.message.text() if self.window.banner.isVisible() else ""

    @property
    def log(self):
        return [each.text for each in self.session.file.log]

    def close(self):
        self._watcher.stop()
        self.window.close()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def analyst(qtbot, monkeypatch):
    analyst = Analyst(qtbot, monkeypatch)
    yield analyst
    analyst.close()
