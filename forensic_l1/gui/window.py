"""The main window: opening and closing cases, and switching between its screens."""

import gc
from importlib.metadata import version
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from forensic_l1.case.layout import CASE_FILE, is_signed
from forensic_l1.errors import InputError, message_of
from forensic_l1.gui import dialogs
from forensic_l1.gui.banner import Banner, Status
from forensic_l1.gui.menus import add_menus
from forensic_l1.gui.pages.references import ReferencesPage
from forensic_l1.gui.pages.welcome import Welcome
from forensic_l1.gui.session import Session
from forensic_l1.gui.theme import apply_theme
from forensic_l1.gui.tools import Tools
from forensic_l1.gui.workbench import Workbench
from forensic_l1.gui.worker.client import Worker
from forensic_l1.gui.worker.tasks import admitting, exports
from forensic_l1.inputs import transcripts
from forensic_l1.inputs.files import companion, companion_transcript
from forensic_l1.storage import config_folder, resource

TITLE = "Forensic L1"
_MOST_RECENT = 8
_SIZE = QSize(1440, 900)


def _is_text(path: Path) -> bool:
    return path.suffix.lower() in transcripts.SUFFIXES


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.settings = QSettings(str(config_folder() / "window.ini"), QSettings.Format.IniFormat)
        theme = apply_theme(str(self.settings.value("theme", "System")))
        # Python would otherwise collect in whichever thread is allocating, and Qt objects must die in their own.
        self._collector = GarbageCollector()
        self.worker = Worker()
        self.session = Session(self.worker)
        self.tools = Tools(self, self.session, self.settings)
        self.welcome = Welcome(new=self.new_case, browse=self.browse, demo=self.open_demo, reopen=self.open_path)
        self.bench, self.references = Workbench(self.session, self.tools, theme), ReferencesPage(self.session)
        self.banner, self.status, self.screens = Banner(self), Status(self.worker), QStackedWidget()
        for screen in (self.welcome, self.bench, self.references):
            self.screens.addWidget(screen)
        self.setCentralWidget(self.screens)
        self.setStatusBar(self.status)
        self.case_actions = add_menus(self)
        self.setWindowIcon(QIcon(str(resource("icon.svg"))))
        self.setAcceptDrops(True)
        room = self.screen().availableSize()
        self.resize(_SIZE.boundedTo(room * 0.9))
        if self.size() != _SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.worker.failed.connect(self.banner.warn)
        self.session.problem.connect(self.banner.warn)
        self.session.notice.connect(self.banner.tell)
        self.session.outdated.connect(self.banner.hide)
        self.bench.case.question.references_wanted.connect(self.show_references)
        self.bench.signal.player.silent.connect(
            lambda: self.status.showMessage("There is no audio device, so nothing can be played.", 4000)
        )
        self.references.closed.connect(self._show_home)
        self._show_home()

    def recent(self) -> list[str]:
        return [
            each
            for each in str(self.settings.value("recent", "")).split("\n")
            if each and (Path(each) / CASE_FILE).exists()
        ]

    def _show_home(self) -> None:
        folder = self.session.folder
        self.welcome.list_recent(self.recent())
        self.screens.setCurrentWidget(self.bench if folder else self.welcome)
        self.setWindowTitle(f"{folder.name} - {TITLE}" if folder else TITLE)
        for action in self.case_actions:
            action.setEnabled(folder is not None)

    def show_references(self) -> None:
        self.screens.setCurrentWidget(self.references)
        chosen = self.session.file.reference if self.session.folder else None
        self.references.browse(self.session.case.path(chosen) if chosen and not chosen.bundled else None)

    def set_theme(self, name: str) -> None:
        self.settings.setValue("theme", name)
        self.bench.set_theme(apply_theme(name))

    def new_case(self) -> None:
        if path := dialogs.pick_file(self, "Choose the questioned recording", dialogs.RECORDINGS):
            self.open_path(path)

    def browse(self) -> None:
        if path := dialogs.pick_file(self, "Open a case or a disclosure archive", f"Cases ({CASE_FILE} *.zip)"):
            self.open_path(path)

    def open_demo(self) -> None:
        self._create(None, dialogs.unused(config_folder() / "demos" / "Demonstration"))

    def open_path(self, path: Path, text: Path | None = None) -> None:
        """Open a case, add a text to it, or start one from a recording, a disclosure archive or a signed report."""
        path = path.resolve().parent if path.name == CASE_FILE else path.resolve()
        if path.is_dir() and not is_signed(path):
            self._open(path)
        elif _is_text(path) and self.session.folder:
            self.session.add_text(path)
        elif _is_text(path):
            self.banner.warn(f"{path.name} is a text. Start with its recording, or drop the two together.")
        else:
            title = (
                "A signed report is never changed. Name a folder for a copy"
                if path.is_dir()
                else "Name a folder for the new case"
            )
            if path.is_file() and path.suffix.lower() != ".zip":
                text = text or companion(path, ".TextGrid") or companion_transcript(path)
            if folder := dialogs.pick_new(self, title, path.with_name(f"{path.stem.replace('.', ' ')} case")):
                self._create(path, folder, text)

    def _create(self, source: Path | None, folder: Path, text: Path | None = None) -> None:
        self.worker.progressed.emit("Starting the case", 0)
        self.worker.forget_views()
        self.worker.ask(admitting.create_case, source, folder).then(lambda _: self._open(folder, text), self._refused)

    def _refused(self, message: str) -> None:
        if self.session.folder:
            self.session.reload()
        self.banner.warn(message)

    def _open(self, folder: Path, text: Path | None = None) -> None:
        if not self._may_leave():
            return
        try:
            self.session.open(folder, text)
        except (InputError, OSError) as error:
            return self._refused(message_of(error))
        self.settings.setValue("recent", "\n".join(list(dict.fromkeys([str(folder), *self.recent()]))[:_MOST_RECENT]))
        self.settings.sync()
        self._show_home()

    def save(self) -> None:
        self.bench.voices.list.finish_editing()
        if self.session.save():
            self.status.showMessage("Saved. Every change is also saved as you make it.", 4000)

    def export_tokens(self) -> None:
        session = self.session
        if path := self._name_export("Export the corrected tokens", ".csv"):
            with_result = session.view.result is not None
            request = self.worker.ask(
                exports.export_tokens, session.case, path, force=path.exists(), with_result=with_result
            )
            request.then(self.banner.tell)

    def export_tiers(self, suffix: str) -> None:
        session = self.session
        if path := self._name_export("Export the turns and words", suffix):
            request = self.worker.ask(exports.export_tiers, session.case, session.number, path, force=path.exists())
            request.then(self.banner.tell)

    def _name_export(self, title: str, suffix: str) -> Path | None:
        stem = Path(self.session.recording.audio.stored_name).stem.partition("-")[2]
        suggestion = self.session.store.path / f"{stem} corrected{suffix}"
        return dialogs.pick_new(self, title, suggestion, f"{suffix[1:]} (*{suffix})")

    def _may_leave(self) -> bool:
        self.bench.voices.list.finish_editing()
        warning = "The last changes could not be saved. Free some disk space and save again, or discard them."
        return self.session.save() or dialogs.ask(self, "Unsaved changes", warning, accept="Discard") is not None

    def close_case(self) -> None:
        if self._may_leave():
            self.session.close()
            self.banner.hide()
            self._show_home()

    def about(self) -> None:
        self.banner.tell(
            f"{TITLE} {version('forensic-l1')}, free software under the GPL, version 3 or later. Work through the "
            "steps from left to right. In the signal, drag to select; Tab plays; Ctrl+I, O, N and A zoom; "
            "Alt+arrows step through the tokens."
        )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """A text that is dropped together with a recording is taken for that recording's."""
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        first = min(paths, key=_is_text)
        text = next((each for each in paths if _is_text(each) and each != first), None)
        QTimer.singleShot(0, lambda: self.open_path(first, text))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.banner.place()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._may_leave():
            self.session.close()
            self.worker.stop()
            self._collector.timer.stop()
            gc.enable()
        else:
            event.ignore()
