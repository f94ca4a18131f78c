"""The open case: every change to it, and the worker's latest view of it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoStack

from forensic_l1.case import corrections, log
from forensic_l1.case.file import CaseFile, Correction, Recording
from forensic_l1.case.folder import Case, case_in
from forensic_l1.case.layout import RESULT
from forensic_l1.case.turns import changed_recording
from forensic_l1.gui.history import Step
from forensic_l1.gui.saving import OpenFolder
from forensic_l1.gui.worker.client import Request, Worker
from forensic_l1.gui.worker.messages import Admitted, View
from forensic_l1.gui.worker.tasks import admitting, views
from forensic_l1.reference.store import Meta

_MEASURING = "Measuring…"
_TRIALS = (admitting.add_recording, admitting.add_text, admitting.type_text, admitting.use_reference)


class Session(QObject):
    opened = Signal()
    changed = Signal()
    """The case file changed."""
    recording_changed = Signal()
    """Another recording is shown, or the material changed."""
    voices_wanted = Signal()
    reference_loaded = Signal()
    viewed = Signal()
    """New tokens or results arrived."""
    paused = Signal()
    token_selected = Signal(int)
    problem = Signal(str)
    notice = Signal(str)
    outdated = Signal()
    """Earlier messages no longer hold."""

    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self.worker = worker
        self.undo = QUndoStack(self)
        self.meta: Meta | None = None
        self.view = View()
        self.number = 0
        """The recording that is shown."""
        self.selected: int | None = None
        self.showing_results = False
        self._store: OpenFolder | None = None
        self._is_open = False
        worker.cancelled.connect(self._cancelled)

    @property
    def store(self) -> OpenFolder:
        assert self._store is not None
        return self._store

    @property
    def folder(self) -> Path | None:
        return self.store.path if self._is_open else None

    @property
    def file(self) -> CaseFile:
        return self.store.file

    @property
    def case(self) -> Case:
        return case_in(self.store.path, self.file)

    @property
    def recording(self) -> Recording:
        return self.file.recordings[self.number]

    def open(self, folder: Path, text: Path | None = None) -> None:
        """`text` is a transcript or TextGrid to try before anything is measured without it."""
        if folder == self.folder:
            return
        store = OpenFolder(folder)
        self.close()
        store.problem.connect(self.problem)
        self._store, self._is_open, self.meta, self.number = store, True, None, 0
        self.view, self.selected, self.showing_results = View(summary=_MEASURING), None, self.file.results_seen
        self.outdated.emit()
        self.opened.emit()
        if text:
            self.add_text(text)
        else:
            self.reload()
        if store.interrupted:
            self.notice.emit("This case was not closed properly. It has been recovered as of its last change.")

    def close(self) -> None:
        self.worker.forget_views()
        self.worker.forget(*_TRIALS)
        self.undo.clear()
        if self._is_open:
            self._is_open = False
            self.store.close()

    def save(self) -> bool:
        return not self._is_open or self.store.save()

    def edit_details(self, title: str, **details: str) -> None:
        self._commit(title, log.with_details(self.file, details), typing=True)

    def set_question(self, **changes: Any) -> None:
        if any(getattr(self.file, name) != value for name, value in changes.items()):
            self._commit("systems" if "systems" in changes else "propositions", log.with_question(self.file, changes))

    def edit_recording(self, title: str, remark: str = "", **changes: Any) -> None:
        recordings = list(self.file.recordings)
        recordings[self.number] = changed_recording(self.recording, changes)
        self._commit(title, log.with_material(self.file, recordings, self.file.reference, remark))

    def remove_recording(self) -> None:
        others = [each for each in self.file.recordings if each != self.recording]
        self._commit("removing a recording", log.with_material(self.file, others, self.file.reference))

    def correct(self, row: int, values: dict[str, float], reason: str) -> None:
        """Exclude a token, or change these values of it."""
        number = int(self.view.tokens.recording_index[row])
        tokens, audio = self.tokens_of(number), self.file.recordings[number].audio
        correction = corrections.propose(tokens, audio, row - tokens.index[0], values, reason)
        self._commit("correction", corrections.add_correction(self.file, correction))

    def withdraw(self, correction: Correction) -> None:
        self._commit("taking a correction back", corrections.withdraw_correction(self.file, correction))

    def add_recording(self, path: Path) -> None:
        self._try("adding a recording", lambda _: self.worker.ask(admitting.add_recording, self.case, path))

    def add_text(self, path: Path) -> None:
        self._try("adding a text", lambda number: self.worker.ask(admitting.add_text, self.case, number, path))

    def use_reference(self, path: Path | None) -> None:
        self._try("changing the reference", lambda _: self.worker.ask(admitting.use_reference, self.case, path))

    def type_text(self, text: str) -> None:
        audio = self.recording.audio
        self.store.keep_draft(audio, text)
        self._try(
            "typing a transcript",
            lambda number: self.worker.ask(admitting.type_text, self.case, number, text),
            accepted=lambda: self.store.drop_draft(audio),
            consolation=" What you typed is kept under Transcript.",
        )

    def _try(
        self,
        title: str,
        ask: Callable[[int], Request[Admitted]],
        *,
        accepted: Callable[[], object] = lambda: None,
        consolation: str = "",
    ) -> None:
        """Have the worker try new material for the recording that is shown. The case changes only if it passes."""
        audio = self.recording.audio

        def attempt() -> None:
            present = [each.audio for each in self.file.recordings]
            if audio in present:
                self.worker.forget_views()
                self._ask_for_the_quick_parts()
                ask(present.index(audio)).then(partial(passed, self.file), refused)

        def passed(tried: CaseFile, admitted: Admitted) -> None:
            if (_material(tried), tried.corrections) != (_material(self.file), self.file.corrections):
                return attempt()
            self._adopt(title, admitted)
            accepted()

        def refused(message: str) -> None:
            self.reload()
            self.problem.emit(f"{message} The case is unchanged.{consolation}")

        self.outdated.emit()
        attempt()

    def _adopt(self, title: str, admitted: Admitted) -> None:
        before = self.file
        file = log.with_material(before, admitted.recordings, admitted.reference, admitted.remark)
        self._commit(title, corrections.add_correction(file, *admitted.corrections))
        if _material(before) == _material(file):
            self.reload()
            moved = f"Boundaries moved, each now a correction: {len(admitted.corrections)}."
            self.notice.emit(moved if admitted.corrections else "No phone differs, so nothing was changed.")
        elif admitted.remark:
            self.notice.emit(f"The TextGrid replaces the earlier phones: {admitted.remark}.")

    def _commit(self, title: str, file: CaseFile, *, typing: bool = False) -> None:
        if file != self.file:
            self.undo.push(Step(title, self.file, file, self._restore, typing=typing))
            self._become(file, typing=typing)

    def _restore(self, wanted: CaseFile, event: str) -> None:
        self._become(log.restored(self.file, wanted, event))

    def _become(self, file: CaseFile, *, typing: bool = False) -> None:
        """After a change of material or question, the result stays hidden until it is asked for again."""
        before = self.file
        self.store.store(file.model_copy(update={"edited": True}), typing=typing)
        self.number = min(self.number, len(file.recordings) - 1)
        self.changed.emit()
        if _material(file) != _material(before):
            self.selected = None
            # The tiers stay in sight while a turn or a range is measured again.
            kept = self.view.tokens if _sounds(file) == _sounds(before) else pd.DataFrame()
            self._hide_result(View(kept, _MEASURING))
            self.outdated.emit()
            self.worker.forget_views()
            self.reload()
        elif log.question_of(file) != log.question_of(before):
            self._hide_result(self.view)
        elif file.corrections != before.corrections:
            self.refresh()

    def _hide_result(self, view: View) -> None:
        self.showing_results = False
        self.view = replace(view, tokens=view.tokens.filter(regex="^(?!log10_lr)"), finding=None)
        self.viewed.emit()

    def reload(self) -> None:
        self._ask_for_the_quick_parts()
        self.voices_wanted.emit()
        self.refresh()

    def _ask_for_the_quick_parts(self) -> None:
        self.worker.view(views.describe_own_reference, self.case).then(self._reference_described)
        self.recording_changed.emit()

    def _reference_described(self, meta: Meta | None) -> None:
        self.meta = meta
        self.reference_loaded.emit()

    def refresh(self) -> None:
        request = self.worker.view(
            views.view_case, self.case, self.store.path / RESULT, with_result=self.showing_results
        )
        request.then(self._show, self._failed)

    def show_results(self) -> None:
        self.showing_results = True
        self.refresh()

    def _cancelled(self) -> None:
        message = "Cancelled. Press F5 to go on measuring: the parts that were finished are kept."
        if self.worker.is_doing(*_TRIALS):
            self.worker.forget(*_TRIALS)
            message = "Cancelled: the new file or text is not in the case. Add it again, or press F5 to go without."
        if self._is_open and self.view.summary == _MEASURING:
            self.view = replace(self.view, summary=message)
            self.paused.emit()
        self.notice.emit(message if self._is_open else "Cancelled.")

    def _failed(self, message: str) -> None:
        """A result that can no longer be computed must not stay on the screen."""
        self._hide_result(View(summary=message) if not self.view.recordings else self.view)
        self.problem.emit(message)

    def _show(self, view: View) -> None:
        if view.finding is None or view.finding.stored:
            self.view = view
        elif not self.showing_results:
            return self._hide_result(view)
        else:
            self.view = view
            if (file := log.record_run(self.file, view.finding.result)) is not self.file:
                self._become(file)
        self.viewed.emit()
        if view.wanting:
            self.problem.emit(view.wanting)

    def show_recording(self, number: int) -> None:
        if number != self.number and number >= 0:
            self.number = number
            self.recording_changed.emit()
            self.voices_wanted.emit()

    def select(self, row: int) -> None:
        if 0 <= row < len(self.view.tokens):
            self.selected = row
            self.show_recording(int(self.view.tokens.recording_index[row]))
            self.token_selected.emit(row)

    def tokens_of(self, number: int) -> pd.DataFrame:
        tokens = self.view.tokens
        return tokens[tokens.recording_index == number] if len(tokens) and len(self.file.recordings) > 1 else tokens


def _material(file: CaseFile) -> object:
    return file.recordings, file.reference


def _sounds(file: CaseFile) -> object:
    return [(each.audio, each.track, each.channel) for each in file.recordings]
