"""The tiers under the spectrogram: phones, words and turns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QTransform

from forensic_l1.case.file import SpokenTurn
from forensic_l1.case.result import Stretch
from forensic_l1.gui.plots import voice_colour
from forensic_l1.gui.theme import Theme
from forensic_l1.inputs.phones import IPA
from forensic_l1.storage import Array

LEVELS = ("phones", "words", "turns")
PHONES, WORDS, TURNS = range(len(LEVELS))
_MOST_INTERVALS = 700
_ROOM_FOR_A_NAME = 30


class Tiers(pg.GraphicsObject):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme, self.window_s = theme, (0.0, 1.0)
        self._intervals: list[tuple[Array, Array, Array, Array]] = []
        """Starts, ends, labels and whether excluded: the phones, then the words."""
        self._turns: Sequence[SpokenTurn] = ()
        self._voices: list[str] = []
        self._left_out: Sequence[Stretch] = ()

    def set_tokens(self, tokens: pd.DataFrame) -> None:
        self._intervals = []
        if len(tokens):
            starts, ends, index = (tokens[name].to_numpy() for name in ("start_s", "end_s", "word_index"))
            labels = tokens.sound.map(IPA).fillna(tokens.label).to_numpy(object)
            first = np.flatnonzero((np.diff(index, prepend=-2) != 0) & (index >= 0))
            last = np.flatnonzero((np.diff(index, append=-2) != 0) & (index >= 0))
            words = (starts[first], ends[last], tokens.word.to_numpy(object)[first], np.zeros(len(first), bool))
            self._intervals = [(starts, ends, labels, (tokens.excluded != "").to_numpy()), words]
        self.update()

    def set_turns(self, turns: Sequence[SpokenTurn], voices: list[str], left_out: Sequence[Stretch]) -> None:
        self._turns, self._voices, self._left_out = turns, voices, left_out
        self.update()

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, 1e5, len(LEVELS))

    def paint(self, painter: QPainter, *_: object) -> None:
        transform = painter.transform()
        painter.resetTransform()
        self._paint_intervals(painter, transform)
        for turn in self._turns:
            if box := self._visible(transform, turn.start_s, turn.end_s, TURNS):
                colour = voice_colour(self.theme, self._voices.index(turn.voice))
                painter.setPen(colour)
                colour.setAlpha(90)
                painter.fillRect(box, colour)
                painter.drawRect(box)
                self._caption(painter, box, turn.voice)
        for each in self._left_out:
            if box := self._visible(transform, each.start_s, each.end_s, WORDS):
                painter.fillRect(box, QColor(self.theme.caution))
                self._caption(painter, box, f"Left out: {each.reason}")

    def _paint_intervals(self, painter: QPainter, transform: QTransform) -> None:
        theme, (start_s, end_s) = self.theme, self.window_s
        for level, (starts, ends, labels, excluded) in enumerate(self._intervals):
            visible = range(np.searchsorted(ends, start_s), np.searchsorted(starts, end_s))
            for each in visible if len(visible) <= _MOST_INTERVALS else ():
                box = transform.mapRect(QRectF(starts[each], level, ends[each] - starts[each], 1))
                if excluded[each]:
                    painter.fillRect(box, QBrush(QColor(theme.faint), Qt.BrushStyle.BDiagPattern))
                painter.setPen(QColor(theme.faint))
                painter.drawRect(box)
                if box.width() > 6 * len(labels[each]):
                    painter.setPen(QColor(theme.text))
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, labels[each])

    def _visible(self, transform: QTransform, start_s: float, end_s: float, level: int) -> QRectF | None:
        start_s, end_s = max(start_s, self.window_s[0]), min(end_s, self.window_s[1])
        return transform.mapRect(QRectF(start_s, level, end_s - start_s, 1)) if start_s < end_s else None

    def _caption(self, painter: QPainter, box: QRectF, text: str) -> None:
        if box.width() > _ROOM_FOR_A_NAME:
            painter.setPen(QColor(self.theme.text))
            text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(box.width()) - 4)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
