"""The list of turns, in which the words are edited where they stand."""

import math
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from PySide6.QtCore import (
    QAbstractItemModel,
    QAbstractListModel,
    QEvent,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QFontMetricsF,
    QKeyEvent,
    QPainter,
    QPalette,
    QSyntaxHighlighter,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
)
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QFrame,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTextEdit,
    QWidget,
)

from forensic_l1.case.file import SpokenTurn
from forensic_l1.case.turns import Turns
from forensic_l1.gui.plots import voice_colour
from forensic_l1.gui.theme import Theme
from forensic_l1.gui.widgets import clock, named
from forensic_l1.inputs.spelling import UNSURE

Index = QModelIndex | QPersistentModelIndex
_GUTTER = 170
_MARGIN = 3
_UNSURE_WORD = re.compile(rf"\S+{re.escape(UNSURE)}")


class _Unsure(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument, theme: Theme) -> None:
        super().__init__(document)
        self.look = QTextCharFormat()
        self.look.setBackground(QColor(theme.unsure))
        self.look.setFontUnderline(True)

    def highlightBlock(self, text: str) -> None:
        for found in _UNSURE_WORD.finditer(text):
            self.setFormat(found.start(), len(found[0]), self.look)


class _Model(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.turns: Turns = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.turns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable

    def data(self, index: Index, role: int = 0) -> Any:
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        turn = self.turns[index.row()]
        return f"{turn.voice} at {clock(turn.start_s)}: {turn.text or 'no words'}"


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: "TranscriptList") -> None:
        super().__init__(view)
        self.view = view
        metrics = QFontMetricsF(view.font())
        self._width = cache(lambda word: metrics.horizontalAdvance(word))
        self._lines = lru_cache(5000)(self._wrap)
        self._line = math.ceil(metrics.lineSpacing())

    def _document(self, turn: SpokenTurn) -> QTextDocument:
        document = QTextDocument()
        document.setDefaultFont(self.view.font())
        document.setDocumentMargin(_MARGIN)
        document.setPlainText(turn.text or f"({turn.end_s - turn.start_s:.1f} s, no words)")
        document.setTextWidth(self.view.viewport().width() - _GUTTER)
        return document

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        """Wrapping by the widths of words is many times quicker than laying out hundreds of turns."""
        room = self.view.viewport().width() - _GUTTER - 2 * _MARGIN
        return QSize(1, self._lines(self.view.turns[index.row()].text or "", room) * self._line + 2 * _MARGIN + 1)

    def _wrap(self, text: str, room: int) -> int:
        lines, used, space = 1, 0.0, self._width(" ")
        for width in map(self._width, text.split()):
            if used and used + width > room:
                lines, used = lines + 1, 0
            used += width + space
        return lines

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, turn, box = self.view, self.view.turns[index.row()], option.rect
        is_questioned, theme = turn.voice == view.chosen, view.theme
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(theme.lead))
        painter.fillRect(box.x(), box.y() + 1, 6, box.height() - 2, voice_colour(theme, view.voices.index(turn.voice)))
        painter.translate(box.topLeft())
        painter.setPen(QColor(theme.faint))
        painter.drawText(QRect(8, _MARGIN, 52, box.height()), Qt.AlignmentFlag.AlignRight, clock(turn.start_s))
        font = QFont(view.font())
        font.setBold(is_questioned)
        painter.setFont(font)
        painter.setPen(QColor(theme.text))
        name = painter.fontMetrics().elidedText(turn.voice, Qt.TextElideMode.ElideMiddle, _GUTTER - 72)
        painter.drawText(QRect(68, _MARGIN, _GUTTER - 68, box.height()), Qt.AlignmentFlag.AlignLeft, name)
        painter.translate(_GUTTER, 0)
        document, context = self._document(turn), QAbstractTextDocumentLayout.PaintContext()
        _Unsure(document, theme).rehighlight()
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.Text, QColor(theme.text if turn.text else theme.faint))
        context.palette = palette
        document.documentLayout().draw(painter, context)
        painter.restore()

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        editor = named(QTextEdit(parent, acceptRichText=False), "Words of the turn")
        editor.setFrameShape(QFrame.Shape.Box)
        editor.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        editor.document().setDocumentMargin(_MARGIN - 1)
        _Unsure(editor.document(), self.view.theme)
        editor.setPlainText(self.view.turns[index.row()].text or "")
        editor.moveCursor(QTextCursor.MoveOperation.End)
        editor.document().documentLayout().documentSizeChanged.connect(self.view.updateEditorGeometries)
        return editor

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """The editor is filled once, so that nothing replaces what is being typed."""

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        """It grows with its text, over the turns below."""
        assert isinstance(editor, QTextEdit)
        box, room = option.rect.adjusted(_GUTTER, 0, 0, 0), self.view.viewport().height()
        box.setHeight(min(room, max(box.height(), math.ceil(editor.document().size().height())) + 4))
        box.moveBottom(min(box.bottom(), room))
        editor.setGeometry(box)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        assert isinstance(editor, QTextEdit)
        turn = self.view.turns[index.row()]
        if editor.toPlainText().split() != (turn.text or "").split():
            self.view.retyped.emit(turn, editor.toPlainText())

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Tab:
                self.view.replay_wanted.emit()
                return True
            if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self.commitData.emit(editor)
                self.closeEditor.emit(editor, QAbstractItemDelegate.EndEditHint.NoHint)
                self.view.edit_next()
                return True
        return super().eventFilter(editor, event)


