"""An open case: the five steps above, and the signal below them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QTabWidget

from forensic_l1.gui.case_page import CasePage
from forensic_l1.gui.evidence_page import EvidencePage
from forensic_l1.gui.report_page import ReportPage
from forensic_l1.gui.review_page import ReviewPage
from forensic_l1.gui.session import Session
from forensic_l1.gui.signal_view import SignalView
from forensic_l1.gui.theme import Theme
from forensic_l1.gui.tools import Tools
from forensic_l1.gui.vowel_page import VowelPage
from forensic_l1.gui.widgets import named

STEPS = ("Case", "Review", "Vowels", "Evidence", "Report")


class Workbench(QSplitter):
    def __init__(self, session: Session, tools: Tools, theme: Theme) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self.session = session
        self.case, self.review, self.vowels = (CasePage(session), ReviewPage(session), VowelPage(session, theme))
        self.evidence, self.report = EvidencePage(session, theme), ReportPage(session, tools)
        self.signal = SignalView(session, theme)
        self.steps = named(QTabWidget(documentMode=True), "Steps")
        for number, (page, title) in enumerate(
            zip((self.case, self.review, self.vowels, self.evidence, self.report), STEPS), 1
        ):
            self.steps.addTab(page, f"  {number}. {title}  ")
        self.addWidget(self.steps)
        self.addWidget(self.signal)
        self.setSizes([410, 270])
        self.setStretchFactor(0, 3)
        self.setStretchFactor(1, 2)
        self.steps.currentChanged.connect(
            lambda _: self.signal.setVisible(self.steps.currentWidget() is not self.report)
        )
        self.case.review_wanted.connect(lambda: self.steps.setCurrentWidget(self.review))
        self.case.results_wanted.connect(self.show_results)
        self.evidence.results_wanted.connect(self.show_results)
        session.opened.connect(lambda: self.steps.setCurrentIndex(0))

    def show_results(self) -> None:
        self.session.show_results()
        self.steps.setCurrentWidget(self.evidence)

    def set_theme(self, theme: Theme) -> None:
        for each in (self.vowels, self.evidence, self.signal.plot):
            each.set_theme(theme)
