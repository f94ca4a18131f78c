"""From a case's record of its recordings to the questioned speaker's turns in each."""

from collections.abc import Sequence
from dataclasses import replace

from forensic_l1.case.file import Evidence, Recording
from forensic_l1.case.folder import Case
from forensic_l1.inputs.lexicon import Pronouncer
from forensic_l1.measure.exhibit import (
    Choices,
    Exhibit,
    NamedFile,
    Spoken,
    Text,
    read_exhibit,
    read_text_file,
    typed_text,
)
from forensic_l1.measure.pretrained import Runtime
from forensic_l1.measure.turns.finder import TurnFinder
from forensic_l1.measure.turns.record import Turns
from forensic_l1.storage import Array

ANOTHER_PERSON_COSINE = 0.1
"""One person in two channels falls below this about once in a hundred times, and strangers half of the time."""


def exhibit_of(case: Case, recording: Recording) -> Exhibit:
    """Edited turns stand in for any text, typed words for a file, and a TextGrid for a transcript."""

    def checked(evidence: Evidence) -> NamedFile:
        case.check(evidence)
        return NamedFile(case.path(evidence), evidence.name)

    audio = checked(recording.audio)
    files = [checked(each) for each in (recording.textgrid, recording.transcript) if each]
    text = Text()
    if recording.typed_transcript and not recording.turns:
        text = typed_text(recording.typed_transcript)
    elif files and not recording.turns:
        is_textgrid = recording.textgrid is not None or files[0].name.lower().endswith(".textgrid")
        text = read_text_file(files[0], is_textgrid=is_textgrid)
    choices = Choices(
        track=recording.track,
        channel=recording.channel,
        ranges_s=recording.ranges_s,
        speaker=recording.speaker,
        voice_at_s=recording.voice_at_s,
        one_voice=recording.one_voice,
        turns=tuple(Spoken(**each.model_dump()) for each in recording.turns),
        pronouncer=Pronouncer(recording.pronunciations, recording.generate_pronunciations),
        automatic_words=recording.automatic_words,
        forced_alignment=recording.forced_alignment,
    )
    return read_exhibit(audio, choices, text, case.cache)


def pooled_turns(exhibits: Sequence[Exhibit], runtime: Runtime) -> list[Turns]:
    """A voice that is settled in one recording is looked for in those that would otherwise need a choice."""
    finders = [TurnFinder(each, runtime) for each in exhibits]
    found = [each.turns() for each in finders]
    known_print = _questioned_print(found)
    if known_print is None:
        return found
    return [_matched(finder, turns, known_print) for finder, turns in zip(finders, found)]


def _matched(finder: TurnFinder, turns: Turns, known_print: Array) -> Turns:
    if turns.question:
        return finder.turns(known_print=known_print)
    prints = turns.voices.prints.values() if turns.voices and turns.identified_by == "alone" else ()
    if any(known_print @ each < ANOTHER_PERSON_COSINE for each in prints):
        asked = (
            f"{finder.exhibit.file_name}: its voice does not sound like the one in the other recordings. Remove it, or "
            "listen and state that it is all one voice (--one-voice)."
        )
        return replace(turns, question=asked)
    return turns


def _questioned_print(found: Sequence[Turns]) -> Array | None:
    prints = (each for turns in found if turns.voices and not turns.question for each in turns.voices.prints.values())
    return next(prints, None)
