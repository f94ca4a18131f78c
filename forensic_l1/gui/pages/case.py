"""Step 1: the case's details, its recordings, its log and the propositions, all before any result."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QFormLayout, QLineEdit, QListWidget, QPlainTextEdit, QTabWidget, QWidget

from forensic_l1.case.file import LogEntry
from forensic_l1.case.log import text_of
from forensic_l1.gui import dialogs
from forensic_l1.gui.pages.propositions import Propositions
from forensic_l1.gui.session import Session
from forensic_l1.gui.widgets import button, column, holder, named, row
from forensic_l1.report.wording import log_entry

_DETAILS = {"reference": "Case reference", "analyst": "Analyst", "question": "Question", "notes": "Notes"}


class CasePage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._logged: tuple[LogEntry, ...] = ()
        form, self.fields = QFormLayout(), {}
        for name, title in _DETAILS.items():
            editor = self.fields[name] = named(QLineEdit(), title)
            editor.textEdited.connect(
                lambda text, name=name: session.edit_details(_DETAILS[name].lower(), **{name: text})
            )
            form.addRow(title, editor)
        self.recordings = named(QListWidget(), "Recordings of the questioned speaker", height=46)
        self.recordings.currentRowChanged.connect(session.show_recording)
        self.remove = button("Remove…", self._remove, tip="The selected recording")
        files = row(
            button("Add recording…", self._add_recording, tip="Pool another recording of this speaker"),
            button("Transcript or TextGrid…", self._add_text, tip="For the selected recording"),
            self.remove,
        )
        self.summary, self.log = (
            named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), name)
            for name in ("State of the material", "Log of the case")
        )
        self.record = named(QTabWidget(documentMode=True), "State and log")
        self.record.addTab(self.summary, "State")
        self.record.addTab(self.log, "Log")
        self.record.setMinimumHeight(70)
        left = column(form, self.recordings, files, self.record, grow=self.record)
        self.question = Propositions(session)
        self.setLayout(layout := row(holder(left, width=480), self.question, grow=self.question))
        layout.setSpacing(14)
        session.opened.connect(self._changed)
        session.changed.connect(self._changed)
        session.recording_changed.connect(self._list_recordings)
        for signal in (session.opened, session.viewed, session.paused):
            signal.connect(lambda: self.summary.setPlainText(session.view.summary))

    def _add_recording(self) -> None:
        if path := dialogs.pick_file(self, "Choose another recording of the speaker", dialogs.RECORDINGS):
            self.session.add_recording(path)

    def _add_text(self) -> None:
        if path := dialogs.pick_file(self, "Choose a transcript or a TextGrid", dialogs.TEXTS):
            self.session.add_text(path)

    def _remove(self) -> None:
        question = f"Take {self.session.recording.audio.name} out of the case? Edit > Undo brings it back."
        if dialogs.confirm(self, "Remove", question):
            self.session.remove_recording()

    def _changed(self) -> None:
        file = self.session.file
        for name, editor in self.fields.items():
            if editor.text() != (text := getattr(file.details, name)):
                editor.setText(text)
                editor.setCursorPosition(0)
        if file.log[: len(self._logged)] != self._logged:
            self.log.clear()
            self._logged = ()
        for entry in file.log[len(self._logged) :]:
            self.log.appendPlainText(f"{entry.time}  {log_entry(entry.text)}")
        self._logged = file.log

    def _list_recordings(self) -> None:
        recordings = self.session.file.recordings
        texts = [f"{each.audio.name}, with {'edited turns' if each.turns else text_of(each)}" for each in recordings]
        with QSignalBlocker(self.recordings):
            if texts != [self.recordings.item(place).text() for place in range(self.recordings.count())]:
                self.recordings.clear()
                self.recordings.addItems(texts)
            self.recordings.setCurrentRow(self.session.number)
        self.remove.setEnabled(len(recordings) > 1)
