"""Measuring or aligning one recording by itself, with no likelihood ratio."""

from dataclasses import replace

from forensic_l1.analysis.exhibits import exhibit_of
from forensic_l1.analysis.labels import with_checked_labels
from forensic_l1.case.folder import Case
from forensic_l1.errors import InputError
from forensic_l1.measure import pipeline
from forensic_l1.measure.exhibit import Exhibit
from forensic_l1.measure.extractors.acoustics import ACOUSTICS
from forensic_l1.measure.extractors.cepstra import CEPSTRA
from forensic_l1.measure.features import Features, Toolkit
from forensic_l1.measure.pretrained import Runtime
from forensic_l1.measure.selection import Selection, select
from forensic_l1.measure.turns.choosing import named
from forensic_l1.measure.turns.from_text import speakers_in
from forensic_l1.measure.words import find_words
from forensic_l1.parallel import Progress, no_progress


def measure_alone(case: Case, progress: Progress = no_progress) -> Features:
    """The phonetic measurements of a case's first recording. With no text, its words are found automatically."""
    exhibit, runtime = exhibit_of(case, case.file.recordings[0]), Runtime(progress=progress)
    if exhibit.text.grid:
        exhibit = _trusting_the_text(exhibit, list(exhibit.text.grid.speakers))
    selection = _selected(exhibit, runtime)
    words = find_words(selection, runtime)
    if selection.source == "none" and not words.automatic:
        raise InputError(
            f"{exhibit.file_name}: there is no TextGrid or transcript beside it, and no English words were found "
            f"automatically. {''.join(f'{note} ' for note in words.notes)}Name a TextGrid or a transcript."
        )
    features = pipeline.measure(selection, words, Toolkit((ACOUSTICS,)), runtime)
    notes = [*exhibit.notes, *features.phones.notes, *(["The words were found automatically."] * words.automatic)]
    notes += [f"Left out, {each.start_s:.1f} to {each.end_s:.1f} s: {each.reason}." for each in features.left_out]
    return replace(features, phones=replace(features.phones, notes=tuple(notes)))


def align_alone(case: Case, progress: Progress = no_progress) -> Features:
    """The phones of a case's first recording, unless its transcript's words do not sound like it."""
    exhibit, runtime = exhibit_of(case, case.file.recordings[0]), Runtime(progress=progress)
    if not any(each.text.strip() for each in exhibit.text.utterances):
        raise InputError(f"{exhibit.file_name}: aligning needs a transcript. Name one with --transcript.")
    if len(speakers := speakers_in(exhibit.text.utterances)) == 1:
        exhibit = _trusting_the_text(exhibit, speakers)
    selection = _selected(exhibit, runtime)
    features = pipeline.measure(selection, find_words(selection, runtime), Toolkit((CEPSTRA,)), runtime)
    reference, quality = case.reference(), selection.quality
    noisy = quality.snr_db < reference.meta.least_snr_db["clean"]
    channel = (("clean", "noisy"), ("telephone", "call"))[quality.narrowband][noisy]
    with_checked_labels(features, reference, channel, runtime)
    return features


def _trusting_the_text(exhibit: Exhibit, speakers: list[str]) -> Exhibit:
    """No conclusion rests on these phones, so voices are listened for only if the text cannot meet the choice."""
    choices = exhibit.choices
    if choices.voice_at_s is None and (choices.speaker is None or named(speakers, choices.speaker) is not None):
        return replace(exhibit, choices=replace(choices, one_voice=True))
    return exhibit


def _selected(exhibit: Exhibit, runtime: Runtime) -> Selection:
    selection = select(exhibit, runtime)
    if not selection.quality.speech_s:
        raise InputError(f"{exhibit.file_name}: no speech was found. Check the file, channel and ranges.")
    return selection
