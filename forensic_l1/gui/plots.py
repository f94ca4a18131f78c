"""What the window's plots share."""

import html
from functools import cache

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QGuiApplication, QPainterPath, QPen, QTransform

from forensic_l1.gui.theme import Theme

_LINES = (
    Qt.PenStyle.SolidLine,
    Qt.PenStyle.DashLine,
    Qt.PenStyle.DotLine,
    Qt.PenStyle.DashDotLine,
    Qt.PenStyle.DashDotDotLine,
)


def series_pen(theme: Theme, number: int, width: float = 1.5) -> QPen:
    """pyqtgraph counts a pen's width in the screen's own pixels, which may be finer than the layout's."""
    width *= QGuiApplication.primaryScreen().devicePixelRatio()
    return pg.mkPen(theme.series[number % len(theme.series)], width=width, style=_LINES[number % len(_LINES)])


def voice_colour(theme: Theme, place: int) -> QColor:
    return QColor(theme.series[place % len(theme.series)])


def style_plot(plot: pg.PlotItem, theme: Theme, **labels: str) -> None:
    plot.setMenuEnabled(False)
    plot.hideButtons()
    for side in ("left", "bottom"):
        axis = plot.getAxis(side)
        axis.setPen(theme.faint)
        axis.setTextPen(theme.text)
        axis.enableAutoSIPrefix(False)
        if side in labels:
            axis.setLabel(html.escape(labels[side]), color=theme.text)


@cache
def glyph(text: str) -> QPainterPath:
    """A phonetic symbol as a marker, so that thousands can be drawn as one item."""
    font = QFont()
    font.setPixelSize(100)
    path = QPainterPath()
    path.addText(0, 0, font, text)
    centre = path.boundingRect().center()
    return QTransform().scale(0.0095, 0.0095).translate(-centre.x(), -centre.y()).map(path)
