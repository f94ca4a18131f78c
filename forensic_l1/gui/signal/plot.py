"""Waveform, spectrogram, formants and tiers. Only what is on the screen is ever computed."""

from typing import Any

import numpy as np
import pandas as pd
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal, SignalInstance

from forensic_l1.case.file import SpokenTurn
from forensic_l1.gui.plots import style_plot
from forensic_l1.gui.signal.tiers import LEVELS, TURNS, Tiers
from forensic_l1.gui.theme import Theme
from forensic_l1.gui.worker.messages import Sound
from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S
from forensic_l1.storage import Array

_COLUMNS = 1200
_LONGEST_SPECTROGRAM_S = 60
_TOP_HZ = 5500
_DYNAMIC_RANGE_DB = 55
_WINDOW = np.exp(-0.5 * (np.arange(-80, 80) / 23) ** 2).astype(np.float32)
"""Praat's Gaussian window for a 5 ms broadband spectrogram."""


class _TimeBox(pg.ViewBox):
    """Dragging selects, as in Praat. The wheel scrolls, and zooms with Ctrl."""

    def __init__(self, owner: "SignalPlot") -> None:
        super().__init__(enableMenu=False, enableMouse=False)
        self.owner = owner

    def _time(self, position: Any) -> float:
        return float(np.clip(self.mapSceneToView(position).x(), 0, self.owner.duration_s))

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        self.owner.select(*sorted((self._time(event.buttonDownScenePos()), self._time(event.scenePos()))))

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        at_s = self._time(event.scenePos())
        self.owner.select(at_s, at_s)
        if self is self.owner.tier_plot.vb:
            self.owner.tier_clicked.emit(at_s, min(int(self.mapSceneToView(event.scenePos()).y()), TURNS))

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        start_s, end_s = self.owner.window_s
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.owner.zoom(0.8 ** (event.delta() / 120), self._time(event.scenePos()))
        else:
            shift_s = -event.delta() / 120 * (end_s - start_s) / 8
            self.owner.show_window(start_s + shift_s, end_s + shift_s)


