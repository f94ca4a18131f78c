"""The open case: its state, its undo history, and saving it after every change."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd
from PySide6.QtCore import QLockFile, QObject, QTimer, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from forensic_l1.case import corrections, log
from forensic_l1.case.file import CaseFile, Correction, Recording, case_bytes
from forensic_l1.case.folder import Case
from forensic_l1.case.layout import CASE_FILE
from forensic_l1.errors import InputError, message_of
from forensic_l1.gui.messages import View
from forensic_l1.gui.worker import Worker
from forensic_l1.reference.store import Meta
from forensic_l1.storage import write_atomically

_TYPING_PAUSE_MS = 400


class Session(QObject):
    opened = Signal()
    changed = Signal()
    """The case file changed."""
    material_changed = Signal()
    reference_loaded = Signal()
    viewed = Signal()
    """New tokens or results arrived."""
    token_selected = Signal(int)
    problem = Signal(str)
    notice = Signal(str)

    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self.worker = worker
        self.undo = QUndoStack(self)
        self.folder: Path | None = None
        self.meta: Meta | None = None
        self.view = View()
        self.selected: int | None = None
        self.showing_results = False
        self._case: Case | None = None
        self._lock: QLockFile | None = None
        self._writer = ThreadPoolExecutor(1)
        self._written: Future[bool] | None = None
        self._autosave = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._autosave.timeout.connect(self._write)

    @property
    def case(self) -> Case:
        assert self._case is not None
        return self._case

    @property
    def file(self) -> CaseFile:
        return self.case.file

    def open(self, case: Case, folder: Path) -> None:
        if folder == self.folder:
            return
        lock_path = folder / ".lock"
        interrupted, lock = lock_path.exists(), QLockFile(str(lock_path))
        lock.setStaleLockTime(0)
        if not lock.tryLock(0):
            busy = lock.error() == QLockFile.LockError.LockFailedError
            raise InputError(
                f"{folder}: "
                + ("the case is open in another window." if busy else "the folder cannot be written to. Copy it first.")
            )
        self.close()
        self._case, self.folder, self._lock, self.meta = case, folder, lock, None
        self.view, self.selected, self.showing_results = View(), None, case.file.results_seen
        self.opened.emit()
        self.reload()
        if interrupted:
            self.notice.emit("This case was not closed properly. It has been recovered as of its last change.")

    def close(self) -> None:
        if self._lock is not None:
            self.save()
            self._lock.unlock()
        self.worker.forget_views()
        self.undo.clear()
        self._lock, self.folder = None, None

    def save(self) -> bool:
        """Wait until the case is on disk, and say whether it is."""
        if self._autosave.isActive() or (self._written is not None and not self._written.result()):
            self._write()
        return self._written is None or self._written.result()

    def _write(self) -> None:
        self._autosave.stop()
        if self.folder is not None:
            self._written = self._writer.submit(self._store, self.folder / CASE_FILE, self.file)

    def _store(self, path: Path, file: CaseFile) -> bool:
        try:
            write_atomically(path, case_bytes(file))
        except OSError as error:
            self.problem.emit(f"The case could not be saved. {message_of(error)}")
            return False
        return True

    def _set(self, file: CaseFile, *, typing: bool = False) -> None:
        self._case = Case(file.model_copy(update={"edited": True}), self.case.paths, self.case.cache)
        if typing:
            self._autosave.start()
        else:
            self._write()
        self.changed.emit()

    def edit_details(self, **details: str) -> None:
        self._set(log.with_details(self.file, details), typing=True)

    def set_question(self, **changes: Any) -> None:
        """Change the propositions or the systems. The results are hidden until they are asked for again."""
        if any(getattr(self.file, name) != value for name, value in changes.items()):
            self._set(log.with_question(self.file, changes))
            self.showing_results = False
            self.view = View(self.view.tokens.filter(regex="^(?!log10_lr)"), self.view.summary)
            self.viewed.emit()

    def edit_recording(self, number: int, **changes: Any) -> None:
        recordings = list(self.file.recordings)
        recordings[number] = Recording.model_validate(recordings[number].model_dump() | changes)
        self._adopt(self.case.changed(recordings=tuple(recordings)))

    def add_file(self, role: str, path: Path | None, number: int = 0) -> None:
        self.worker.ask("add_file", self.case, self.folder, role, number, path, done=self._adopt)

    def remove_recording(self, number: int) -> None:
        self._adopt(self.case.changed(recordings=self.file.recordings[:number] + self.file.recordings[number + 1 :]))

    def _adopt(self, case: Case) -> None:
        """Signal new evidence or choices. Corrections to tokens that no longer exist move to the log."""
        file = log.with_material(self.file, case.file.recordings, case.file.reference)
        if file == self.file:
            return
        self._case = Case(file, case.paths, case.cache)
        self._set(file)
        self.undo.clear()
        self.view, self.selected, self.showing_results = View(), None, False
        self.viewed.emit()
        self.reload()

    def reload(self) -> None:
        self.worker.ask("describe_reference", self.case, done=self._reference_described)
        self.material_changed.emit()
        self.refresh()

    def _reference_described(self, meta: Meta) -> None:
        self.meta = meta
        self.reference_loaded.emit()

    def refresh(self) -> None:
        self.worker.ask("view_case", self.case, self.showing_results, done=self._show, failed=self._withdraw)

    def show_results(self) -> None:
        self.showing_results = True
        self.refresh()

    def _withdraw(self, message: str) -> None:
        """A result that can no longer be computed must not stay on the screen."""
        self.view = View(self.view.tokens.filter(regex="^(?!log10_lr)"), message)
        self.showing_results = False
        self.viewed.emit()
        self.problem.emit(message)

    def _show(self, view: View) -> None:
        if view.result is not None and not self.showing_results:
            return
        if view.result is not None and (file := log.record_run(self.file, view.result)) is not self.file:
            self._set(file)
        self.view = view
        self.viewed.emit()

    def select(self, row: int) -> None:
        if 0 <= row < len(self.view.tokens):
            self.selected = row
            self.token_selected.emit(row)

    def tokens_of(self, recording: int) -> pd.DataFrame:
        tokens = self.view.tokens
        return tokens[tokens.recording_index == recording] if len(tokens) else tokens

    def correct(self, row: int, values: dict[str, float], reason: str) -> None:
        """Exclude a token, or change these values of it."""
        recording = int(self.view.tokens.recording_index[row])
        tokens = self.tokens_of(recording)
        try:
            self.undo.push(
                _Correct(
                    self,
                    corrections.propose(
                        tokens, self.file.recordings[recording].audio, row - tokens.index[0], values, reason
                    ),
                )
            )
        except InputError as error:
            self.problem.emit(str(error))
            self.viewed.emit()

    def withdraw(self, correction: Correction) -> None:
        self.undo.push(_Correct(self, correction, withdrawing=True))

    def apply(self, correction: Correction, *, adding: bool) -> None:
        self._set((corrections.add_correction if adding else corrections.withdraw_correction)(self.file, correction))
        self.refresh()


class _Correct(QUndoCommand):
    def __init__(self, session: Session, correction: Correction, *, withdrawing: bool = False) -> None:
        super().__init__("taking a correction back" if withdrawing else "correction")
        self.session, self.correction, self.adding = session, correction, not withdrawing

    def redo(self) -> None:
        self.session.apply(self.correction, adding=self.adding)

    def undo(self) -> None:
        self.session.apply(self.correction, adding=not self.adding)
