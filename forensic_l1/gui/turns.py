"""The turns of the recording that is shown: the latest that are known, the selected one, and edits to them."""

from PySide6.QtCore import QObject, Signal

from forensic_l1.case import turns
from forensic_l1.case.file import Recording, SpokenTurn
from forensic_l1.case.result import Stretch
from forensic_l1.case.turns import Edit, TimedWord, Turns
from forensic_l1.errors import InputError
from forensic_l1.gui.session import Session
from forensic_l1.gui.worker.messages import Voices
from forensic_l1.gui.worker.tasks import views


class TurnState(QObject):
    changed = Signal()
    selected_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.turns: Turns = ()
        self.left_out: list[Stretch] = []
        self.selected: int | None = None
        self.measured = False
        self.settled = False
        """Whether the turns are those of the material as it now is."""
        self._voices: Voices | None = None
        self._recording: Recording | None = None
        session.opened.connect(self._forget)
        session.recording_changed.connect(self._recording_changed)
        session.voices_wanted.connect(self._ask)
        session.viewed.connect(self._update)

    @property
    def chosen(self) -> str | None:
        speaker = self.session.recording.speaker if self.session.folder else None
        if any(each.voice == speaker for each in self.turns):
            return speaker
        return self._voices.chosen if self._voices else None

    @property
    def undecided(self) -> bool:
        return self.settled and self._voices is not None and self._voices.chosen is None

    @property
    def speech_s(self) -> dict[str, float]:
        """By voice, in the order of their names, so that an edit changes nobody's colour."""
        seconds = dict.fromkeys(sorted({each.voice for each in self.turns}), 0.0)
        for each in self.turns:
            seconds[each.voice] += each.end_s - each.start_s
        return seconds

    @property
    def turn(self) -> SpokenTurn | None:
        return None if self.selected is None else self.turns[self.selected]

    def _forget(self) -> None:
        self._recording, self._voices, self.selected, self.turns = None, None, None, ()

    def _recording_changed(self) -> None:
        session = self.session
        if self._recording is None or self._recording.audio != session.recording.audio:
            self._forget()
        if self._recording != session.recording:
            self._recording, self.settled = session.recording, False
        self._update()

    def _ask(self) -> None:
        session = self.session
        # If this fails, so does the measuring, which then says why.
        session.worker.view(views.find_voices, session.case, session.number).then(self._found, lambda _: None)

    def _found(self, voices: Voices | None) -> None:
        self._voices, self.settled = voices, True
        self._update()

    def _update(self) -> None:
        view, number, recording = self.session.view, self.session.number, self.session.recording
        was_selected, self.measured = self.turn, bool(view.recordings)
        self.left_out = view.recordings[number].left_out if self.measured else []
        stated = recording.turns or (self._voices.turns if self._voices else ())
        if self.measured or recording.turns or self.settled:
            measured = view.turns[number] if self.measured else ()
            self.turns = turns.with_words(stated, measured, self.left_out, recording.ranges_s)
        self.selected = self._successor(was_selected) if was_selected else None
        self.changed.emit()

    def _successor(self, turn: SpokenTurn) -> int | None:
        """Edits and new words change the turns' places in the list."""
        ranked = [
            (each != turn, each.voice != turn.voice, abs(each.start_s - turn.start_s), place)
            for place, each in enumerate(self.turns)
            if each.start_s < turn.end_s and turn.start_s < each.end_s
        ]
        return min(ranked)[-1] if ranked else None

    def select(self, place: int | None) -> None:
        self.selected = place
        self.selected_changed.emit()

    def timed_words(self, place: int) -> list[TimedWord]:
        """Those of a turn and its neighbours."""
        tokens, near = self.session.tokens_of(self.session.number), self.turns[max(0, place - 1) : place + 2]
        if tokens.empty:
            return []
        is_near = tokens.end_s.between(near[0].start_s, max(each.end_s for each in near) + 1)
        words = tokens[is_near & (tokens.word_index >= 0)].groupby("word_index")
        return list(map(TimedWord, words.word.first(), (words.start_s.min() + words.end_s.max()) / 2))

    def require_settled(self) -> None:
        """Editing turns that are about to be replaced would bring them back."""
        if not (self.settled or self.measured or self.session.recording.turns):
            raise InputError("The turns are still being found. Try again in a moment.")
        recording = self.session.recording
        has_text = recording.textgrid or recording.transcript or recording.typed_transcript
        # Only measuring shows whether a text's speaker has another voice inside their turns.
        if has_text and not recording.turns and not self.measured:
            raise InputError("Choose the questioned speaker, and let the measuring finish, before you edit the turns.")

    def apply(self, title: str, edit: Edit) -> None:
        chosen = self.chosen
        if chosen is not None and all(each.voice != chosen for each in edit.turns):
            raise InputError(f"That would leave {chosen} with no turn. Choose another questioned speaker first.")
        self.session.edit_recording(title, edit.remark, turns=edit.turns, speaker=chosen, voice_at_s=None)

    def discard_edits(self) -> None:
        self.session.edit_recording("discarding the edited turns", turns=())

    def choose(self, voice: str) -> None:
        self.session.edit_recording("choosing the speaker", speaker=voice, voice_at_s=None, one_voice=False)

    def state_one_voice(self, stated: bool) -> None:
        speaker = self._voices.within if self._voices and stated else None
        self.session.edit_recording("one voice", speaker=speaker, voice_at_s=None, one_voice=stated)

    def switch_automatic_words(self, on: bool) -> None:
        edited = self.session.recording.turns
        kept = edited if on else turns.without_automatic_words(edited)
        self.session.edit_recording("automatic words", automatic_words=on, turns=kept)
