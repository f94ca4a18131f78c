"""Step 3: every token in a table, and the analyst's corrections."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QTableView, QWidget

from forensic_l1.case.corrections import current
from forensic_l1.errors import InputError
from forensic_l1.gui import dialogs
from forensic_l1.gui.dialogs import Field
from forensic_l1.gui.session import Session
from forensic_l1.gui.widgets import STRETCH, Grid, button, column, combo, holder, label, named, row
from forensic_l1.inputs.phones import IPA, VOWELS
from forensic_l1.measure.acoustics.tokens import FORMANT_SOUNDS
from forensic_l1.report.wording import counted
from forensic_l1.storage import Array

Index = QModelIndex | QPersistentModelIndex
_COLUMNS = {
    "word": ("Word", ""),
    "sound": ("Sound", ""),
    "start_s": ("Start (s)", ".3f"),
    "duration_ms": ("Length (ms)", ".0f"),
    "f1_hz": ("F1", ".0f"),
    "f2_hz": ("F2", ".0f"),
    "f3_hz": ("F3", ".0f"),
    "ceiling_hz": ("Ceiling", ".0f"),
    "log10_lr_combined": ("Share of log LR", "+.3f"),
    "remark": ("Excluded or doubtful", ""),
}
_FILTERS = ("All tokens", "Vowels", "Doubtful formants", "Excluded")
_EDITS = {
    "Exclude…": {},
    "Boundaries…": {"start_s": "Start (s)", "end_s": "End (s)"},
    "Ceiling…": {"ceiling_hz": "Formant ceiling (Hz)"},
    "Formants…": {"f1_hz": "F1 (Hz)", "f2_hz": "F2 (Hz)", "f3_hz": "F3 (Hz)"},
}


class TokenModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.values: list[Array] = []
        self.rows: Array = np.zeros(0, int)
        """The token shown in each row."""
        self._excluded: Array = np.zeros(0, bool)
        self._order = (list(_COLUMNS).index("start_s"), Qt.SortOrder.AscendingOrder)

    def show(self, tokens: pd.DataFrame, which: str) -> None:
        table = tokens.reindex(columns=[*_COLUMNS, "excluded", "doubt"])
        excluded, doubt = (table[name].to_numpy(object, na_value="") for name in ("excluded", "doubt"))
        self._excluded = excluded != ""
        keep = dict(
            zip(_FILTERS, (np.ones(len(table), bool), table.sound.isin(VOWELS).to_numpy(), doubt != "", self._excluded))
        )[which]
        self.beginResetModel()
        self.values = [table[name].to_numpy() for name in list(_COLUMNS)[:-1]] + [
            np.where(self._excluded, excluded, doubt)
        ]
        self.rows = np.flatnonzero(keep)
        self._sort()
        self.endResetModel()

    def _sort(self) -> None:
        place, order = self._order
        self.rows = np.sort(self.rows)
        if self.values and list(_COLUMNS)[place] != "start_s":
            self.rows = self.rows[
                pd.Series(self.values[place][self.rows])
                .sort_values(ascending=order == Qt.SortOrder.AscendingOrder, kind="stable")
                .index
            ]
        elif order == Qt.SortOrder.DescendingOrder:
            self.rows = self.rows[::-1]

    def sort(self, place: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self._order = (place, order)
        self._sort()
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_COLUMNS)

    def headerData(self, place: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        return _TITLES[place] if role == _DISPLAY and orientation == _HORIZONTAL else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role == _FOREGROUND:
            return _GREY if self._excluded[self.rows[index.row()]] else None
        if role != _DISPLAY:
            return None
        value, form = self.values[index.column()][self.rows[index.row()]], _FORMATS[index.column()]
        if form:
            return format(value, form) if np.isfinite(value) else ""
        return IPA.get(value, value) if index.column() == 1 else value


# Qt asks for every role of every visible cell on each repaint, so these look-ups are made once.
_TITLES, _FORMATS = zip(*_COLUMNS.values())
_DISPLAY, _FOREGROUND, _HORIZONTAL = (
    Qt.ItemDataRole.DisplayRole,
    Qt.ItemDataRole.ForegroundRole,
    Qt.Orientation.Horizontal,
)
_GREY = QColor("#8c959f")


class ReviewPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.model = session, TokenModel()
        self._following = False
        self.which = combo("Which tokens to list", [(each, each) for each in _FILTERS], self._viewed)
        self.table = named(QTableView(wordWrap=False), "Tokens")
        self.table.setTabKeyNavigation(False)
        self.table.setModel(self.model)
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.table.horizontalHeader().setStretchLastSection(True)
        for place, title in enumerate(_TITLES):
            self.table.setColumnWidth(place, max(56 if place else 96, self.fontMetrics().horizontalAdvance(title) + 26))
        self.table.sortByColumn(list(_COLUMNS).index("start_s"), Qt.SortOrder.AscendingOrder)
        self.table.setSortingEnabled(True)
        self.table.selectionModel().currentRowChanged.connect(self._row_chosen)
        self.edits = {text: button(text, partial(self.edit, text)) for text in _EDITS}
        self.note = label(role="faint")
        self.lost = label(role="caution")
        self._listed: list[tuple[str, str]] | None = None
        self.made = Grid("Corrections")
        self.take_back = button("Take back", lambda: session.withdraw(current(session.file)[self.made.currentRow()]))
        self.made.itemSelectionChanged.connect(lambda: self.take_back.setEnabled(bool(self.made.selectedItems())))
        left = column(row(self.which, STRETCH, *self.edits.values()), self.table)
        right = column(row(label("Corrections", "heading"), self.take_back), self.made, self.lost, self.note)
        self.setLayout(row(left, holder(right, width=420), grow=left))
        session.viewed.connect(self._viewed)
        session.opened.connect(self._viewed)
        session.changed.connect(self._list_corrections)
        session.token_selected.connect(self._follow)

    def _viewed(self) -> None:
        self.model.show(self.session.view.tokens, self.which.currentData())
        self.table.setColumnHidden(
            list(_COLUMNS).index("log10_lr_combined"), "log10_lr_combined" not in self.session.view.tokens
        )
        self._follow()
        file = self.session.file
        self._list_corrections()
        self.take_back.setEnabled(bool(self.made.selectedItems()))
        self.note.setText(
            "A result has been seen. Changes made now are marked *, and their LR is shown beside the conclusion."
            if file.results_seen
            else (
                "No result has been seen, so these corrections will count in the conclusion. Drag the blue lines in "
                "the phone tier to move a boundary."
            )
        )

    def _list_corrections(self) -> None:
        lost = self.session.view.lost
        rows = [
            ("No such token now: " * (each in lost) + "* " * each.after_results + each.describe(), each.reason)
            for each in current(self.session.file)
        ]
        if rows != self._listed:
            self._listed = rows
            self.made.clearSelection()
            self.made.fill(("Change", "Reason"), rows, stretch=1)
        self.lost.setText(
            f"{counted(len(lost), 'correction')} found no token in the present material, and had no effect."
        )
        self.lost.setVisible(bool(lost))

    def _row_chosen(self, index: QModelIndex) -> None:
        if index.isValid() and not self._following:
            self.session.select(int(self.model.rows[index.row()]))

    def _follow(self) -> None:
        selected = self.session.selected
        tokens = self.session.view.tokens
        sound = tokens.sound[selected] if selected in tokens.index else None
        for text, each in self.edits.items():
            of_formants = any(name.endswith("_hz") for name in _EDITS[text])
            each.setEnabled(sound in FORMANT_SOUNDS if of_formants else sound is not None)
        self._following = True
        self.table.clearSelection()
        for place in np.flatnonzero(self.model.rows == selected).tolist():
            self.table.selectRow(place)
            self.table.scrollTo(self.model.index(place, 0))
        self._following = False

    def edit(self, action: str) -> None:
        if (selected := self.session.selected) is None or not self.edits[action].isEnabled():
            return
        token, names = self.session.view.tokens.loc[selected], _EDITS[action]
        shown = {
            name: "" if pd.isna(token.get(name)) else f"{token[name]:.{3 if name.endswith('_s') else 0}f}"
            for name in names
        }
        fields = [*(Field(title, shown[name], required=False) for name, title in names.items()), Field("Reason")]
        subject = (
            f"/{IPA.get(token.sound, token.label)}/ in '{token.word}' at {token.start_s:.2f} s. The report lists the "
            "change and its reason."
        )

        def correct(answers: list[str]) -> None:
            changed = {name: text for name, text in zip(names, answers) if text.strip() != shown[name]}
            try:
                values = {name: float(text.replace(",", ".")) for name, text in changed.items()}
            except ValueError as error:
                raise InputError("One of the values is not a number.") from error
            if values or not names:
                self.session.correct(selected, values, answers[-1])

        dialogs.insist(self, action.rstrip("…"), subject, fields, correct)
