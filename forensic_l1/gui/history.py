"""Undoing and redoing. A step goes back to a state of the case, but never takes a line out of its log."""

from collections.abc import Callable

from PySide6.QtGui import QUndoCommand

from forensic_l1.case.file import CaseFile

_TYPING = 1


class Step(QUndoCommand):
    """A change that has just been made."""

    def __init__(
        self, title: str, before: CaseFile, after: CaseFile, restore: Callable[[CaseFile, str], None], *, typing: bool
    ) -> None:
        super().__init__(title)
        self._before, self._after, self._restore, self._typing = before, after, restore, typing
        self._was_undone = False

    def id(self) -> int:
        return _TYPING if self._typing else -1

    def mergeWith(self, other: QUndoCommand) -> bool:
        """Typing on in one field is one step."""
        if not isinstance(other, Step) or other.text() != self.text():
            return False
        self._after = other._after
        return True

    def undo(self) -> None:
        self._was_undone = True
        self._restore(self._before, self._event("Undid"))

    def redo(self) -> None:
        if self._was_undone:
            self._restore(self._after, self._event("Redid"))

    def _event(self, verb: str) -> str:
        """Details and propositions have their own rule: they are logged only once a result has been seen."""
        before, after = self._before, self._after
        if all(getattr(before, name) == getattr(after, name) for name in ("recordings", "reference", "corrections")):
            return ""
        first, *others = after.log[len(before.log) :]
        return f"{verb}: {first.text}" + (f", and {len(others)} more made with it" if others else "")