class TranscriptList(QListView):
    """Enter opens a turn, and then keeps its words and opens the same voice's next. Tab plays it again."""

    retyped = Signal(object, str)
    replay_wanted = Signal()
    turn_chosen = Signal(int)
    caught_up = Signal()

    def __init__(self, theme: Theme, may_edit: Callable[[], bool]) -> None:
        super().__init__()
        self.theme, self._may_edit = theme, may_edit
        self.voices: list[str] = []
        self.chosen: str | None = None
        self._model = _Model()
        self._waiting: tuple[Turns, list[str], str | None] | None = None
        self._following = False
        self.setAccessibleName("Turns and their words")
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(self))
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.doubleClicked.connect(self._edit_current)

    @property
    def turns(self) -> Turns:
        return self._model.turns

    @property
    def editing(self) -> bool:
        return self.state() == QListView.State.EditingState

    @property
    def editor(self) -> QWidget | None:
        return self.indexWidget(self.currentIndex())

    def show_turns(self, turns: Turns, voices: list[str], chosen: str | None) -> None:
        """While a turn is being typed in, the list holds still."""
        self._waiting = (turns, voices, chosen) if self.editing else None
        if self.editing or (turns, voices, chosen) == (self.turns, self.voices, self.chosen):
            return
        position = self.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.turns, self.voices, self.chosen = turns, voices, chosen
        self._model.endResetModel()
        self.doItemsLayout()
        self.verticalScrollBar().setValue(position)

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        super().closeEditor(editor, hint)
        if self._waiting:
            self.show_turns(*self._waiting)
            self.caught_up.emit()

    def finish_editing(self) -> None:
        if editor := self.editor:
            self.commitData(editor)
            self.closeEditor(editor, QAbstractItemDelegate.EndEditHint.NoHint)

    def follow(self, place: int | None) -> None:
        if not self.editing:
            self._following = True
            self.setCurrentIndex(self._model.index(-1 if place is None else place))
            self._following = False

    def currentChanged(self, current: Index, previous: Index) -> None:
        place, is_the_analysts = current.row(), not self._following
        super().currentChanged(current, previous)
        if place >= 0 and is_the_analysts:
            self.turn_chosen.emit(place)

    def _edit_current(self) -> None:
        if self.currentIndex().isValid() and self._may_edit():
            self.edit(self.currentIndex())

    def edit_next(self) -> None:
        place = self.currentIndex().row()
        for later in range(place + 1, len(self.turns)) if place >= 0 else ():
            if self.turns[later].voice == self.turns[place].voice:
                self.setCurrentIndex(self._model.index(later))
                return self._edit_current()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F2):
            self._edit_current()
        elif event.key() == Qt.Key.Key_Space:
            self.replay_wanted.emit()
        else:
            super().keyPressEvent(event)
