"""Step 5: the result, both families side by side, why, and how far it can be trusted."""

import html

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QScrollArea,
    QStackedLayout,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from forensic_l1.case.result import Result, SystemResult
from forensic_l1.gui.plots import series_pen, style_plot
from forensic_l1.gui.session import Session
from forensic_l1.gui.theme import Theme
from forensic_l1.gui.widgets import KEY, STRETCH, Grid, button, column, combo, fill_combo, holder, label, named, row
from forensic_l1.report import wording
from forensic_l1.report.conclusion import qualifications_of
from forensic_l1.report.wording import l1_label, ordered, percent, signed
from forensic_l1.systems import COMBINED, title_of


class EvidencePage(QWidget):
    results_wanted = Signal()

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self.session, self.theme = session, theme
        self.headline, self.caution, self.detail = (label(role="lead"), label(role="caution"), label(role="faint"))
        self.bars, self.tippett = pg.PlotWidget(), pg.PlotWidget()
        self.bars.setAccessibleName("Log LR of each system")
        self.tippett.setAccessibleName("Tippett plot")
        self.tippett.addLegend(offset=(4, -16), verSpacing=-6)
        self.system = combo("System to explain", [], self._fill_tab)
        self.terms = named(QTreeWidget(columnCount=2), "Terms of the log LR")
        self.terms.setHeaderLabels(["Sound and measurement (click to hear it)", "log LR"])
        self.terms.header().setStretchLastSection(False)
        self.terms.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.terms.setColumnWidth(1, 60)
        self.terms.currentItemChanged.connect(self._term_chosen)
        self.pairwise, self.validation, self.condition = (
            Grid("Pairwise log LRs"),
            Grid("Validation"),
            label(role="faint"),
        )
        self.tabs = named(QTabWidget(), "Details of the evidence")
        self.tabs.addTab(self.terms, "Explanation")
        self.tabs.addTab(self.pairwise, "Every pair")
        self.tabs.addTab(holder(column(self.validation, self.condition)), "Validation")
        self.tabs.addTab(self.tippett, "Tippett plot")
        self.tabs.setCornerWidget(self.system)
        self.tabs.currentChanged.connect(self._fill_tab)
        self.body = holder(row(holder(column(self.bars), width=390), self.tabs, grow=self.tabs))
        self.waiting = label("No result has been asked for with the current propositions and material.", wrap=False)
        ask = button("Show the result", self.results_wanted.emit, "primary", "Ctrl+R")
        self.stack = QStackedLayout()
        self.stack.addWidget(
            holder(column(STRETCH, row(STRETCH, self.waiting, STRETCH), row(STRETCH, ask, STRETCH), STRETCH))
        )
        remarks = named(QScrollArea(widgetResizable=True), "Cautions")
        remarks.setFrameShape(QScrollArea.Shape.NoFrame)
        remarks.setWidget(holder(column(self.caution, self.detail, STRETCH)))
        remarks.setMinimumWidth(330)
        below = row(remarks, self.body, grow=self.body)
        self.stack.addWidget(holder(column(self.headline, below, grow=below)))
        self.setLayout(column(self.stack))
        session.viewed.connect(self._viewed)
        session.opened.connect(self._viewed)

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self._viewed()

    def showEvent(self, event: QShowEvent) -> None:
        self._viewed()

    def _viewed(self) -> None:
        finding = self.session.view.finding
        self.stack.setCurrentIndex(finding is not None)
        if finding is None or not self.isVisible():
            return
        result = finding.result
        self.headline.setText(finding.headline)
        texts = {
            self.caution: "\n".join(f"• {each}" for each in finding.cautions),
            self.detail: " ".join([*qualifications_of(result), *result.notes]),
        }
        for widget, text in texts.items():
            widget.setText(text)
            widget.setVisible(bool(text))
        self.body.setVisible(result.status == "ok")
        if result.status == "ok":
            fill_combo(
                self.system, [(title_of(name), name) for name in ordered(result)], self.system.currentData() or COMBINED
            )
            for place in (0, 2, 3):
                self.tabs.setTabVisible(place, result.conclusion is not None)
            self._draw_bars(result)
            self._fill_tab()

    def _draw_bars(self, result: Result) -> None:
        if result.conclusion:
            values = {title_of(name): result.systems[name].log10_lr or 0.0 for name in ordered(result)}
            caption = "← H2      log LR      H1 →"
        else:
            values, caption = wording.ranking(result), "log likelihood against the average L1"
        panel, numbers = self.bars.getPlotItem(), list(values.values())
        panel.clear()
        self.bars.setBackground(self.theme.base)
        style_plot(panel, self.theme, bottom=caption)
        brushes = [self.theme.series[int(value < 0)] for value in numbers]
        panel.addItem(
            pg.BarGraphItem(x0=0, y=-np.arange(len(values)), width=numbers, height=0.6, brushes=brushes, pen=None)
        )
        panel.addItem(pg.InfiniteLine(0, pen=self.theme.faint))
        panel.getAxis("left").setTicks(
            [[(-place, f"{name}  {signed(value)}") for place, (name, value) in enumerate(values.items())]]
        )
        panel.getAxis("left").setWidth(230 if result.conclusion else 130)
        reach = max(2, *map(abs, numbers))
        panel.setMouseEnabled(False, False)
        panel.setRange(xRange=(-reach, reach), yRange=(0.5 - len(values), 0.5))

    def _fill_tab(self) -> None:
        result = self.session.view.result
        if result is not None and (system := result.systems.get(self.system.currentData())):
            fill = (self._fill_terms, self._fill_pairwise, self._fill_validation, self._draw_tippett)
            self.system.setEnabled(self.tabs.currentIndex() < 2)
            fill[self.tabs.currentIndex()](result, system)

    def _fill_terms(self, result: Result, system: SystemResult) -> None:
        self.terms.clear()
        if (parts := system.explanation) is None:
            return
        for driver in system.drivers:
            item = QTreeWidgetItem(
                self.terms, [wording.driver_sentence(driver, wording.sides_of(result)), signed(driver.log10_lr)]
            )
            item.setToolTip(0, f"<p>{html.escape(item.text(0))}</p>")
            item.setData(0, KEY, driver.examples[0].row if driver.examples else None)
            for example in driver.examples:
                QTreeWidgetItem(item, [f"{example.word} at {example.start_s:.2f} s"]).setData(0, KEY, example.row)
        others = sum(each.log10_lr for each in parts.terms) - sum(each.log10_lr for each in system.drivers)
        rest = {
            "All other sounds": others,
            "Not traceable to sounds": parts.untraced,
            "Offset": parts.offset,
            "Bound": parts.bound,
        }
        for title, value in (rest | {"Total": system.log10_lr or 0.0}).items():
            QTreeWidgetItem(self.terms, [title, signed(value)]).setForeground(0, QColor(self.theme.faint))

    def _term_chosen(self, item: QTreeWidgetItem | None) -> None:
        if item is not None and item.data(0, KEY) is not None:
            self.session.select(item.data(0, KEY))

    def _fill_pairwise(self, result: Result, system: SystemResult) -> None:
        table = system.pairwise
        rows = [[l1_label(a), *(signed(table[a][b], 1) if a != b else "" for b in table)] for a in table]
        self.pairwise.fill(["Row against", *map(wording.short_label, table)], rows, stretch=None)
        for i, a in enumerate(table):
            for j, b in enumerate(table, 1):
                colour = QColor(self.theme.series[int(table[a].get(b, 0) < 0)])
                colour.setAlphaF(min(abs(table[a].get(b, 0)) / 5, 0.4))
                if cell := self.pairwise.item(i, j):
                    cell.setBackground(colour)

    def _fill_validation(self, result: Result, system: SystemResult) -> None:
        rows = [
            (
                title_of(name),
                f"{p.cllr:.2f}",
                "{:.2f} to {:.2f}".format(*p.cllr_interval),
                percent(p.h1_misleading),
                percent(p.h2_misleading),
            )
            + (" to ".join(map(signed, p.log10_bounds)),)
            for name in ordered(result)
            if (p := result.systems[name].performance)
        ]
        self.validation.fill(("System", "Cllr", "95% interval", "Wrong if H1*", "Wrong if H2*", "Bounds"), rows)
        meta, matched = self.session.meta, ""
        if result.scores and meta:
            matched = f" Matched condition: {wording.condition(result.scores.condition, meta)}."
        self.condition.setText(f"* Each L1 counts by its weight, not by its number of speakers.{matched}")

    def _draw_tippett(self, result: Result, system: SystemResult) -> None:
        panel, finding = self.tippett.getPlotItem(), self.session.view.finding
        trials = finding.trials if finding else None
        panel.clear()
        self.tippett.setBackground(self.theme.base)
        panel.legend.setLabelTextColor(self.theme.text)
        style_plot(panel, self.theme, left="speakers (%)", bottom="combined log LR, before bounding")
        if trials and result.conclusion:
            for number, (name, (log10_lrs, shares)) in enumerate(
                zip(("H1 true: at or below", "H2 true: at or above"), trials.tippett())
            ):
                panel.plot(log10_lrs, 100 * shares, pen=series_pen(self.theme, number), name=name, antialias=True)
            panel.addItem(
                pg.InfiniteLine(
                    result.conclusion.unbounded_log10_lr,
                    pen=self.theme.text,
                    label="this case",
                    labelOpts={"color": self.theme.text, "position": 0.3, "fill": self.theme.base},
                ),
                ignoreBounds=False,
            )
            panel.addItem(pg.InfiniteLine(0, pen=self.theme.faint))
