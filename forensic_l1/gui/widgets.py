"""Small widgets and layouts that the pages share. Every label shows its text as plain text."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
"""In a layout, the spare room."""
KEY = Qt.ItemDataRole.UserRole


Widget = TypeVar("Widget", bound=QWidget)


def named(widget: Widget, name: str, *, height: int | None = None) -> Widget:
    """Give a widget the name that a screen reader says, and perhaps a greatest height."""
    widget.setAccessibleName(name)
    if height:
        widget.setMaximumHeight(height)
    return widget


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"


def label(text: str = "", role: str = "", *, wrap: bool = True) -> QLabel:
    """`role` picks a look from the theme."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    widget.setText(text)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    return widget


def button(text: str, action: Callable[[], object], role: str = "", tip: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.clicked.connect(lambda: action())
    widget.setProperty("role", role)
    widget.setToolTip(tip)
    widget.setAutoDefault(False)
    return widget


def combo(name: str, items: Iterable[tuple[str, object]], action: Callable[[], object]) -> QComboBox:
    widget = QComboBox()
    widget.setAccessibleName(name)
    widget.setToolTip(name)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    fill_combo(widget, items, None)
    widget.activated.connect(lambda _: action())
    return widget


def fill_combo(widget: QComboBox, items: Iterable[tuple[str, object]], current: object) -> None:
    widget.clear()
    for text, value in items:
        widget.addItem(text, value)
    widget.setCurrentIndex(max(0, widget.findData(current)))


def _filled(
    layout: QBoxLayout, parts: Sequence[QWidget | QLayout | None], grow: QWidget | QLayout | None
) -> QBoxLayout:
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))
    return layout


def row(*parts: QWidget | QLayout | None, grow: QWidget | QLayout | None = None) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, grow)


def column(*parts: QWidget | QLayout | None, grow: QWidget | QLayout | None = None) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, grow)


def holder(layout: QLayout, *, width: int | None = None) -> QWidget:
    widget = QWidget()
    layout.setContentsMargins(0, 0, 0, 0)
    widget.setLayout(layout)
    if width:
        widget.setFixedWidth(width)
    return widget


class CheckList(QListWidget):
    """A click anywhere on a row, or the space bar, ticks it."""

    def __init__(self, name: str, action: Callable[[], object]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._action = action
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.itemClicked.connect(self._toggle)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentItem():
            self._toggle(self.currentItem())
        else:
            super().keyPressEvent(event)

    def _toggle(self, item: QListWidgetItem) -> None:
        ticked = item.checkState() == Qt.CheckState.Checked
        item.setCheckState(Qt.CheckState.Unchecked if ticked else Qt.CheckState.Checked)
        self._action()

    def fill(self, items: Iterable[tuple[str, str]], ticked: Sequence[str]) -> None:
        """The same keys are only retitled, so that the list stays where it was scrolled to."""
        titles = {key: text for text, key in items}
        if list(titles) != [self.item(number).data(KEY) for number in range(self.count())]:
            self.clear()
            for key in titles:
                item = QListWidgetItem(self)
                item.setData(KEY, key)
                item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
        for number, text in enumerate(titles.values()):
            self.item(number).setText(text)
        self.tick(ticked)

    def tick(self, keys: Sequence[str]) -> None:
        for item in map(self.item, range(self.count())):
            item.setCheckState(Qt.CheckState.Checked if item.data(KEY) in keys else Qt.CheckState.Unchecked)

    def ticked(self) -> list[str]:
        items = (self.item(number) for number in range(self.count()))
        return [item.data(KEY) for item in items if item.checkState() == Qt.CheckState.Checked]


class Grid(QTableWidget):
    """A read-only table of text."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(16)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.horizontalHeader().setResizeContentsPrecision(20)

    def fill(self, header: Sequence[str], rows: Sequence[Sequence[str]], *, stretch: int | None = 0) -> None:
        """`stretch` is the column that takes the spare width; `None` shares it."""
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.setColumnCount(len(header))
        self.setRowCount(len(rows))
        self.setHorizontalHeaderLabels(list(header))
        for number, cells in enumerate(rows):
            for place, text in enumerate(cells):
                self.setItem(number, place, QTableWidgetItem(text))
        self.resizeColumnsToContents()
        for place in range(1, len(header)) if stretch is None else [stretch] * bool(header):
            self.horizontalHeader().setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
