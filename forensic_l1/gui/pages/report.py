"""Step 6: the analyst's own words, a preview, and export, signing and disclosure."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QByteArray, QIODevice, QSignalBlocker, QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtPdf import QPdfDocument
from PySide6.QtPdfWidgets import QPdfView
from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QWidget

from forensic_l1.case.layout import PDF, is_signed
from forensic_l1.gui import dialogs
from forensic_l1.gui.session import Session
from forensic_l1.gui.tools import Tools
from forensic_l1.gui.widgets import button, column, holder, label, named, row
from forensic_l1.gui.worker.tasks import exports
from forensic_l1.report.laboratory import load_laboratory


class ReportPage(QWidget):
    def __init__(self, session: Session, tools: Tools) -> None:
        super().__init__()
        self.session = session
        self.exported: Path | None = None
        self.editors = {
            name: named(QPlainTextEdit(tabChangesFocus=True), name.title()) for name in ("opinion", "declaration")
        }
        for name, editor in self.editors.items():
            editor.textChanged.connect(lambda name=name: self._typed(name))
        self.clips = QCheckBox("Embed short clips of the evidence audio in the HTML")
        self.export = button("Export the report…", self.export_report, "primary", "Ctrl+E")
        self.afterwards = [
            button("Sign…", lambda: tools.sign(self.exported)),
            button("Disclosure…", lambda: tools.disclose(self.exported), tip="One archive for the other side"),
            button("Show folder", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.exported)))),
        ]
        self.state = label(role="faint")
        self.document, self.viewer, self._buffer = QPdfDocument(self), QPdfView(), QBuffer(self)
        self.viewer.setAccessibleName("Preview of the report")
        self.viewer.setDocument(self.document)
        self.viewer.setPageMode(QPdfView.PageMode.MultiPage)
        self.viewer.setZoomMode(QPdfView.ZoomMode.FitToWidth)
        left = column(
            label("Your opinion", "heading"),
            self.editors["opinion"],
            label("Your declaration", "heading"),
            self.editors["declaration"],
            self.clips,
            self.export,
            row(*self.afterwards),
            self.state,
        )
        self.setLayout(row(holder(left, width=400), self.viewer, grow=self.viewer))
        self._pause = QTimer(self, singleShot=True, interval=1200)
        self._pause.timeout.connect(self.preview)
        session.opened.connect(self._opened)
        session.viewed.connect(self.preview)
        session.changed.connect(self._outdate)
        session.changed.connect(self._fill)
        tools.laboratory_changed.connect(self._outdate)
        tools.laboratory_changed.connect(self.preview)
        tools.signed.connect(self.preview)

    def _outdate(self) -> None:
        """What is signed or disclosed from here must be what the preview shows."""
        self._exported(None)

    def _opened(self) -> None:
        self._exported(None)
        self.document.close()
        self._fill()

    def _fill(self) -> None:
        for name, editor in self.editors.items():
            if editor.toPlainText() != (text := getattr(self.session.file.details, name)):
                with QSignalBlocker(editor):
                    editor.setPlainText(text)
        self._pause.start()

    def _typed(self, name: str) -> None:
        self.session.edit_details(f"the {name}", **{name: self.editors[name].toPlainText()})

    @property
    def _ready(self) -> bool:
        finding = self.session.view.finding
        return finding is not None and not finding.stored

    def showEvent(self, event: QShowEvent) -> None:
        self.preview()

    def preview(self) -> None:
        if not self.isVisible():
            return
        self.editors["declaration"].setPlaceholderText(load_laboratory().declaration)
        self.export.setEnabled(self._ready)
        if self.exported and is_signed(self.exported):
            self._show((self.exported / PDF).read_bytes())
        elif self._ready:
            self._exported(self.exported)
            self.session.worker.view(exports.preview_report, self.session.case).then(self._show)
        else:
            self.state.setText(
                self.session.view.wanting or "Show the result first (step 5). The report will then appear here."
            )
            self.document.close()

    def _show(self, pdf: bytes) -> None:
        position = self.viewer.verticalScrollBar().value()
        self.document.close()
        self._buffer.close()
        self._buffer.setData(QByteArray(pdf))
        self._buffer.open(QIODevice.OpenModeFlag.ReadOnly)
        self.document.load(self._buffer)
        self.viewer.verticalScrollBar().setValue(position)

    def export_report(self) -> None:
        if not self._ready or self.session.folder is None:
            self.session.problem.emit(self.session.view.wanting or "Show the result before you export the report.")
        elif out := dialogs.pick_new(self, "Name a new folder for the report", self.session.folder / "report"):
            case = self.session.case

            def done(folder: Path) -> None:
                self.session.notice.emit(f"The report is in {folder}")
                self._exported(folder if self.session.file == case.file else None)

            self.session.worker.ask(exports.export_report, case, out, self.clips.isChecked()).then(done)

    def _exported(self, folder: Path | None) -> None:
        self.exported = folder
        self.state.setText(
            f"Exported as '{folder.name}'. After any change, export it again."
            if folder
            else "Export the report as HTML and PDF, then sign it."
        )
        for each in self.afterwards:
            each.setEnabled(folder is not None)
