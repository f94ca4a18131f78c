"""Asking the analyst for files and short answers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from forensic_l1.errors import InputError
from forensic_l1.gui.widgets import button, column, label, row
from forensic_l1.inputs import audio, transcripts


def _kinds(title: str, suffixes: Iterable[str]) -> str:
    return f"{title} ({' '.join('*' + each for each in sorted(suffixes))});;All files (*)"


RECORDINGS = _kinds("Recordings", audio.SUFFIXES)
TEXTS = _kinds("Transcripts and TextGrids", {*transcripts.SUFFIXES, ".TextGrid"})
_PATHS = ("file", "folder")


def pick_file(parent: QWidget, title: str, kinds: str = "") -> Path | None:
    name = QFileDialog.getOpenFileName(parent, title, "", kinds)[0]
    return Path(name) if name else None


def pick_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def pick_new(parent: QWidget, title: str, suggestion: Path, kinds: str = "") -> Path | None:
    """Ask for a new file or folder's name. One typed without a suffix gets the suggestion's."""
    name = QFileDialog.getSaveFileName(parent, title, str(unused(suggestion)), kinds)[0]
    if not name:
        return None
    return Path(name) if Path(name).suffix or not kinds else unused(Path(name + suggestion.suffix))


def unused(path: Path) -> Path:
    names = (path if number == 1 else path.with_stem(f"{path.stem} {number}") for number in range(1, 10_000))
    return next(each for each in names if not each.exists())


@dataclass(frozen=True)
class Field:
    name: str
    value: str = ""
    kind: Literal["line", "text", "secret", "file", "folder", "tick"] = "line"
    required: bool = True


class Form(QDialog):
    """OK is available once every required field is filled in."""

    def __init__(self, parent: QWidget, title: str, explanation: str, fields: Sequence[Field], accept: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(520)
        self.fields = fields
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self.buttons.button(QDialogButtonBox.StandardButton.Ok).setText(accept)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        form = QFormLayout()
        self.editors = [self._editor(form, each) for each in fields]
        self.setLayout(column(label(explanation), form, self.buttons))
        self._check()
        # Files that were filled in already are passed over.
        wanted = (editor for editor, each in zip(self.editors, fields) if each.kind not in _PATHS or not each.value)
        next(wanted, self.buttons).setFocus()

    def _editor(self, form: QFormLayout, field: Field) -> QLineEdit | QPlainTextEdit | QCheckBox:
        if field.kind == "tick":
            tick = QCheckBox(field.name)
            form.addRow("", tick)
            return tick
        editor = QPlainTextEdit() if field.kind == "text" else QLineEdit()
        editor.setAccessibleName(field.name)
        if isinstance(editor, QPlainTextEdit):
            editor.setPlainText(field.value)
            editor.setTabChangesFocus(True)
        else:
            editor.setText(field.value)
            editor.setEchoMode(QLineEdit.EchoMode.Password if field.kind == "secret" else QLineEdit.EchoMode.Normal)
        editor.textChanged.connect(self._check)
        if isinstance(editor, QLineEdit) and field.kind in _PATHS:
            pick = pick_file if field.kind == "file" else pick_folder
            browse = button("Browse…", lambda: editor.setText(str(pick(self, field.name) or editor.text())))
            form.addRow(field.name, row(editor, browse))
        else:
            form.addRow(field.name, editor)
        return editor

    def answers(self) -> list[str]:
        return [
            (
                "yes" * each.isChecked()
                if isinstance(each, QCheckBox)
                else each.text()
                if isinstance(each, QLineEdit)
                else each.toPlainText()
            )
            for each in self.editors
        ]

    def _check(self) -> None:
        complete = all(
            answer.strip() or not each.required or each.kind == "tick"
            for each, answer in zip(self.fields, self.answers())
        )
        self.buttons.button(QDialogButtonBox.StandardButton.Ok).setEnabled(complete)


def confirm(parent: QWidget, action: str, question: str) -> bool:
    return ask(parent, action, question, accept=action) is not None


def insist(
    parent: QWidget, title: str, explanation: str, fields: Sequence[Field], act: Callable[[list[str]], object]
) -> None:
    """Act on the answers. If they are refused, ask again with the reason, and with everything that was typed."""
    refusal = ""
    while (answers := ask(parent, title, refusal + explanation, *fields)) is not None:
        try:
            act(answers)
            return
        except InputError as error:
            refusal = f"{error}\n\n"
            fields = [replace(field, value=answer) for field, answer in zip(fields, answers)]


def ask(parent: QWidget, title: str, explanation: str, *fields: Field, accept: str = "OK") -> list[str] | None:
    form = Form(parent, title, explanation, fields, accept)
    answers = form.answers() if form.exec() else None
    form.deleteLater()
    return answers
