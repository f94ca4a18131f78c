"""The stage after the turns: what the questioned speaker says in English, given or found automatically."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from forensic_l1.inputs.turns import Utterance
from forensic_l1.measure import transcription
from forensic_l1.measure.acoustics.quality import detect_speech
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S
from forensic_l1.measure.exhibit import Spoken
from forensic_l1.measure.phones import LeftOut
from forensic_l1.measure.pretrained import Runtime
from forensic_l1.measure.selection import Selection
from forensic_l1.measure.transcription.hearing import UNRECOGNISABLE
from forensic_l1.measure.turns.record import frames_in, frames_of, spans_in
from forensic_l1.storage import Array

COPY = "a copy of earlier audio"
AUTOMATIC = "automatic words"
_SEAM_FRAMES = 30
"""Copies that are this close are one loop, with the seams between them."""


@dataclass(frozen=True)
class Words:
    utterances: tuple[Utterance, ...]
    allowed: Array
    """The speaker's frames, without what was left out."""
    description: str
    turns: tuple[Spoken, ...] = ()
    """The same utterances, if they are turns."""
    left_out: tuple[LeftOut, ...] = ()
    foreign_s: float = 0.0
    """How much speech was left out for not being English."""
    notes: tuple[str, ...] = ()

    @property
    def automatic(self) -> bool:
        return any(each.automatic for each in self.turns)


def find_words(selection: Selection, runtime: Runtime, *, transcribe: bool = True) -> Words:
    """Speech that came with no text is checked to be English and no copy, and unless forbidden transcribed."""
    exhibit, turns = selection.exhibit, selection.turns
    if turns.given or turns.loose_text:
        return Words(turns.loose_text, selection.allowed, exhibit.text.name)
    written = [each for each in turns.own_turns if each.text is not None]
    unwritten = selection.allowed & ~frames_of(written, len(selection.allowed))
    heard = _heard(selection, unwritten, runtime, transcribe=transcribe and exhibit.choices.automatic_words)
    spoken = sorted([*written, *heard.turns], key=lambda turn: turn.start_s)
    typed = (exhibit.text.name or "typed words") if any(not each.automatic for each in written) else ""
    automatic = AUTOMATIC if any(each.automatic for each in spoken) else ""
    return replace(
        heard,
        utterances=tuple(Utterance(each.text or "", each.voice, each.start_s, each.end_s) for each in spoken),
        turns=tuple(spoken),
        description=" with ".join(filter(None, (typed, automatic))),
    )


def words_heard(selection: Selection, frames: Array, runtime: Runtime) -> tuple[Spoken, ...]:
    """What the transcriber makes of these frames, whatever text came with them."""
    return _heard(selection, frames, runtime, transcribe=True).turns


def _heard(selection: Selection, unwritten: Array, runtime: Runtime, *, transcribe: bool) -> Words:
    signal = selection.exhibit.signal
    speech = detect_speech(signal.tracks, unwritten)
    if not speech.any():
        return Words((), selection.allowed, AUTOMATIC)
    copies = transcription.repeated_frames(signal.tracks, speech)
    copies |= ndimage.binary_closing(copies, np.ones(_SEAM_FRAMES)) & unwritten
    left_out = [LeftOut(start_s, end_s, COPY) for start_s, end_s in spans_in(copies)]
    model = runtime.model(transcription.MODEL)
    if model is None:
        note = (
            f"{transcription.MODEL.title.capitalize()} is not installed, so nothing checked that the speech is English."
        )
        return Words((), selection.allowed & ~copies, AUTOMATIC, left_out=tuple(left_out), notes=(note,))
    hearing = transcription.listen(
        signal.samples,
        speech & ~copies,
        ~unwritten | copies,
        model=model,
        threads=runtime.threads,
        cache=signal.cache,
        progress=runtime.reporting("Finding the words" if transcribe else "Checking the language"),
        transcribe=transcribe,
    )
    foreign = frames_in(((each.start_s, each.end_s) for each in hearing.not_english), len(speech))
    left_out += [LeftOut(each.start_s, each.end_s, _reason(each.description)) for each in hearing.not_english]
    turns = tuple(
        Spoken(each.start_s, each.end_s, selection.turns.voice, each.text, automatic=True)
        for each in hearing.utterances
        if each.start_s is not None and each.end_s is not None
    )
    foreign_s = float((speech & foreign).sum() / FRAMES_PER_S)
    return Words((), selection.allowed & ~copies & ~foreign, AUTOMATIC, turns, tuple(sorted(left_out)), foreign_s)


def _reason(language: str) -> str:
    return language if language == UNRECOGNISABLE else f"not English (perhaps {language})"
