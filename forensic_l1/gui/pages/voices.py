"""Step 2: who speaks when, which of them is the questioned speaker, and what they say."""

from collections import Counter
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QMenu, QPushButton, QWidget

from forensic_l1.case import turns
from forensic_l1.case.file import Recording, SpokenTurn
from forensic_l1.case.turns import Edit
from forensic_l1.errors import InputError
from forensic_l1.gui import dialogs
from forensic_l1.gui.dialogs import Field
from forensic_l1.gui.pages.transcript import TranscriptList
from forensic_l1.gui.plots import voice_colour
from forensic_l1.gui.signal.view import SignalView
from forensic_l1.gui.theme import Theme
from forensic_l1.gui.turns import TurnState
from forensic_l1.gui.widgets import KEY, STRETCH, button, clock, column, holder, label, named, row
from forensic_l1.inputs.pronunciations import parse_pronunciations
from forensic_l1.inputs.spelling import UNSURE
from forensic_l1.report.wording import counted


class VoicesPage(QWidget):
    def __init__(self, state: TurnState, signal: SignalView, theme: Theme) -> None:
        super().__init__()
        self.state, self.session, self.signal, self.theme = state, state.session, signal, theme
        self._samples_heard: Counter[str] = Counter()
        self._warned: Recording | None = None
        self.guidance = label(role="lead")
        self.guidance.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 14)
        self.voices = named(QListWidget(), "Voices")
        self.voices.itemClicked.connect(self._play_sample)
        self.voices.itemActivated.connect(self._play_sample)
        self.voices.currentItemChanged.connect(self._offer_choice)
        self.choose = button("This is the questioned speaker", self._choose, "primary")
        self.one_voice, self.automatic = QCheckBox("It is all one voice"), QCheckBox("Find words automatically")
        self.one_voice.setToolTip("Your statement, which the report records")
        self.one_voice.clicked.connect(state.state_one_voice)
        self.automatic.clicked.connect(state.switch_automatic_words)
        self.left_out = named(QListWidget(), "Stretches that were left out", height=58)
        self.left_out.itemClicked.connect(lambda item: signal.show_and_play(*item.data(KEY)))
        left = column(
            self.guidance,
            self.voices,
            self.choose,
            row(self.one_voice, self.automatic),
            self.left_out,
            grow=self.voices,
        )

        self.list = TranscriptList(theme, self._may_edit)
        self.give, self.give_to = QPushButton("Give to"), QMenu(self)
        self.give.setMenu(self.give_to)
        self.give_to.aboutToShow.connect(self._list_takers)
        self.of_a_turn = [
            button("Split", self._split, tip="At the cursor in the signal"),
            button("Merge", self._merge, tip="With the next turn"),
            button("Move", self._move, tip="To the selection in the signal. You can also drag the turn's edges."),
            self.give,
            button("Remove", self._remove, tip="Its speech is then nobody's, and is not analysed"),
        ]
        self.add = button("Add", self._add, tip="Make the signal's selection a turn of the highlighted voice")
        self.hint = label(role="faint", wrap=False)
        self.hint.setMinimumWidth(1)
        self.start_again = button("Discard edits…", self._discard_edits, tip="Go back to the turns that were found")
        tools = row(
            *self.of_a_turn, self.add, STRETCH, self.start_again, button("Pronunciations…", self._edit_pronunciations)
        )
        right = column(tools, self.list, self.hint, grow=self.list)
        self.setLayout(row(holder(left, width=380), right, grow=right))
        self.list.turn_chosen.connect(self._turn_chosen)
        self.list.replay_wanted.connect(self._play_turn)
        self.list.retyped.connect(self._retyped)
        self.list.caught_up.connect(self._follow)
        signal.turn_dragged.connect(self._dragged)
        state.changed.connect(self._show)
        state.selected_changed.connect(self._follow)

    def set_theme(self, theme: Theme) -> None:
        self.theme = self.list.theme = theme
        if self.session.folder:
            self._show()

    def _show(self) -> None:
        state, recording, speech_s = self.state, self.session.recording, self.state.speech_s
        self._list_voices(speech_s)
        self.guidance.setText(self._guidance(len(speech_s)))
        self.one_voice.setChecked(recording.one_voice)
        self.one_voice.setEnabled(not recording.turns)
        self.start_again.setEnabled(bool(recording.turns))
        self.automatic.setChecked(recording.automatic_words)
        self.left_out.clear()
        for each in state.left_out:
            text = f"Left out, {clock(each.start_s)} to {clock(each.end_s)}: {each.reason}"
            QListWidgetItem(text, self.left_out).setData(KEY, (each.start_s, each.end_s))
        if state.measured and not state.left_out:
            QListWidgetItem("No stretch of the speaker's has been left out.", self.left_out).setFlags(
                Qt.ItemFlag.NoItemFlags
            )
        unsure = sum((each.text or "").count(UNSURE) for each in state.turns)
        self.hint.setText(
            f"{counted(len(state.turns), 'turn')}, {counted(unsure, 'unsure word')}. Double-click a turn to type. "
            "Tab plays it again; Enter keeps it and goes on; Esc leaves it."
        )
        self.list.show_turns(state.turns, list(speech_s), state.chosen)
        self._follow()

    def _list_voices(self, speech_s: dict[str, float]) -> None:
        highlighted, chosen = self._highlighted() or self.state.chosen, self.state.chosen
        self.voices.clear()
        for place, (voice, seconds) in enumerate(speech_s.items()):
            swatch = QPixmap(14, 14)
            swatch.fill(voice_colour(self.theme, place))
            icon = QIcon(swatch)
            icon.addPixmap(swatch, QIcon.Mode.Selected)
            text = f"▶  {voice}, {clock(seconds)} of speech" + "  ✓ questioned" * (voice == chosen)
            item = QListWidgetItem(icon, text, self.voices)
            item.setData(KEY, voice)
            if voice == highlighted:
                self.voices.setCurrentItem(item)
        self._offer_choice()

    def _guidance(self, voice_count: int) -> str:
        if self.session.recording.one_voice:
            return "You have stated that all the chosen speech is one person's. The report says so."
        if self.state.undecided:
            return (
                "Click each voice to hear it, and again for another sample. Then say which is the questioned speaker."
            )
        if voice_count > 1 and self.state.chosen:
            return f"Only {self.state.chosen} is analysed. Listen to their turns, and give away any that is not theirs."
        if voice_count:
            return "There is one voice. If you hear another, give its turns to a new voice."
        return "No turns are known yet." if self.state.settled else "Finding who speaks when…"

    def _highlighted(self) -> str | None:
        item = self.voices.currentItem()
        return item.data(KEY) if item else None

    def _offer_choice(self) -> None:
        self.choose.setEnabled(self._highlighted() not in (None, self.state.chosen))
        self.add.setEnabled(self._highlighted() is not None)

    def _choose(self) -> None:
        if voice := self._highlighted():
            self.state.choose(voice)

    def _play_sample(self, item: QListWidgetItem) -> None:
        voice = item.data(KEY)
        samples = turns.samples_of(self.state.turns, voice)
        self.signal.show_and_play(*samples[self._samples_heard[voice] % len(samples)])
        self._samples_heard[voice] += 1

    def _turn_chosen(self, place: int) -> None:
        self.state.select(place)
        self._play_turn()

    def _play_turn(self) -> None:
        if turn := self.state.turn:
            self.signal.show_and_play(turn.start_s, turn.end_s)

    def _follow(self) -> None:
        self.list.follow(self.state.selected)
        for each in self.of_a_turn:
            each.setEnabled(self.state.selected is not None)

    def _may_edit(self) -> bool:
        recording = self.session.recording
        question = (
            "Once a turn is edited, the built-in aligner's phones take the place of the TextGrid's. To keep the "
            "TextGrid's, make the change in Praat and add the file again."
        )
        replaces_phones = recording.textgrid and not recording.turns and not recording.typed_transcript
        self.state.require_settled()
        if replaces_phones and recording != self._warned and not dialogs.confirm(self, "Edit the turns", question):
            return False
        self._warned = recording
        return True

    def _apply(self, title: str, edit: Edit) -> None:
        if self._may_edit():
            self.state.apply(title, edit)

    def _retyped(self, turn: SpokenTurn, text: str) -> None:
        self.state.apply("editing a turn's words", turns.retyped(self.state.turns, turn, text))

    def _split(self) -> None:
        if (place := self.state.selected) is not None:
            at_s = round(self.signal.plot.selection_s[0], 2)
            self._apply("splitting a turn", turns.split(self.state.turns, place, at_s, self.state.timed_words(place)))

    def _merge(self) -> None:
        if (place := self.state.selected) is not None:
            self._apply("merging turns", turns.merged(self.state.turns, place))

    def _move(self) -> None:
        self._move_to(*self._selection_s())

    def _dragged(self, edge: str, at_s: float) -> None:
        if turn := self.state.turn:
            self._move_to(**{"start_s": turn.start_s, "end_s": turn.end_s, edge: round(at_s, 2)})

    def _move_to(self, start_s: float, end_s: float) -> None:
        if (place := self.state.selected) is not None:
            self._apply(
                "moving a turn", turns.moved(self.state.turns, place, start_s, end_s, self.state.timed_words(place))
            )

    def _remove(self) -> None:
        """Nothing is selected afterwards, so that a double click does not remove two."""
        if (place := self.state.selected) is not None:
            self._apply("removing a turn", turns.removed(self.state.turns, place))
            self.state.select(None)

    def _add(self) -> None:
        if voice := self._highlighted():
            self._apply("adding a turn", turns.added(self.state.turns, *self._selection_s(), voice))

    def _discard_edits(self) -> None:
        question = "Give up every edit to this recording's turns and words? Edit > Undo brings them back."
        if dialogs.confirm(self, "Discard edits", question):
            self.state.discard_edits()

    def _selection_s(self) -> tuple[float, float]:
        start_s, end_s = self.signal.plot.selection_s
        if end_s <= start_s:
            raise InputError("First drag in the signal to select the turn's stretch.")
        return round(start_s, 2), round(end_s, 2)

    def _list_takers(self) -> None:
        self.give_to.clear()
        for voice in self.state.speech_s:
            if self.state.turn and voice != self.state.turn.voice:
                self.give_to.addAction(voice.replace("&", "&&"), partial(self._give, voice))
        self.give_to.addAction("A new voice…", self._give_to_a_new_voice)

    def _give(self, voice: str) -> None:
        if (place := self.state.selected) is not None:
            self._apply("reassigning a turn", turns.reassigned(self.state.turns, place, voice))

    def _give_to_a_new_voice(self) -> None:
        field = Field("Name", f"Voice {len(self.state.speech_s) + 1}")
        dialogs.insist(
            self, "A new voice", "Name whoever speaks in this turn.", [field], lambda name: self._give(name[0])
        )

    def _edit_pronunciations(self) -> None:
        listed = "\n".join(f"{word} {' '.join(said)}" for word, said in self.session.recording.pronunciations.items())
        explanation = (
            "A line for each word: its spelling, then its phones in ARPAbet or IPA, as in 'Stella S T EH1 L AH0'. "
            "These take the place of the dictionary's and of generated ones."
        )
        dialogs.insist(
            self,
            "Pronunciations",
            explanation,
            [Field("Words", listed, "text", required=False)],
            lambda text: self.session.edit_recording("pronunciations", pronunciations=parse_pronunciations(text[0])),
        )
