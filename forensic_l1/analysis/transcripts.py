"""A case's turns and words by themselves: to choose a voice from, to edit, and to export."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import pandas as pd

from forensic_l1.analysis.examination import Examination
from forensic_l1.analysis.exhibits import exhibit_of, pooled_turns
from forensic_l1.case.file import CaseFile, SpokenTurn
from forensic_l1.case.folder import Case
from forensic_l1.errors import ChoiceNeeded, InputError, Mismatch
from forensic_l1.inputs.exports import elan_bytes, textgrid_bytes
from forensic_l1.inputs.turns import Utterance
from forensic_l1.measure import pipeline, transcription
from forensic_l1.measure.exhibit import Exhibit, Spoken
from forensic_l1.measure.features import Features, Toolkit
from forensic_l1.measure.pretrained import Runtime
from forensic_l1.measure.selection import selection_of
from forensic_l1.measure.signal import one_blas_thread
from forensic_l1.measure.turns.finder import TurnFinder
from forensic_l1.measure.turns.record import Turns, seconds_by_voice
from forensic_l1.measure.words import find_words
from forensic_l1.parallel import Progress, no_progress

SUFFIXES = (".TextGrid", ".eaf")


@dataclass(frozen=True)
class Timeline:
    turns: tuple[SpokenTurn, ...]
    speech_s: dict[str, float]
    chosen: str | None
    question: str
    """Not empty while the analyst has to choose a voice."""


@dataclass(frozen=True)
class Transcribed:
    content: bytes
    summary: list[str]


@one_blas_thread
def timeline_of(case: Case, number: int, progress: Progress = no_progress) -> Timeline:
    """Who speaks when in one recording. Nothing is transcribed."""
    runtime, recordings = Runtime(progress=progress), case.file.recordings
    turns = pooled_turns([exhibit_of(case, each) for each in recordings], runtime)[number]
    chosen = None if turns.question else turns.voice
    return Timeline(_recorded(turns.everyone), seconds_by_voice(turns.everyone), chosen, turns.question)


def editable_turns(features: Features) -> tuple[SpokenTurn, ...]:
    """Everyone's turns with all the words that are known, as `Recording.turns` takes them."""
    return _recorded(features.all_turns())


def _recorded(turns: Sequence[Spoken]) -> tuple[SpokenTurn, ...]:
    return tuple(SpokenTurn(**asdict(each)) for each in turns)


def exported(examination: Examination, file: CaseFile, number: int, suffix: str) -> bytes:
    """Everyone's turns, and the questioned speaker's corrected words and phones."""
    latest = examination.as_corrected(file)
    if latest is None:
        raise InputError("The audio was not disclosed, so there are no turns or words to export.")
    features = latest.measured.recordings[number]
    tokens = {features.selection.turns.voice: _labelled(features)}
    return _encoded(features.selection.exhibit, features.all_turns(), tokens, suffix)


@one_blas_thread
def transcribe_case(case: Case, suffix: str, progress: Progress = no_progress) -> Transcribed:
    """The turns of a case's first recording, with the words and phones of the chosen voice or else of every one."""
    _require_format(suffix)
    exhibit, runtime = exhibit_of(case, case.file.recordings[0]), Runtime(progress=progress)
    everyone, wanted = _voices_to_transcribe(TurnFinder(exhibit, runtime))
    tokens: dict[str, pd.DataFrame] = {}
    summary: list[str] = []
    for turns in wanted:
        selection = selection_of(exhibit, turns)
        words = find_words(selection, runtime)
        if selection.source == "none" and runtime.model(transcription.MODEL) is None:
            raise InputError(f"Transcribing needs {transcription.MODEL.title}. Install it: forensic-l1 model install.")
        try:
            features = pipeline.measure(selection, words, Toolkit(()), runtime)
        except Mismatch as error:
            if selection.source != "none":
                raise
            own, summary = list(words.turns), [*summary, f"{turns.voice} has words but no phones. {error}"]
        else:
            own, tokens[turns.voice] = features.own_turns(), _labelled(features)
            summary.append(_summary(turns.voice, features))
        everyone = [each for each in everyone if each.voice != turns.voice] + own
        summary += [f"  Left out, {each.start_s:.1f} to {each.end_s:.1f} s: {each.reason}." for each in words.left_out]
    if not everyone:
        raise InputError(f"{exhibit.file_name}: no speech was found. Check the file, channel and ranges.")
    return Transcribed(_encoded(exhibit, everyone, tokens, suffix), summary)


def _voices_to_transcribe(finder: TurnFinder) -> tuple[list[Spoken], list[Turns]]:
    choices, first = finder.exhibit.choices, finder.turns()
    if not first.question:
        return list(first.everyone), [first]
    if choices.speaker is not None or choices.voice_at_s is not None:
        raise ChoiceNeeded(first.question)
    # A transcript that has no words of some voice leaves that voice's turns empty.
    speaking = [each for each in first.everyone if each.text != ""]
    # Within a transcript's own speakers there is nothing more to ask.
    trusted = first.voices is None
    wanted = [finder.turns(replace(choices, speaker=voice, one_voice=trusted)) for voice in seconds_by_voice(speaking)]
    return list(first.everyone), wanted


def _labelled(features: Features) -> pd.DataFrame:
    theirs = features.tokens.loc[features.phones.heard.index]
    return theirs.iloc[:0] if features.phones.source == "none" else theirs


def _summary(voice: str, features: Features) -> str:
    words = _labelled(features).drop_duplicates("word_index")
    unsure = int(words.unsure.sum()) if "unsure" in words else 0
    marked = f", {unsure} of them marked (?) as unsure" if unsure else ""
    return f"{voice}: {features.selection.quality.speech_s:.0f} s of speech, {len(words)} words{marked}."


def _require_format(suffix: str) -> None:
    if suffix.lower() not in map(str.lower, SUFFIXES):
        raise InputError(f"Turns and words are written as {' or '.join(SUFFIXES)}. End the file's name in one.")


def _encoded(exhibit: Exhibit, turns: Sequence[Spoken], tokens: Mapping[str, pd.DataFrame], suffix: str) -> bytes:
    _require_format(suffix)
    duration_s = exhibit.signal.duration_s
    utterances = [Utterance(each.text or "", each.voice, each.start_s, min(each.end_s, duration_s)) for each in turns]
    if suffix.lower() == ".eaf":
        return elan_bytes(utterances, tokens, duration_s=duration_s, recording_name=exhibit.file_name)
    return textgrid_bytes(utterances, tokens, duration_s=duration_s)
