"""Tasks that show a case or a reference, and change nothing."""

from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from forensic_l1.analysis.examination import Examination, propositions_of, scale_of
from forensic_l1.analysis.record import recording_result
from forensic_l1.analysis.transcripts import editable_turns, timeline_of
from forensic_l1.case.file import CaseFile, SpokenTurn
from forensic_l1.case.folder import Case
from forensic_l1.case.result import Result
from forensic_l1.errors import ChoiceNeeded, InputError, NoResult, ReferenceMissing
from forensic_l1.evidence.verbal import lr_text
from forensic_l1.gui.worker.examining import examination_in_hand, examination_of
from forensic_l1.gui.worker.messages import Finding, View, Voices
from forensic_l1.gui.worker.process import in_window_words
from forensic_l1.measure.features import Features
from forensic_l1.measure.turns.choosing import split_name
from forensic_l1.measure.turns.finder import FOUND
from forensic_l1.parallel import Progress
from forensic_l1.reference.fusion import fusion_of, methods_of
from forensic_l1.reference.store import Meta, load_reference
from forensic_l1.report.cautions import cautions_for
from forensic_l1.report.conclusion import headline_of
from forensic_l1.systems import pick_systems


def view_case(progress: Progress, case: Case, stored_result: Path, *, with_result: bool) -> View:
    try:
        examination = examination_of(case, progress)
    except (ChoiceNeeded, ReferenceMissing) as error:
        wanting = in_window_words(error)
        stored = _stored_finding(case.file, stored_result) if isinstance(error, ReferenceMissing) else None
        return View(summary=wanting, finding=stored, wanting=wanting)
    view = _material(examination, case.file)
    if not with_result:
        return replace(view, tokens=examination.tokens(case.file))
    analysis, trials = examination.analysis(case.file), None
    result = analysis.result
    if result.scores and (propositions := propositions_of(case.file, examination.reference)):
        trials = examination.fusion(case.file).trials(propositions)
    cautions = cautions_for(case.file, result, examination.reference)
    finding = Finding(result, headline_of(result, scale_of(case.file)), cautions, trials)
    return replace(view, tokens=analysis.tokens, finding=finding)


def _material(examination: Examination, file: CaseFile) -> View:
    latest = examination.as_corrected(file)
    if latest is None:
        return View(summary="The audio was not disclosed, so the case uses the disclosed scores.")
    measured = latest.measured
    lines = [*map(_state_of, measured.recordings), *measured.notes, measured.refusal]
    summary = "\n".join(filter(None, map(str.strip, lines)))
    recordings, turns = map(recording_result, measured.recordings), map(_turns_of, measured.recordings)
    return View(summary=summary, recordings=tuple(recordings), turns=tuple(turns), lost=latest.lost)


def _turns_of(features: Features) -> tuple[SpokenTurn, ...]:
    """Edited turns are not listened to again, so a voice found inside the speaker's turns gets turns of its own."""
    turns = features.selection.turns
    if turns.voices is None or turns.source == FOUND:
        return editable_turns(features)
    others = (
        SpokenTurn(start_s=each.start_s, end_s=each.end_s, voice=f"Not {turns.voice} ({each.voice})")
        for each in turns.voices.turns
        if each.voice not in turns.voices.prints
    )
    return (*editable_turns(features), *others)


def _state_of(features: Features) -> str:
    quality, phones = features.selection.quality, features.phones
    source = f"The phones are from {phones.description}."
    if phones.source == "none":
        source = "There is no text. A transcript or a TextGrid would add the phonetic evidence."
    return (
        f"{features.name}: {quality.speech_s:.0f} s of speech, bandwidth {quality.bandwidth_hz:.0f} Hz, "
        f"{quality.snr_db:.0f} dB above the noise. {source} {' '.join(phones.notes)}"
    )


def _stored_finding(file: CaseFile, path: Path) -> Finding | None:
    if not path.is_file():
        return None
    try:
        result = Result.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path}: the stored result is damaged. Restore a copy.") from error
    caution = (
        "This is the result that was stored with the case, and no change made here affects it. Its own report has "
        f"its cautions. Computing it again needs the reference {file.reference.name}."
    )
    return Finding(result, headline_of(result, scale_of(file)), [caution], stored=True)


def find_voices(progress: Progress, case: Case, number: int) -> Voices | None:
    if case.audio_withheld:
        return None
    timeline = timeline_of(case, number, progress)
    speaker, voice = split_name(timeline.turns[0].voice if timeline.turns else None)
    return Voices(timeline.turns, timeline.chosen, speaker if voice else None)


def largest_lrs(progress: Progress, case: Case) -> str:
    """What the reference could support at most. It reveals nothing about the speaker."""
    reference = case.reference()
    propositions = propositions_of(case.file, reference)
    if propositions is None:
        return ""
    if examination := examination_in_hand(case):
        try:
            fusion, matched = examination.fusion(case.file), "for this material"
        except NoResult as refusal:
            return f"No likelihood ratio can be given. {refusal}"
    else:
        methods = methods_of(pick_systems(case.file.systems, reference.meta.systems))
        fusion, matched = fusion_of(reference, reference.meta.conditions[0], methods), "at best"
    performance = fusion.performance(propositions)
    if not performance.informative:
        return (
            f"Validation has not shown that the chosen systems can tell these apart {matched}: no conclusion will be "
            "drawn."
        )
    lower, upper = map(lr_text, performance.log10_bounds)
    return f"The largest LR that the reference can support {matched} is {upper} for H1 and {lower} for H2."


def describe_reference(progress: Progress, path: Path | None) -> Meta:
    return load_reference(path).meta


def describe_own_reference(progress: Progress, case: Case) -> Meta | None:
    try:
        return case.reference().meta
    except ReferenceMissing:
        return None
