"""The signal with its controls: playing, zooming, and following the selected token or turn."""

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

from forensic_l1.gui import dialogs
from forensic_l1.gui.session import Session
from forensic_l1.gui.signal.choices import Choices
from forensic_l1.gui.signal.overview import Overview
from forensic_l1.gui.signal.playback import Player
from forensic_l1.gui.signal.plot import SignalPlot
from forensic_l1.gui.signal.tiers import TURNS, WORDS
from forensic_l1.gui.theme import Theme
from forensic_l1.gui.turns import TurnState
from forensic_l1.gui.widgets import STRETCH, button, column, label, row
from forensic_l1.gui.worker import tasks
from forensic_l1.gui.worker.messages import Sound

_LONGEST_TRACK_S = 10
_TOKEN_WINDOW_S = 1.6
_PLAY_MARGIN_S = 0.04
_STRETCH_MARGIN_S = 1


class SignalView(QWidget):
    turn_dragged = Signal(str, float)

    def __init__(self, session: Session, state: TurnState, theme: Theme) -> None:
        super().__init__()
        self.session, self.state, self.plot, self.player = session, state, SignalPlot(theme), Player()
        self.sound: Sound | None = None
        self._source: object = None
        """What `sound` was read from."""
        self._pending_row: int | None = None
        self.choices, self.overview = Choices(session, state, self.plot), Overview(state, theme)
        self.position = label(role="faint", wrap=False)
        controls = row(
            button("Play", self.play, tip="Play the selection, or else what is shown (Tab or Space)"),
            button("Stop", self.player.stop, tip="Esc"),
            button("Zoom in", lambda: self.plot.zoom(0.5), tip="Ctrl+I"),
            button("Zoom out", lambda: self.plot.zoom(2), tip="Ctrl+O, in the signal"),
            button("To selection", self._zoom_to_selection, tip="Ctrl+N, in the signal"),
            button("All", self._show_all, tip="Ctrl+A"),
            self.position,
            STRETCH,
            self.choices,
        )
        self.position.setMinimumWidth(1)
        self.setLayout(layout := column(controls, self.plot, self.overview, grow=self.plot))
        layout.setSpacing(3)
        layout.setContentsMargins(6, 2, 6, 2)
        self.plot.installEventFilter(self)
        self._track_timer = QTimer(self, singleShot=True, interval=120)
        self._track_timer.timeout.connect(self._ask_for_track)
        self.overview.valueChanged.connect(self._scrolled)
        self.plot.moved.connect(self._moved)
        self.plot.selection_changed.connect(self._selection_changed)
        self.plot.tier_clicked.connect(self._tier_clicked)
        self.plot.boundary_dragged.connect(self._boundary_dragged, Qt.ConnectionType.QueuedConnection)
        self.plot.turn_dragged.connect(self._turn_dragged, Qt.ConnectionType.QueuedConnection)
        session.recording_changed.connect(self._load)
        session.viewed.connect(self._viewed)
        session.token_selected.connect(self._token_selected)
        state.changed.connect(self._turns_changed)
        state.selected_changed.connect(self._turns_changed)

    def set_theme(self, theme: Theme) -> None:
        self.plot.set_theme(theme)
        self.overview.theme = theme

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
            "PgUp": lambda: self.overview.triggerAction(Overview.SliderAction.SliderPageStepSub),
            "PgDown": lambda: self.overview.triggerAction(Overview.SliderAction.SliderPageStepAdd),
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

    def show_and_play(self, start_s: float, end_s: float) -> None:
        self.plot.show_window(start_s - _STRETCH_MARGIN_S, end_s + _STRETCH_MARGIN_S)
        self.plot.select(start_s, end_s)
        self.play()

    def _show_all(self) -> None:
        self.plot.show_window(0, self.plot.duration_s)

    def _zoom_to_selection(self) -> None:
        if self.plot.selection_s[1] > self.plot.selection_s[0]:
            self.plot.show_window(*self.plot.selection_s)

    def _moved(self) -> None:
        start_s, end_s = self.plot.window_s
        with QSignalBlocker(self.overview):
            length = round(1000 * (end_s - start_s))
            self.overview.setRange(0, round(1000 * self.plot.duration_s) - length)
            self.overview.setPageStep(length)
            self.overview.setSingleStep(length // 10 + 1)
            self.overview.setValue(round(1000 * start_s))
        self.plot.formants.setVisible(end_s - start_s <= _LONGEST_TRACK_S)
        self._track_timer.start()

    def _scrolled(self, milliseconds: int) -> None:
        start_s, end_s = self.plot.window_s
        self.plot.show_window(milliseconds / 1000, milliseconds / 1000 + end_s - start_s)

    def _selection_changed(self) -> None:
        start_s, end_s = self.plot.selection_s
        self.position.setText(f"{start_s:.3f} to {end_s:.3f} s" if end_s > start_s else f"{start_s:.3f} s")

    def _ask_for_track(self) -> None:
        if self.sound and self.plot.formants.isVisible() and self.session.folder:
            tokens, (start_s, end_s) = self.session.tokens_of(self.session.number), self.plot.window_s
            ceiling_hz = tokens.speaker_ceiling_hz.iloc[0] if "speaker_ceiling_hz" in tokens and len(tokens) else None
            request = self.session.worker.view(
                tasks.sound.formant_track, self.sound.samples, start_s, end_s, ceiling_hz
            )
            request.then(self.plot.set_track)

    def _load(self) -> None:
        session, recording = self.session, self.session.recording
        self.plot.set_ranges(recording.ranges_s)
        self.overview.ranges_s = recording.ranges_s
        self._viewed()
        source = (session.folder, recording.audio, recording.track, recording.channel)
        if source != self._source:
            self._loaded(None, None)
            request = session.worker.view(tasks.sound.load_sound, session.case, session.number)
            request.then(lambda sound: self._loaded(sound, source))

    def _loaded(self, sound: Sound | None, source: object) -> None:
        self.sound, self._source = sound, source
        self.plot.formants.clear()
        self.plot.set_sound(sound)
        if source is not None:
            self.choices.offer(sound)
            self.setEnabled(sound is not None)
        if sound and self._pending_row in self.session.view.tokens.index:
            self._token_selected(self._pending_row)

    def _viewed(self) -> None:
        tokens = self.session.tokens_of(self.session.number)
        self.plot.tiers.set_tokens(tokens)
        self.plot.mark_token(tokens.loc[self.session.selected] if self.session.selected in tokens.index else None)
        self._track_timer.start()

    def _turns_changed(self) -> None:
        self.plot.tiers.set_turns(self.state.turns, list(self.state.speech_s), self.state.left_out)
        self.plot.mark_turn(self.state.turn)

    def _token_selected(self, number: int | None) -> None:
        self._pending_row = None if self.sound else number
        token = self.session.view.tokens.loc[number]
        start_s, end_s = self.plot.window_s
        if not start_s <= token.start_s <= token.end_s <= end_s or end_s - start_s > 2 * _TOKEN_WINDOW_S:
            middle_s = (token.start_s + token.end_s) / 2
            self.plot.show_window(middle_s - _TOKEN_WINDOW_S / 2, middle_s + _TOKEN_WINDOW_S / 2)
        self.plot.mark_token(token)
        self.player.play(self.plot.samples, token.start_s - _PLAY_MARGIN_S, token.end_s + _PLAY_MARGIN_S)

    def _tier_clicked(self, at_s: float, level: int) -> None:
        if level == TURNS:
            under = [place for place, each in enumerate(self.state.turns) if each.start_s <= at_s < each.end_s]
            self.state.select(under[-1] if under else None)
            return
        tokens = self.session.tokens_of(self.session.number)
        hits = tokens[(tokens.start_s <= at_s) & (at_s < tokens.end_s)] if len(tokens) else tokens
        if len(hits) and level == WORDS:
            word = tokens[tokens.word_index == hits.word_index.iloc[0]]
            self.plot.select(word.start_s.min(), word.end_s.max())
            self.play()
        elif len(hits):
            self.session.select(int(hits.index[0]))

    def _boundary_dragged(self, edge: str, at_s: float) -> None:
        self._viewed()
        if (selected := self.session.selected) is not None:
            dialogs.insist(
                self,
                "Move the boundary",
                f"The boundary will move to {at_s:.3f} s.",
                [dialogs.Field("Reason")],
                lambda answers: self.session.correct(selected, {edge: round(at_s, 4)}, answers[0]),
            )

    def _turn_dragged(self, edge: str, at_s: float) -> None:
        self.plot.mark_turn(self.state.turn)
        self.turn_dragged.emit(edge, min(max(at_s, 0), self.plot.duration_s))
