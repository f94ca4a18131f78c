"""Step 4: the questioned vowels over any reference L1s, or against another recording."""

import html
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from forensic_l1.gui import dialogs
from forensic_l1.gui.pages.propositions import weights_in
from forensic_l1.gui.plots import glyph, series_pen, style_plot
from forensic_l1.gui.session import Session
from forensic_l1.gui.theme import Theme
from forensic_l1.gui.widgets import STRETCH, CheckList, button, column, combo, holder, label, row
from forensic_l1.gui.worker import tasks
from forensic_l1.gui.worker.messages import VowelPlot
from forensic_l1.inputs.phones import IPA, VOWELS
from forensic_l1.report.vowel_shapes import MONOPHTHONGS, Group, axis_label, density_rows, in_view
from forensic_l1.report.wording import l1_label
from forensic_l1.storage import Array

_MOST_L1S = 6
_MOST_TOKENS_PER_VOWEL = 150


class VowelPage(QWidget):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self.session, self.theme = session, theme
        self.plot: VowelPlot | None = None
        self.other: Path | None = None
        self.scatters: list[pg.ScatterPlotItem] = []
        self._rings: list[pg.ScatterPlotItem] = []
        self._propositions = ("", "")
        self._listed: Sequence[str] = ()
        self.l1s = CheckList("Reference L1s to show", self._ask)
        layouts = [
            ("Overlaid", "overlaid"),
            ("Side by side", "apart"),
            ("Densities of F1, F2 and duration", "densities"),
        ]
        styles = [
            ("Ellipses", "ellipses"),
            ("MVKD contours", "contours"),
            ("Means", "means"),
            ("Speakers' points", "points"),
        ]
        vowels = [
            ("Monophthongs", " ".join(MONOPHTHONGS)),
            ("All vowels", " ".join(VOWELS)),
            *((f"/{IPA[v]}/", v) for v in VOWELS),
        ]
        self.arrangement, self.look = (
            combo("Layout", layouts, self._ask),
            combo("How to draw populations", styles, self._ask),
        )
        self.units = combo("Units", [("Normalised", "normalised"), ("Hz", "Hz"), ("Bark", "Bark")], self._ask)
        self.vowels = combo("Vowels", vowels, self._ask)
        self.compare = button(
            "Compare a recording…", self._compare, tip="Show another recording's vowels. It is not added to the case."
        )
        self.canvas = pg.GraphicsLayoutWidget()
        self.canvas.setAccessibleName("Vowel plot")
        self.hint = label(role="faint", wrap=False)
        controls = row(
            self.arrangement,
            self.look,
            self.units,
            self.vowels,
            self.hint,
            STRETCH,
            self.compare,
            button("Export…", self._export),
        )
        right = column(controls, self.canvas, grow=self.canvas)
        self.setLayout(row(holder(column(label("Reference L1s", "heading"), self.l1s), width=150), right, grow=right))
        session.opened.connect(self._opened)
        session.reference_loaded.connect(self._fill)
        session.viewed.connect(self._ask)
        session.token_selected.connect(self._ring)

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self._draw(self.plot)

    def _opened(self) -> None:
        self.other, self._listed = None, ()
        self._draw(None)

    def _fill(self) -> None:
        if self.session.meta and self.session.meta.l1s != self._listed:
            self._tick_the_propositions()

    def _tick_the_propositions(self) -> None:
        if self.session.meta:
            self._listed = self.session.meta.l1s
            self._propositions = (self.session.file.h1, self.session.file.h2)
            self.l1s.fill(
                [(l1_label(l1), l1) for l1 in self.session.meta.l1s],
                list(weights_in(",".join(self._propositions)))[:_MOST_L1S],
            )

    def showEvent(self, event: QShowEvent) -> None:
        if self.session.folder and self._propositions != (self.session.file.h1, self.session.file.h2):
            self._tick_the_propositions()
        self._ask()

    def _ask(self) -> None:
        if self.isVisible() and len(self.session.view.tokens):
            self.look.setEnabled(self.arrangement.currentData() != "densities")
            choices = (tuple(self.vowels.currentData().split()), self.units.currentData(), self.look.currentData())
            # H1 comes first, so that it has the same colour as in the evidence.
            l1s = sorted(self.l1s.ticked(), key=lambda l1: l1 not in weights_in(self.session.file.h1))
            request = self.session.worker.view(
                tasks.vowels.vowel_plot, self.session.case, l1s[:_MOST_L1S], *choices, self.other
            )
            request.then(self._draw, self._failed)

    def _failed(self, message: str) -> None:
        self.other = None
        self.session.problem.emit(message)

    def _compare(self) -> None:
        self.other = (
            None
            if self.other
            else dialogs.pick_file(self, "Choose a recording with a TextGrid or transcript", dialogs.RECORDINGS)
        )
        self._ask()

    def _export(self) -> None:
        if self.plot and self.session.folder:
            path = dialogs.pick_new(
                self, "Export the plot", self.session.folder / "vowels.svg", "Pictures (*.svg *.pdf *.png)"
            )
            choices = (self.arrangement.currentData(), self.look.currentData(), self.units.currentData())
            if path:
                case, replacing = self.session.case, path.exists()
                request = self.session.worker.ask(
                    tasks.exports.export_plot, case, self.plot, *choices, path, force=replacing
                )
                request.then(self.session.notice.emit)

    def _draw(self, plot: VowelPlot | None) -> None:
        self.plot, self.scatters, self._rings = plot, [], []
        self.compare.setText("Stop comparing" if self.other else "Compare a recording…")
        self.canvas.clear()
        self.canvas.setBackground(self.theme.base)
        if plot is None:
            return
        hints = {
            "There are no measured vowels. Add a transcript.": not any(each.samples for each in plot.recordings),
            f"Only the first {_MOST_L1S} L1s are shown.": len(self.l1s.ticked()) > _MOST_L1S,
            "Click a small symbol to hear it.": self.arrangement.currentData() != "densities",
        }
        self.hint.setText(next((text for text, applies in hints.items() if applies), ""))
        if self.arrangement.currentData() == "densities":
            self._densities(plot)
        else:
            self._space(plot)
            self._ring()

    def _panel(self, *, legend: bool = True, **labels: str) -> pg.PlotItem:
        panel = self.canvas.addPlot()
        style_plot(panel, self.theme, **labels)
        if legend:
            panel.addLegend(offset=(4, -4), labelTextColor=self.theme.text, verSpacing=-6)
        return panel

    def _space(self, plot: VowelPlot) -> None:
        units, apart = self.units.currentData(), self.arrangement.currentData() == "apart"
        count = max(1, len(plot.populations)) if apart else 1
        panels = [self._panel(left=axis_label(0, units), bottom=axis_label(1, units)) for _ in range(count)]
        extent = [np.zeros((0, 2))]
        for number, (group, outlines) in enumerate(zip(plot.populations, plot.outlines)):
            panel, pen = panels[number * apart], series_pen(self.theme, number, 1)
            lines = np.concatenate([np.vstack([line, [np.nan, np.nan]]) for line in outlines] or [np.zeros((0, 2))])
            panel.plot(
                lines[:, 1], lines[:, 0], pen=pen, connect="finite", antialias=True, name=html.escape(group.name)
            )
            if self.look.currentData() == "points" and group.samples:
                points = np.concatenate([each.values for each in group.samples.values()])
                panel.addItem(pg.ScatterPlotItem(points[:, 1], points[:, 0], size=4, pen=None, brush=pen.color()))
            means = np.array([each.mean[:2] for each in group.samples.values()]).reshape(-1, 2)
            symbols = [glyph(IPA[vowel]) for vowel in group.samples]
            panel.addItem(
                pg.ScatterPlotItem(
                    means[:, 1], means[:, 0], symbol=symbols, size=26, pen=pen.color(), brush=pen.color()
                )
            )
            extent += [lines, means]
        for panel in panels:
            for number, group in enumerate(each for each in plot.recordings if each.samples):
                extent.append(self._tokens(panel, group, (self.theme.text, "#b0409c", "#7a8a00")[number % 3]))
            self._rings.append(pg.ScatterPlotItem(size=24, brush=None, pen=pg.mkPen("#d6336c", width=2)))
            panel.addItem(self._rings[-1])
            panel.invertX()
            panel.invertY()
        if len(everything := np.concatenate(extent)):
            (f1_low, f2_low), (f1_high, f2_high) = (np.nanmin(everything, axis=0), np.nanmax(everything, axis=0))
            for panel in panels:
                panel.setRange(xRange=(f2_low, f2_high), yRange=(f1_low, f1_high), padding=0.06)

    def _tokens(self, panel: pg.PlotItem, group: Group, colour: str) -> Array:
        shown = {
            vowel: slice(None, None, len(each.values) // _MOST_TOKENS_PER_VOWEL + 1)
            for vowel, each in group.samples.items()
        }
        points = np.concatenate([each.values[shown[vowel], :2] for vowel, each in group.samples.items()])
        rows = np.concatenate(
            [
                group.rows.get(vowel, np.full(len(each.values), -1))[shown[vowel]]
                for vowel, each in group.samples.items()
            ]
        )
        symbols = [glyph(IPA[vowel]) for vowel, each in group.samples.items() for _ in each.values[shown[vowel]]]
        scatter = pg.ScatterPlotItem(
            points[:, 1], points[:, 0], data=rows, symbol=symbols, size=14, pen=None, brush=colour
        )
        scatter.sigClicked.connect(lambda _, hits, __: self.session.select(int(hits[0].data())))
        panel.addItem(scatter)
        panel.legend.addItem(
            pg.ScatterPlotItem(symbol=glyph("ə"), size=14, pen=None, brush=colour), html.escape(group.name)
        )
        self.scatters.append(scatter)
        return points[in_view(points, group)]

    def _ring(self) -> None:
        points = [
            group.samples[vowel].values[rows == self.session.selected]
            for group in (self.plot.recordings if self.plot else ())
            for vowel, rows in group.rows.items()
        ]
        found = np.concatenate(points or [np.zeros((0, 3))])
        for ring in self._rings:
            ring.setData(found[:, 1], found[:, 0])

    def _densities(self, plot: VowelPlot) -> None:
        vowels = self.vowels.currentData().split()
        for measure in range(3):
            panel = self._panel(bottom=axis_label(measure, self.units.currentData()), legend=False)
            if measure == 2:
                panel.addLegend(offset=(-4, 4), labelTextColor=self.theme.text, verSpacing=-6)
            panel.getAxis("left").setTicks([[(-place, IPA[vowel]) for place, vowel in enumerate(vowels)]])
            for number, (group, curves) in enumerate(
                zip(plot.populations, density_rows(plot.populations, vowels, measure))
            ):
                panel.plot(
                    curves[:, 0],
                    -curves[:, 1],
                    pen=series_pen(self.theme, number, 1),
                    connect="finite",
                    antialias=True,
                    name=html.escape(group.name),
                )
            for group, colour in zip(plot.recordings, (self.theme.text, "#b0409c", "#7a8a00")):
                means = np.array([(each.mean[measure], -vowels.index(v)) for v, each in group.samples.items()]).reshape(
                    -1, 2
                )
                panel.addItem(
                    pg.ScatterPlotItem(
                        *means.T, symbol="t1", size=9, pen=None, brush=colour, name=html.escape(group.name)
                    )
                )