class SignalPlot(pg.GraphicsLayoutWidget):
    moved = Signal()
    selection_changed = Signal()
    tier_clicked = Signal(float, int)
    """The time and the tier."""
    turn_dragged = Signal(str, float)
    boundary_dragged = Signal(str, float)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setAccessibleName("Waveform, spectrogram and tiers")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.samples: Array = np.zeros(0, np.int16)
        self.peaks: Array = np.zeros(1)
        self.window_s, self.selection_s = (0.0, 1.0), (0.0, 0.0)
        self.ci.setSpacing(2)
        self.ci.setContentsMargins(2, 2, 8, 0)
        self.plots = [self.addPlot(number, 0, viewBox=_TimeBox(self)) for number in range(3)]
        wave_plot, spectrum_plot, self.tier_plot = self.plots
        self.ci.layout.setRowFixedHeight(0, 34)
        self.ci.layout.setRowFixedHeight(2, 80)
        self.wave = pg.PlotCurveItem()
        self.image = pg.ImageItem()
        self.formants = pg.ScatterPlotItem(size=3, pen=None, brush="#e02424")
        self.measured = pg.ScatterPlotItem(size=10, symbol="+", pen=pg.mkPen("#000000", width=0.6), brush="#ffd400")
        self.hint = pg.TextItem("Zoom in to see the spectrogram", anchor=(0.5, 0.5))
        self.tiers = Tiers(theme)
        wave_plot.addItem(self.wave)
        for item in (self.image, self.formants, self.measured, self.hint):
            spectrum_plot.addItem(item)
        self.tier_plot.addItem(self.tiers)
        self.regions = [
            pg.LinearRegionItem(movable=False, brush=(255, 120, 160, 55), pen=pg.mkPen("#d6336c")) for _ in self.plots
        ]
        self.kept = pg.BarGraphItem(x0=[], x1=[], y0=0, height=1, brush=(0, 158, 115, 70), pen=None)
        wave_plot.addItem(self.kept)
        for plot, region, limits in zip(self.plots, self.regions, ((-33_000, 33_000), (0, _TOP_HZ), (0, len(LEVELS)))):
            plot.addItem(region)
            plot.setYRange(*limits, padding=0)
            plot.getAxis("left").setWidth(58)
            plot.showAxis("bottom", plot is self.tier_plot)
        wave_plot.getAxis("left").setTicks([[]])
        spectrum_plot.getAxis("left").setTicks([[(hz, f"{hz // 1000} kHz") for hz in range(1000, _TOP_HZ, 1000)]])
        self.tier_plot.getAxis("left").setTicks([[(level + 0.5, name) for level, name in enumerate(LEVELS)]])
        self.edges = self._handles((0, TURNS / len(LEVELS)), self.boundary_dragged)
        self.turn_edges = self._handles((TURNS / len(LEVELS), 1), self.turn_dragged)
        self.set_theme(theme)

    def _handles(self, span: tuple[float, float], dragged: SignalInstance) -> dict[str, pg.InfiniteLine]:
        pen = pg.mkPen("#0a84d0", width=3 * self.devicePixelRatioF())
        lines = {name: pg.InfiniteLine(movable=True, pen=pen, span=span) for name in ("start_s", "end_s")}
        for name, line in lines.items():
            line.setCursor(Qt.CursorShape.SizeHorCursor)
            line.hide()
            line.sigPositionChangeFinished.connect(lambda line, name=name: dragged.emit(name, line.value()))
            self.tier_plot.addItem(line)
        return lines

    @property
    def duration_s(self) -> float:
        return max(len(self.samples) / RATE_HZ, 0.1)

    def set_theme(self, theme: Theme) -> None:
        self.tiers.theme = theme
        self.setBackground(theme.base)
        self.wave.setPen(theme.text)
        self.hint.setColor(theme.faint)
        self.image.setColorMap(pg.ColorMap([0, 1], [theme.base, theme.text]))
        for plot in self.plots:
            style_plot(plot, theme)

    def set_sound(self, sound: Sound | None) -> None:
        self.samples = np.load(sound.samples, mmap_mode="r") if sound else np.zeros(0, np.int16)
        self.peaks = sound.peaks if sound else np.zeros(1)
        self.select(0, 0)
        self.show_window(0, 6)

    def set_ranges(self, ranges_s: tuple[tuple[float, float], ...]) -> None:
        self.kept.setVisible(bool(ranges_s))
        if ranges_s:
            self.kept.setOpts(
                x0=[each[0] for each in ranges_s], x1=[each[1] for each in ranges_s], y0=-33_000, height=66_000
            )

    def mark_token(self, token: pd.Series | None) -> None:
        for name, line in self.edges.items():
            line.setVisible(token is not None)
            line.setValue(0 if token is None else token[name])
        self.measured.clear()
        if token is not None:
            formants = token[["f1_hz", "f2_hz", "f3_hz"]].dropna().to_numpy(float)
            self.measured.setData(np.full(len(formants), (token.start_s + token.end_s) / 2), formants)
            self.select(token.start_s, token.end_s)

    def mark_turn(self, turn: SpokenTurn | None) -> None:
        for name, line in self.turn_edges.items():
            line.setVisible(turn is not None)
            if not line.moving:
                line.setValue(0 if turn is None else getattr(turn, name))

    def set_track(self, track: Array) -> None:
        self.formants.setData(np.repeat(track[:, 0], 3), np.nan_to_num(track[:, 1:].ravel(), nan=-100))

    def select(self, start_s: float, end_s: float) -> None:
        self.selection_s = (float(start_s), float(end_s))
        for region in self.regions:
            region.setRegion(self.selection_s)
        self.selection_changed.emit()

    def zoom(self, factor: float, about_s: float | None = None) -> None:
        start_s, end_s = self.window_s
        about_s = (start_s + end_s) / 2 if about_s is None else about_s
        self.show_window(about_s + (start_s - about_s) * factor, about_s + (end_s - about_s) * factor)

    def show_window(self, start_s: float, end_s: float) -> None:
        length_s = float(np.clip(end_s - start_s, 0.02, self.duration_s))
        start_s = float(np.clip(start_s, 0, self.duration_s - length_s))
        self.window_s = self.tiers.window_s = (start_s, start_s + length_s)
        for plot in self.plots:
            plot.setXRange(*self.window_s, padding=0)
        self._draw_wave()
        self._draw_spectrogram()
        self.moved.emit()

    def _draw_wave(self) -> None:
        start_s, end_s = self.window_s
        rate, source = (FRAMES_PER_S, self.peaks) if end_s - start_s > 12 else (RATE_HZ, self.samples)
        values = np.asarray(source[int(start_s * rate) : int(end_s * rate) + 1], float)
        times_s = (int(start_s * rate) + np.arange(len(values))) / rate
        if len(values) > 2 * _COLUMNS or source is self.peaks:
            edges = np.unique(np.linspace(0, len(values) - 1, _COLUMNS).astype(int))
            highs = np.maximum.reduceat(values, edges)
            lows = -highs if source is self.peaks else np.minimum.reduceat(values, edges)
            times_s, values = np.repeat(times_s[edges], 2), np.column_stack([highs, lows]).ravel()
        self.wave.setData(times_s, values)

    def _draw_spectrogram(self) -> None:
        start_s, end_s = self.window_s
        drawn = end_s - start_s <= _LONGEST_SPECTROGRAM_S and len(self.samples) > len(_WINDOW)
        self.image.setVisible(drawn)
        self.hint.setVisible(not drawn and len(self.samples) > 0)
        self.hint.setPos((start_s + end_s) / 2, _TOP_HZ / 2)
        if drawn:
            centres = ((start_s + (np.arange(_COLUMNS) + 0.5) / _COLUMNS * (end_s - start_s)) * RATE_HZ).astype(int)
            frames = self.samples[(centres[:, None] + np.arange(-81, 80)).clip(0, len(self.samples) - 1)].astype(
                np.float32
            )
            spectra = np.abs(np.fft.rfft((frames[:, 1:] - 0.97 * frames[:, :-1]) * _WINDOW, 256))
            level_db = 20 * np.log10(spectra[:, : _TOP_HZ * 256 // RATE_HZ] + 1)
            top_db = max(float(level_db.max()), 80)
            self.image.setImage(level_db, levels=(top_db - _DYNAMIC_RANGE_DB, top_db))
            self.image.setRect(QRectF(start_s, -RATE_HZ / 512, end_s - start_s, _TOP_HZ))
