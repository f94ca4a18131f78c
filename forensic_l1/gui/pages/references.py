"""Browsing, choosing, building and validating references."""

from pathlib import Path

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from forensic_l1.gui import dialogs
from forensic_l1.gui.dialogs import Field
from forensic_l1.gui.session import Session
from forensic_l1.gui.widgets import STRETCH, Grid, button, column, holder, label, row
from forensic_l1.gui.worker.tasks import tools, views
from forensic_l1.reference.store import Meta
from forensic_l1.report.wording import l1_label

_KINDS = "References (*.l1ref);;All files (*)"
_MOST_ROWS = 300


class ReferencesPage(QWidget):
    closed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.path: Path | None = None
        self.meta: Meta | None = None
        self.title, self.about = label(role="heading"), label(role="faint")
        self.l1s, self.speakers = Grid("L1s of the reference"), Grid("Speakers of the selected L1")
        self.l1s.itemSelectionChanged.connect(self._list_speakers)
        self.use = button("Use for this case", self._use, "primary")
        controls = row(
            button("‹ Back", self.closed.emit),
            STRETCH,
            button("Bundled", lambda: self.browse(None)),
            button("Open…", self._open),
            button("Build from a folder…", self._build),
            button("Validate…", self._validate),
            self.use,
        )
        tables = row(holder(column(self.l1s), width=260), self.speakers)
        self.setLayout(column(controls, self.title, self.about, tables, grow=tables))

    def browse(self, path: Path | None) -> None:
        self.use.setEnabled(self.session.folder is not None)
        self.session.worker.ask(views.describe_reference, path).then(lambda meta: self._show(path, meta))

    def _show(self, path: Path | None, meta: Meta) -> None:
        self.path, self.meta = path, meta
        self.title.setText(f"{meta.name}{'' if path else ' (bundled)'}: {len(meta.speakers)} speakers")
        notes = " ".join(note if len(note) < 200 else f"{note[:120]}…" for note in meta.notes[:4])
        self.about.setText(
            f"{meta.credit} Systems: {', '.join(meta.systems)}. Validated channels: "
            f"{', '.join(meta.least_snr_db)}. {notes}".strip()
        )
        self.l1s.clearSelection()
        self.l1s.fill(
            ("L1", "Speakers"), [(l1_label(l1), str(sum(each.l1 == l1 for each in meta.speakers))) for l1 in meta.l1s]
        )
        self.l1s.selectRow(0)

    def _list_speakers(self) -> None:
        if self.meta and self.l1s.selectedItems():
            l1 = self.meta.l1s[self.l1s.selectedItems()[0].row()]
            members = sorted((each for each in self.meta.speakers if each.l1 == l1), key=lambda each: each.name)[
                :_MOST_ROWS
            ]
            header = ["speaker", *(name.replace("_", " ") for name in members[0].details)]
            self.speakers.fill(header, [[each.name, *each.details.values()] for each in members], stretch=None)

    def _open(self) -> None:
        if path := dialogs.pick_file(self, "Open a reference", _KINDS):
            self.browse(path)

    def _use(self) -> None:
        self.session.use_reference(self.path)
        self.closed.emit()

    def _build(self) -> None:
        explanation = (
            "The folder needs a speakers.csv with the columns speaker and l1, and each speaker's recording with its "
            "TextGrid or transcript. A build takes about 7 s a speaker on two cores, and resumes if it is cancelled."
        )
        fields = (
            Field("Corpus folder", kind="folder"),
            Field("Only speakers with (as sex=male; age<40)", required=False),
            Field("Quick: validate clean speech with TextGrids only", kind="tick"),
        )
        answers = dialogs.ask(self, "Build a reference", explanation, *fields, accept="Build…")
        if answers and (
            out := dialogs.pick_new(self, "Save the reference", Path.home() / f"{Path(answers[0]).name}.l1ref", _KINDS)
        ):
            where = [each for each in answers[1].split(";") if each.strip()]
            corpus, quick = Path(answers[0]), bool(answers[2])
            request = self.session.worker.ask(
                tools.build_reference, corpus, out, where, quick=quick, force=out.exists()
            )
            request.then(self.browse)

    def _validate(self) -> None:
        if out := dialogs.pick_new(self, "Name a folder for the validation report", Path.home() / "validation"):
            self.session.worker.ask(tools.validate_reference, self.path, out).then(self._validated)

    def _validated(self, report: Path) -> None:
        self.session.notice.emit(f"The validation report is {report}")
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(report)))
