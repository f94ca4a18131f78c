"""The signal with its controls: playing, zooming, and choosing whose speech to analyse."""

from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QScrollBar, QWidget

from forensic_l1.gui import dialogs
from forensic_l1.gui.messages import Sound
from forensic_l1.gui.playback import Player
from forensic_l1.gui.session import Session
from forensic_l1.gui.signal_plot import SignalPlot
from forensic_l1.gui.theme import Theme
from forensic_l1.gui.widgets import STRETCH, button, column, combo, fill_combo, label, row
from forensic_l1.inputs.files import read_text
from forensic_l1.measure.phones import OUTSIDE

_LONGEST_TRACK_S = 10
_TOKEN_WINDOW_S = 1.6
_PLAY_MARGIN_S = 0.04


class SignalView(QWidget):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self.session, self.plot, self.player = session, SignalPlot(theme), Player()
        self.sound: Sound | None = None
        self._pending_row: int | None = None
        self.recordings = combo("Recording", [], self._load)
        self.channels = combo("Channel", [], lambda: self._edit(channel=self.channels.currentData()))
        self.speakers = combo("Speaker", [], lambda: self._edit(speaker=self.speakers.currentData()))
        self.keep = button(
            "Use selection", self._keep_selection, tip="Analyse only the chosen stretches. Repeat to add more."
        )
        self.keep_all = button("Use everything", lambda: self._edit(ranges_s=()), tip="Forget the chosen stretches")
        self.transcript = button("Transcript…", self._edit_transcript, tip="Type or correct what was said, and realign")
        self.position = label(role="faint", wrap=False)
        self.scroll_bar = QScrollBar(Qt.Orientation.Horizontal)
        self.scroll_bar.setAccessibleName("Position in the recording")
        self.scroll_bar.valueChanged.connect(self._scrolled)
        controls = row(
            button("Play", self.play, tip="Play the selection, or else what is shown (Tab or Space)"),
            button("Stop", self.player.stop, tip="Esc"),
            button("Zoom in", lambda: self.plot.zoom(0.5), tip="Ctrl+I"),
            button("Zoom out", lambda: self.plot.zoom(2), tip="Ctrl+O, in the signal"),
            button("To selection", self._zoom_to_selection, tip="Ctrl+N, in the signal"),
            button("All", self._show_all, tip="Ctrl+A"),
            self.position,
            STRETCH,
            self.recordings,
            self.channels,
            self.speakers,
            self.keep,
            self.keep_all,
            self.transcript,
        )
        self.setLayout(layout := column(controls, self.plot, self.scroll_bar, grow=self.plot))
        layout.setSpacing(3)
        layout.setContentsMargins(6, 2, 6, 2)
        self.plot.installEventFilter(self)
        self._track_timer = QTimer(self, singleShot=True, interval=120)
        self._track_timer.timeout.connect(self._ask_for_track)
        self.plot.moved.connect(self._moved)
        self.plot.selection_changed.connect(self._selection_changed)
        self.plot.tier_clicked.connect(self._tier_clicked)
        self.plot.boundary_dragged.connect(self._boundary_dragged, Qt.ConnectionType.QueuedConnection)
        session.material_changed.connect(self._material_changed)
        session.viewed.connect(self._viewed)
        session.token_selected.connect(self._token_selected)

    @property
    def number(self) -> int:
        return max(0, self.recordings.currentIndex())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """While the signal has the focus, Praat's keys win over the menus'. Shift+Tab leaves it."""
        if not isinstance(event, QKeyEvent):
            return False
        keys = {
            "Tab": self.play,
            "Space": self.play,
            "Esc": self.player.stop,
            "Ctrl+A": self._show_all,
            "Ctrl+I": lambda: self.plot.zoom(0.5),
            "Ctrl+O": lambda: self.plot.zoom(2),
            "Ctrl+N": self._zoom_to_selection,
            "Alt+Left": lambda: self._step(-1),
            "Alt+Right": lambda: self._step(1),
            "PgUp": lambda: self.scroll_bar.triggerAction(QScrollBar.SliderAction.SliderPageStepSub),
            "PgDown": lambda: self.scroll_bar.triggerAction(QScrollBar.SliderAction.SliderPageStepAdd),
        }
        action = keys.get(QKeySequence(event.keyCombination()).toString())
        if action is None:
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            action()
        return True

    def _step(self, step: int) -> None:
        self.session.select(0 if self.session.selected is None else self.session.selected + step)

    def play(self) -> None:
        start_s, end_s = self.plot.selection_s
        if end_s <= start_s:
            first_s, end_s = self.plot.window_s
            start_s = start_s if first_s < start_s < end_s else first_s
        self.player.play(self.plot.samples, start_s, end_s)

    def _show_all(self) -> None:
        self.plot.show_window(0, self.plot.duration_s)

    def _zoom_to_selection(self) -> None:
        if self.plot.selection_s[1] > self.plot.selection_s[0]:
            self.plot.show_window(*self.plot.selection_s)

    def _moved(self) -> None:
        start_s, end_s = self.plot.window_s
        with QSignalBlocker(self.scroll_bar):
            length = round(1000 * (end_s - start_s))
            self.scroll_bar.setRange(0, round(1000 * self.plot.duration_s) - length)
            self.scroll_bar.setPageStep(length)
            self.scroll_bar.setSingleStep(length // 10 + 1)
            self.scroll_bar.setValue(round(1000 * start_s))
        self.plot.formants.setVisible(end_s - start_s <= _LONGEST_TRACK_S)
        self._track_timer.start()

    def _scrolled(self, milliseconds: int) -> None:
        start_s, end_s = self.plot.window_s
        self.plot.show_window(milliseconds / 1000, milliseconds / 1000 + end_s - start_s)

    def _selection_changed(self) -> None:
        start_s, end_s = self.plot.selection_s
        self.position.setText(f"{start_s:.3f} to {end_s:.3f} s" if end_s > start_s else f"{start_s:.3f} s")
        self.keep.setEnabled(end_s > start_s)

    def _ask_for_track(self) -> None:
        tokens = self.session.tokens_of(self.number)
        if self.sound and self.plot.formants.isVisible() and self.session.folder:
            ceiling_hz = tokens.speaker_ceiling_hz.iloc[0] if "speaker_ceiling_hz" in tokens else None
            self.session.worker.ask(
                "formant_track", self.sound.samples, *self.plot.window_s, ceiling_hz, done=self.plot.set_track
            )

    def _material_changed(self) -> None:
        names = [(each.name, number) for number, each in enumerate(self.session.file.recordings)]
        fill_combo(self.recordings, names, self.number)
        self.recordings.setVisible(len(names) > 1)
        self._load()

    def _load(self) -> None:
        recording = self.session.file.recordings[self.number]
        self.plot.set_ranges(recording.ranges_s)
        self.keep_all.setVisible(bool(recording.ranges_s))
        self.channels.hide()
        self.speakers.hide()
        self._viewed()
        self.session.worker.ask("load_sound", self.session.case, self.number, done=self._loaded)

    def _loaded(self, sound: Sound | None) -> None:
        if not (sound and self.sound and sound.samples == self.sound.samples):
            self.plot.formants.clear()
            self.plot.set_sound(sound)
        self.sound, recording = sound, self.session.file.recordings[self.number]
        self.setEnabled(sound is not None)
        if sound:
            channels = [
                ("Choose a channel…", None),
                *((f"Channel {each + 1}", each + 1) for each in range(sound.channels)),
            ]
            fill_combo(self.channels, channels, recording.channel)
            fill_combo(
                self.speakers,
                [("Choose a speaker…", None), *((each, each) for each in sound.speakers)],
                recording.speaker,
            )
            self.channels.setVisible(sound.channels > 1)
            self.speakers.setVisible(len(sound.speakers) > 1)
        if self._pending_row is not None:
            self._token_selected(self._pending_row)

    def _viewed(self) -> None:
        tokens = self.session.tokens_of(self.number)
        self.plot.set_tokens(tokens)
        self.plot.mark_token(tokens.loc[self.session.selected] if self.session.selected in tokens.index else None)

    def _token_selected(self, number: int) -> None:
        token, self._pending_row = self.session.view.tokens.loc[number], None
        if token.recording_index != self.number:
            self._pending_row = number
            self.recordings.setCurrentIndex(token.recording_index)
            self._load()
            return
        start_s, end_s = self.plot.window_s
        if not start_s <= token.start_s <= token.end_s <= end_s or end_s - start_s > 2 * _TOKEN_WINDOW_S:
            middle_s = (token.start_s + token.end_s) / 2
            self.plot.show_window(middle_s - _TOKEN_WINDOW_S / 2, middle_s + _TOKEN_WINDOW_S / 2)
        self.plot.mark_token(token)
        self.player.play(self.plot.samples, token.start_s - _PLAY_MARGIN_S, token.end_s + _PLAY_MARGIN_S)

    def _tier_clicked(self, at_s: float, is_word: bool) -> None:
        tokens = self.session.tokens_of(self.number)
        hits = tokens[(tokens.start_s <= at_s) & (at_s < tokens.end_s)] if len(tokens) else tokens
        if len(hits) and is_word:
            word = tokens[tokens.word_index == hits.word_index.iloc[0]]
            self.plot.select(word.start_s.min(), word.end_s.max())
            self.play()
        elif len(hits):
            self.session.select(int(hits.index[0]))

    def _boundary_dragged(self, edge: str, at_s: float) -> None:
        answers = dialogs.ask(
            self, "Move the boundary", f"The boundary will move to {at_s:.3f} s.", dialogs.Field("Reason")
        )
        if answers and self.session.selected is not None:
            self.session.correct(self.session.selected, {edge: round(at_s, 4)}, answers[0])
        else:
            self._viewed()

    def _edit(self, **changes: Any) -> None:
        self.session.edit_recording(self.number, **changes)

    def _keep_selection(self) -> None:
        start_s, end_s = self.plot.selection_s
        self._edit(ranges_s=(*self.session.file.recordings[self.number].ranges_s, (round(start_s, 2), round(end_s, 2))))

    def _edit_transcript(self) -> None:
        recording, tokens = self.session.file.recordings[self.number], self.session.tokens_of(self.number)
        text = recording.typed_transcript
        if not text and recording.transcript:
            text = read_text(self.session.case.path(recording.transcript), max_bytes=2**20)
        elif not text and len(tokens):
            chosen = tokens[tokens.excluded != OUTSIDE]
            text = " ".join(chosen.word[chosen.word_index.diff() != 0]).strip()
        explanation = (
            "Type what the questioned speaker says in the stretches that are used. Leave it empty to go back to the "
            "case's own file."
        )
        field = dialogs.Field("Words", text, "text", required=False)
        if (answers := dialogs.ask(self, "Transcript", explanation, field, accept="Align")) is not None:
            self._edit(typed_transcript=answers[0].strip())
