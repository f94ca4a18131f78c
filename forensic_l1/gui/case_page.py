"""Step 1: the case's details, its recordings and the propositions, all before any result."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QListWidget, QPlainTextEdit, QWidget

from forensic_l1.evidence.propositions import REST
from forensic_l1.gui import dialogs
from forensic_l1.gui.session import Session
from forensic_l1.gui.widgets import KEY, STRETCH, CheckList, button, column, holder, label, named, row
from forensic_l1.report.wording import l1_label
from forensic_l1.systems import SYSTEMS


class CasePage(QWidget):
    review_wanted = Signal()
    results_wanted = Signal()
    references_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        form, self.fields = QFormLayout(), {}
        for name, title in (
            ("reference", "Case reference"),
            ("analyst", "Analyst"),
            ("question", "Question"),
            ("notes", "Notes"),
        ):
            editor = self.fields[name] = named(QLineEdit(), title)
            editor.textEdited.connect(lambda text, name=name: session.edit_details(**{name: text}))
            form.addRow(title, editor)
        self.recordings = named(QListWidget(), "Recordings of the questioned speaker", height=64)
        self.remove = button("Remove", lambda: session.remove_recording(self._number()))
        self.summary = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "State of the material")
        self.summary.setMinimumHeight(40)
        files = row(
            button(
                "Add recording…",
                partial(self._add, "recording", dialogs.RECORDINGS),
                tip="Pool another recording of this speaker",
            ),
            button(
                "TextGrid…",
                partial(self._add, "textgrid", "TextGrids (*.TextGrid *.textgrid)"),
                tip="For the selected recording",
            ),
            button(
                "Transcript file…",
                partial(self._add, "transcript", "Text (*.txt *.lab)"),
                tip="For the selected recording",
            ),
            self.remove,
        )
        left = column(
            label("Details", "heading"),
            form,
            label("Recordings", "heading"),
            self.recordings,
            files,
            self.summary,
            grow=self.summary,
        )

        self.h1, self.h2 = (CheckList(f"L1s of {name}", self._propositions_ticked) for name in ("H1", "H2"))
        self.systems = CheckList("Systems", self._systems_ticked)
        self.reference = label(role="faint")
        self.bounds = label(role="lead")
        self.show_results = button("Show the result", self.results_wanted.emit, "primary", "Ctrl+R")
        self.rank = button("Rank the L1s, with no conclusion", self.results_wanted.emit)
        review = button(
            "Review the tokens first",
            self.review_wanted.emit,
            tip="Corrections made before a result is seen count in the conclusion",
        )
        lists = row(
            column(label("H1: the first language is", "heading"), self.h1),
            column(label("H2: the first language is", "heading"), self.h2),
            column(
                label("Systems", "heading"),
                self.systems,
                self.reference,
                button("References…", self.references_wanted.emit),
            ),
        )
        right = column(lists, self.bounds, row(self.rank, STRETCH, review, self.show_results), grow=lists)
        self.setLayout(layout := row(holder(left, width=480), right, grow=right))
        layout.setSpacing(14)
        session.opened.connect(self._opened)
        session.material_changed.connect(self._material_changed)
        session.reference_loaded.connect(self._reference_loaded)
        session.viewed.connect(self._viewed)

    def _number(self) -> int:
        return max(0, self.recordings.currentRow())

    def _add(self, role: str, kinds: str) -> None:
        if path := dialogs.pick_file(self, f"Choose a {role}", kinds):
            self.session.add_file(role, path, self._number())

    def _opened(self) -> None:
        for name, editor in self.fields.items():
            editor.setText(getattr(self.session.file.details, name))
            editor.setCursorPosition(0)
        for each in (self.h1, self.h2, self.systems):
            each.clear()

    def _material_changed(self) -> None:
        self.recordings.clear()
        for each in self.session.file.recordings:
            text = each.textgrid or each.transcript
            self.recordings.addItem(
                f"{each.audio.name}, with "
                f"{'a typed transcript' if each.typed_transcript else text.name if text else 'no text'}"
            )
        self.remove.setEnabled(self.recordings.count() > 1)
        self.summary.setPlainText("Measuring…")

    def _reference_loaded(self) -> None:
        meta, file = self.session.meta, self.session.file
        assert meta is not None
        counts = [(f"{l1_label(l1)} ({sum(each.l1 == l1 for each in meta.speakers)})", l1) for l1 in meta.l1s]
        self.h1.fill(counts, names_in(file.h1))
        self.h2.fill([*counts, ("Any L1 outside H1", REST)], names_in(file.h2))
        chosen = [
            name
            for name in meta.systems
            if {name, SYSTEMS[name].family, "combined"} & set(file.systems or ["combined"])
        ]
        self.systems.fill([(SYSTEMS[name].title, name) for name in meta.systems], chosen)
        self.reference.setText(f"Reference: {meta.name}")
        self._ask_for_bounds()

    def _propositions_ticked(self) -> None:
        h1, h2 = self.h1.ticked(), self.h2.ticked()
        if REST in h2 and len(h2) > 1:
            h2 = [each for each in h2 if (each == REST) != (self.session.file.h2 == REST)]
            self.h2.tick(h2)
        self.session.set_question(h1=",".join(h1), h2=",".join(h2))
        self._ask_for_bounds()

    def _systems_ticked(self) -> None:
        ticked = self.systems.ticked()
        if ticked:
            self.session.set_question(systems=() if len(ticked) == self.systems.count() else tuple(ticked))
        else:
            self.systems.tick(self.session.file.systems or [self.systems.currentItem().data(KEY)])
        self._ask_for_bounds()

    def _viewed(self) -> None:
        if self.session.view.summary != self.summary.toPlainText():
            self.summary.setPlainText(self.session.view.summary or "Measuring…")
            self._ask_for_bounds()

    def _ask_for_bounds(self) -> None:
        file = self.session.file
        self.rank.setVisible(not file.h1 and not file.h2)
        self.show_results.setEnabled(bool(file.h1 and file.h2))
        if file.h1 and file.h2:
            self.bounds.setText("Working out how much the reference can support…")
            self.session.worker.ask(
                "largest_lrs", self.session.case, done=self.bounds.setText, failed=self.bounds.setText
            )
        else:
            self.bounds.setText("Tick the L1s of both propositions before you look at any result.")


def names_in(proposition: str) -> list[str]:
    return [each.partition(":")[0].strip().casefold() for each in proposition.split(",") if each.strip()]
