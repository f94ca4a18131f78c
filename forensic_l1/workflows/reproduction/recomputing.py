"""Analysing a stored case again as it was analysed then, whichever pretrained models are installed now."""

from contextlib import suppress
from dataclasses import dataclass, replace

from forensic_l1.analysis.examination import Analysis, Examination
from forensic_l1.analysis.models import wanted_extractors
from forensic_l1.case.file import Recording
from forensic_l1.case.folder import Case
from forensic_l1.case.result import RecordingResult, Result
from forensic_l1.errors import ChoiceNeeded, InputError
from forensic_l1.measure import transcription, voices
from forensic_l1.measure.pretrained import Model, Runtime
from forensic_l1.measure.turns.finder import FOUND
from forensic_l1.parallel import Progress
from forensic_l1.systems import SYSTEMS, pick_systems


@dataclass(frozen=True)
class Recomputed:
    case: Case
    """With whatever had to be changed to ask the same as then."""
    examination: Examination
    analysis: Analysis
    notes: tuple[str, ...] = ()
    missing: tuple[Model, ...] = ()
    """The models for voices or words that were used then, and are not here."""
    mixed_voices: bool = False
    """Several voices were found where version 0.1 took the speech for one."""


def recompute_first_release(case: Case, stored: Result, progress: Progress) -> Recomputed:
    case = _with_the_same_systems(case, stored, progress)
    as_one_voice = tuple(each.model_copy(update={"one_voice": True}) for each in case.file.recordings)
    try:
        with suppress(ChoiceNeeded):
            return _recomputed(case, progress)
        return replace(_recomputed(case.changed(recordings=as_one_voice), progress), mixed_voices=True)
    except InputError as error:
        raise InputError(
            f"Version 0.1 analysed material that is now refused, so only that version can recompute it. {error}"
        ) from error


def recompute(case: Case, stored: Result, progress: Progress) -> Recomputed:
    """Voices and words are found again if they can be. Failing that, the stored ones are used."""
    case, runtime = _with_the_same_systems(case, stored, progress), Runtime(progress=progress)
    case = case.changed(recordings=tuple(_without_unused_models(each, stored) for each in case.file.recordings))
    used = [each for each in (voices.MODEL, transcription.MODEL) if _was_used(each, stored)]
    missing = tuple(each for each in used if runtime.model(each) is None)
    found: list[RecordingResult | None] = [*stored.recordings] or [None] * len(case.file.recordings)
    as_stored = case.changed(recordings=tuple(map(_with_stored_turns, case.file.recordings, found)))
    if missing:
        reason = f"{' and '.join(each.title for each in missing).capitalize()} could not be had"
    else:
        reason = "Other automatic turns or words were found this time, as can happen on another processor"
        try:
            again = _recomputed(case, progress)
        except ChoiceNeeded:
            if as_stored.file == case.file:
                raise
        else:
            if as_stored.file == case.file or _turns(again.analysis.result) == _turns(stored):
                return again
    try:
        again = _recomputed(as_stored, progress)
    except InputError as error:
        raise (needs(missing) if missing else error) from error
    outcome = "the turns and words in the stored result were used, and are not themselves confirmed"
    if as_stored.file == case.file:
        outcome = "the checks on voices and language were not all repeated"
    return replace(again, notes=(f"{reason}, so {outcome}.",), missing=missing)


def needs(models: tuple[Model, ...]) -> InputError:
    titles = " and ".join(each.title for each in models)
    return InputError(
        f"The result used {titles}, which could not be found or fetched, and it cannot be recomputed without. "
        "Install what is missing (forensic-l1 model install)."
    )


def _recomputed(case: Case, progress: Progress) -> Recomputed:
    examination = Examination(case, progress=progress)
    progress("Weighing the evidence", 0)
    return Recomputed(case, examination, examination.analysis(case.file))


def _was_used(model: Model, stored: Result) -> bool:
    provenance = stored.provenance
    return any(model.name in each for each in (*provenance.models, provenance.encoder or ""))


def _with_the_same_systems(case: Case, stored: Result, progress: Progress) -> Case:
    """Leave out the systems whose models were missing then, and insist on the models that were there."""
    reference, runtime = case.reference(), Runtime(progress=progress)
    chosen = pick_systems(case.file.systems, reference.meta.systems)
    unused = [each for each in chosen if each.name not in stored.systems and any(one.model for one in each.extractors)]
    if unused and stored.systems:
        case = case.changed(systems=tuple(name for name in SYSTEMS if name in stored.systems))
    models = [each.model for each in wanted_extractors(reference, case.file.systems) if each.model]
    if missing := tuple(each for each in models if _was_used(each, stored) and not runtime.model(each)):
        raise needs(missing)
    return case


def _without_unused_models(recording: Recording, stored: Result) -> Recording:
    """A model that has been installed since must not change what is asked."""
    changes = {}
    if any(each.voice and each.voice.identified_by == "unchecked" for each in stored.recordings):
        changes["one_voice"] = True
    if any(note.startswith(transcription.MODEL.title.capitalize()) for note in stored.notes):
        changes["automatic_words"] = False
    return recording.model_copy(update=changes)


def _with_stored_turns(recording: Recording, found: RecordingResult | None) -> Recording:
    if found is None or found.voice is None or not found.turns:
        return recording
    among_voices = found.voice.turns_from == FOUND and len(found.voice.speech_s) > 1 and not recording.textgrid
    if not (found.automatic_words or among_voices):
        return recording
    changes = {"turns": tuple(found.turns), "speaker": found.voice.name or None, "automatic_words": False}
    return recording.model_copy(update=changes)


def _turns(result: Result) -> list[object]:
    return [each.turns for each in result.recordings]
