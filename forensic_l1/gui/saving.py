"""An open case's folder: held against other windows and commands, and written after every change."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from forensic_l1.case.file import CaseFile, Evidence, case_bytes
from forensic_l1.case.folder import open_case
from forensic_l1.case.layout import CASE_FILE, EVIDENCE, case_lock
from forensic_l1.errors import message_of
from forensic_l1.storage import write_atomically
from forensic_l1.storage.housekeeping import housekeeping

_TYPING_PAUSE_MS = 400
_DRAFTS = "drafts"
_REPLACED = "replaced"


class OpenFolder(QObject):
    problem = Signal(str)

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.interrupted = housekeeping(path, "lock").exists()
        with ExitStack() as held:
            held.enter_context(case_lock(path))
            # Read under the lock, or a command that was just finishing would be overwritten.
            self.file = open_case(path).file
            self._held = held.pop_all()
        self._ever_listed = set(self.file.evidence())
        self._writer = ThreadPoolExecutor(1)
        self._written: Future[bool] | None = None
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._write)

    def store(self, file: CaseFile, *, typing: bool = False) -> None:
        self.file = file
        self._ever_listed.update(file.evidence())
        if typing:
            self._pause.start()
        else:
            self._write()

    def save(self) -> bool:
        """Wait until the case is on disk, and say whether it is."""
        if self._pause.isActive() or (self._written is not None and not self._written.result()):
            self._write()
        return self._written is None or self._written.result()

    def close(self) -> None:
        if self.save():
            self._set_aside_unlisted_evidence()
        self._writer.shutdown()
        self._held.close()

    def draft(self, audio: Evidence) -> str | None:
        """A recording's typed transcript that the case has not accepted."""
        path = self._draft_path(audio)
        return path.read_text("utf-8") if path.is_file() else None

    def keep_draft(self, audio: Evidence, text: str) -> None:
        write_atomically(self._draft_path(audio), text)

    def drop_draft(self, audio: Evidence) -> None:
        self._draft_path(audio).unlink(missing_ok=True)
        with suppress(OSError):
            (self.path / _DRAFTS).rmdir()

    def _draft_path(self, audio: Evidence) -> Path:
        return self.path / _DRAFTS / f"{audio.stored_name}.txt"

    def _write(self) -> None:
        self._pause.stop()
        self._written = self._writer.submit(self._write_now, self.file)

    def _write_now(self, file: CaseFile) -> bool:
        try:
            write_atomically(self.path / CASE_FILE, case_bytes(file))
        except OSError as error:
            self.problem.emit(f"The case could not be saved. {message_of(error)}")
            return False
        return True

    def _set_aside_unlisted_evidence(self) -> None:
        """Undoing needed these files where they were. They may be the only copies, so they are never deleted."""
        listed = {each.stored_name for each in self.file.evidence()}
        for name in {each.stored_name for each in self._ever_listed} - listed:
            with suppress(OSError):
                (self.path / _REPLACED).mkdir(exist_ok=True)
                (self.path / EVIDENCE / name).replace(self.path / _REPLACED / name)
