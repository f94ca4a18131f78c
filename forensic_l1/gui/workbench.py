"""An open case: its steps above, and the signal below them."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QSplitter, QTabWidget

from forensic_l1.gui.pages.case import CasePage
from forensic_l1.gui.pages.evidence import EvidencePage
from forensic_l1.gui.pages.report import ReportPage
from forensic_l1.gui.pages.review import ReviewPage
from forensic_l1.gui.pages.voices import VoicesPage
from forensic_l1.gui.pages.vowels import VowelPage
from forensic_l1.gui.session import Session
from forensic_l1.gui.signal.view import SignalView
from forensic_l1.gui.theme import Theme
from forensic_l1.gui.tools import Tools
from forensic_l1.gui.turns import TurnState
from forensic_l1.gui.widgets import named

STEPS = ("Case", "Voices", "Review", "Vowels", "Evidence", "Report")


class Workbench(QSplitter):
    def __init__(self, session: Session, tools: Tools, theme: Theme) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self.session = session
        self.turns = TurnState(session)
        self.signal = SignalView(session, self.turns, theme)
        self.case, self.voices = CasePage(session), VoicesPage(self.turns, self.signal, theme)
        self.review, self.vowels = ReviewPage(session), VowelPage(session, theme)
        self.evidence, self.report = EvidencePage(session, theme), ReportPage(session, tools)
        self.steps = named(QTabWidget(documentMode=True), "Steps")
        pages = (self.case, self.voices, self.review, self.vowels, self.evidence, self.report)
        for number, (page, title) in enumerate(zip(pages, STEPS), 1):
            self.steps.addTab(page, f"  {number}. {title}  ")
        self.addWidget(self.steps)
        self.addWidget(self.signal)
        self.setSizes([385, 295])
        self.setStretchFactor(0, 3)
        self.setStretchFactor(1, 2)
        self.steps.currentChanged.connect(
            lambda _: self.signal.setVisible(self.steps.currentWidget() is not self.report)
        )
        self.case.question.review_wanted.connect(lambda: self.steps.setCurrentWidget(self.review))
        self.case.question.results_wanted.connect(self.show_results)
        self.evidence.results_wanted.connect(self.show_results)
        self.turns.changed.connect(self._mark_voices)
        session.opened.connect(lambda: self.steps.setCurrentIndex(0))

    def _mark_voices(self) -> None:
        """The page is not switched by itself: the analyst may be typing or clicking in another."""
        place = self.steps.indexOf(self.voices)
        self.steps.tabBar().setTabTextColor(place, QColor("#c26a00") if self.turns.undecided else QColor())

    def show_results(self) -> None:
        self.voices.list.finish_editing()
        self.session.show_results()
        self.steps.setCurrentWidget(self.voices if self.turns.undecided else self.evidence)

    def set_theme(self, theme: Theme) -> None:
        for each in (self.voices, self.vowels, self.evidence, self.signal):
            each.set_theme(theme)
