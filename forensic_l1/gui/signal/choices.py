"""The controls above the signal that choose what is analysed. None of them moves when another appears."""

from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from forensic_l1.gui import dialogs
from forensic_l1.gui.session import Session
from forensic_l1.gui.signal.plot import SignalPlot
from forensic_l1.gui.turns import TurnState
from forensic_l1.gui.widgets import button, combo, fill_combo, row
from forensic_l1.gui.worker.messages import Sound
from forensic_l1.inputs.files import read_text
from forensic_l1.inputs.transcripts import MAX_TEXT_BYTES

_PLAIN_TEXT = (".txt", ".lab")
_WIDEST_CHOICE = 170


class Choices(QWidget):
    def __init__(self, session: Session, state: TurnState, plot: SignalPlot) -> None:
        super().__init__()
        self.session, self.state, self.plot = session, state, plot
        self.recordings = combo("Recording", [], lambda: session.show_recording(self.recordings.currentIndex()))
        self.tracks = combo("Audio track", [], self._track_chosen)
        self.channels = combo(
            "Channel", [], lambda: session.edit_recording("channel", channel=self.channels.currentData())
        )
        self.keep = button(
            "Use selection", self._keep_selection, tip="Analyse only the chosen stretches. Repeat to add more."
        )
        self.stretches, self.listing = QPushButton("Stretches"), QMenu(self)
        self.stretches.setMenu(self.listing)
        self.listing.aboutToShow.connect(self._list_stretches)
        transcript = button("Transcript…", self._type_transcript, tip="Type or paste a whole transcript")
        self.setLayout(
            layout := row(self.recordings, self.tracks, self.channels, self.keep, self.stretches, transcript)
        )
        layout.setContentsMargins(0, 0, 0, 0)
        for each in (self.recordings, self.tracks, self.channels):
            each.setMaximumWidth(_WIDEST_CHOICE)
            each.hide()
        plot.selection_changed.connect(self._selection_changed)
        session.recording_changed.connect(self._recording_changed)

    def _recording_changed(self) -> None:
        names = [(each.name, number) for number, each in enumerate(self.session.file.recordings)]
        fill_combo(self.recordings, names, self.session.number)
        self.recordings.setVisible(len(names) > 1)
        self.stretches.setEnabled(bool(self.session.recording.ranges_s))

    def offer(self, sound: Sound | None) -> None:
        recording = self.session.recording
        tracks = [(f"Track {number}: {each}", number) for number, each in enumerate(sound.tracks if sound else [], 1)]
        channels = [(f"Channel {each + 1}", each + 1) for each in range(sound.channels if sound else 0)]
        fill_combo(self.tracks, [("Choose a track…", None), *tracks], recording.track)
        fill_combo(self.channels, [("Choose a channel…", None), *channels], recording.channel)
        self.tracks.setVisible(len(tracks) > 1)
        self.channels.setVisible(len(channels) > 1)

    def _track_chosen(self) -> None:
        if (track := self.tracks.currentData()) != self.session.recording.track:
            self.session.edit_recording("audio track", track=track, channel=None)

    def _selection_changed(self) -> None:
        start_s, end_s = self.plot.selection_s
        self.keep.setEnabled(round(end_s, 2) > round(start_s, 2))

    def _keep_selection(self) -> None:
        start_s, end_s = self.plot.selection_s
        stretches_s = {*self.session.recording.ranges_s, (round(start_s, 2), round(end_s, 2))}
        if stretches_s != set(self.session.recording.ranges_s):
            self.session.edit_recording("choosing a stretch", ranges_s=tuple(sorted(stretches_s)))
        edited = self.session.recording.turns
        if edited and not any(each.start_s < end_s and start_s < each.end_s for each in edited):
            self.session.problem.emit("No edited turn lies in that stretch. Add its turns in the Voices step.")

    def _list_stretches(self) -> None:
        self.listing.clear()
        for stretch_s in self.session.recording.ranges_s:
            menu = self.listing.addMenu("{:.2f} to {:.2f} s".format(*stretch_s))
            menu.addAction("Show", partial(self._show, stretch_s))
            menu.addAction("Stop using it", partial(self._give_up, stretch_s))
        self.listing.addSeparator()
        self.listing.addAction("Use everything…", self._use_everything)

    def _show(self, stretch_s: tuple[float, float]) -> None:
        self.plot.select(*stretch_s)
        self.plot.show_window(*stretch_s)

    def _give_up(self, stretch_s: tuple[float, float]) -> None:
        others = tuple(each for each in self.session.recording.ranges_s if each != stretch_s)
        self.session.edit_recording("giving up a stretch", ranges_s=others)

    def _use_everything(self) -> None:
        question = "Give up all the chosen stretches, and analyse the whole recording? Edit > Undo brings them back."
        if dialogs.confirm(self, "Use everything", question):
            self.session.edit_recording("using everything", ranges_s=())

    def _type_transcript(self) -> None:
        session, present = self.session, self._present_text()
        explanation = (
            "Type or paste what is said, with speakers' labels and times if you have them. It takes the place of any "
            "other text and of edited turns. Leave it empty to go back to the case's own file."
        )
        field = dialogs.Field("Words", session.store.draft(session.recording.audio) or present, "text", required=False)
        if (answers := dialogs.ask(self, "Transcript", explanation, field, accept="Align")) is None:
            return
        if answers[0].strip() == present.strip():
            session.store.drop_draft(session.recording.audio)
        else:
            session.type_text(answers[0].strip())

    def _present_text(self) -> str:
        recording = self.session.recording
        if recording.typed_transcript and not recording.turns:
            return recording.typed_transcript
        if recording.transcript and recording.transcript.name.lower().endswith(_PLAIN_TEXT) and not recording.turns:
            return read_text(self.session.case.path(recording.transcript), max_bytes=MAX_TEXT_BYTES)
        spoken = [each for each in self.state.turns if each.text]
        several = len({each.voice for each in spoken}) > 1
        return "\n".join(f"{each.voice}: " * several + str(each.text) for each in spoken)
