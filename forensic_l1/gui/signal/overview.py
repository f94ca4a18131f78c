"""The whole recording at a glance, with a named lane for each voice. It is also the signal's scroll bar."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractSlider

from forensic_l1.gui.plots import voice_colour
from forensic_l1.gui.theme import Theme
from forensic_l1.gui.turns import TurnState

_LEFT, _RIGHT = 61, 9
"""Margins that line the lanes up with the signal above them."""
_LANE = 13
_MOST_LANES = 5


class Overview(QAbstractSlider):
    """Its value is the start of what the signal shows, and its page the length, in milliseconds."""

    def __init__(self, state: TurnState, theme: Theme) -> None:
        super().__init__()
        self.state, self.theme = state, theme
        self.ranges_s: tuple[tuple[float, float], ...] = ()
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setAccessibleName("Position in the recording")
        self.setToolTip("The whole recording, with a lane for each voice. Click or drag to go there.")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._fit()
        state.changed.connect(self._fit)

    def _fit(self) -> None:
        self.setFixedHeight(_LANE * min(max(len(self.state.speech_s), 2), _MOST_LANES) + 6)
        self.update()

    @property
    def _pixels_per_s(self) -> float:
        return 1000 * (self.width() - _LEFT - _RIGHT) / max(1, self.maximum() + self.pageStep())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at_s = (event.position().x() - _LEFT) / self._pixels_per_s
        self.setValue(round(1000 * at_s - self.pageStep() / 2))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, voices, scale = self.theme, list(self.state.speech_s), self._pixels_per_s
        lane = (self.height() - 6) / max(1, len(voices))

        def box(start_s: float, end_s: float, top: float = 0, height: float = self.height()) -> QRectF:
            return QRectF(_LEFT + start_s * scale, top, max(1.0, (end_s - start_s) * scale), height)

        with QPainter(self) as painter:
            painter.fillRect(self.rect().adjusted(_LEFT, 0, -_RIGHT, 0), QColor(theme.base))
            for start_s, end_s in self.ranges_s:
                painter.fillRect(box(start_s, end_s), QColor(0, 158, 115, 70))
            lanes = {voice: (3 + place * lane, voice_colour(theme, place)) for place, voice in enumerate(voices)}
            for turn in self.state.turns:
                top, colour = lanes[turn.voice]
                painter.fillRect(box(turn.start_s, turn.end_s, top + 1, lane - 2), colour)
            for each in self.state.left_out:
                painter.fillRect(box(each.start_s, each.end_s), QBrush(QColor(theme.text), Qt.BrushStyle.BDiagPattern))
            self._name_lanes(painter, voices, lane)
            painter.setPen(QPen(QColor(theme.text), 3 if self.hasFocus() else 1.5))
            shown = box(self.value() / 1000, (self.value() + self.pageStep()) / 1000, 1, self.height() - 2)
            painter.drawRect(shown.adjusted(-1, 0, 1, 0))

    def _name_lanes(self, painter: QPainter, voices: list[str], lane: float) -> None:
        font, chosen = painter.font(), self.state.chosen
        font.setPixelSize(max(1, min(11, int(lane))))
        painter.setPen(QColor(self.theme.text))
        for place, voice in enumerate(voices):
            font.setBold(voice == chosen)
            painter.setFont(font)
            name = painter.fontMetrics().elidedText(voice, Qt.TextElideMode.ElideMiddle, _LEFT - 4)
            place_for_name = QRectF(0, 3 + place * lane, _LEFT - 4, lane)
            painter.drawText(place_for_name, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, name)
