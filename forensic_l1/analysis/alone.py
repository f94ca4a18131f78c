"""Measuring or aligning one recording by itself, with no likelihood ratio."""

from forensic_l1.analysis.exhibits import exhibit_of
from forensic_l1.case.folder import Case
from forensic_l1.errors import InputError
from forensic_l1.measure import pipeline
from forensic_l1.measure.extractors.acoustics import ACOUSTICS
from forensic_l1.measure.extractors.cepstra import CEPSTRA
from forensic_l1.measure.features import Features, Toolkit
from forensic_l1.measure.phones import MIN_TOKENS_TO_CHECK, blaming
from forensic_l1.measure.selection import Selection, select
from forensic_l1.parallel import Progress, no_progress


def measure_alone(case: Case, progress: Progress = no_progress) -> Features:
    """The phonetic measurements of a case's first recording."""
    return pipeline.measure(_selected(case), Toolkit((ACOUSTICS,)), progress)


def align_alone(case: Case, progress: Progress = no_progress) -> Features:
    """The phones of a case's first recording, unless its transcript's words do not sound like it."""
    selection = _selected(case)
    name = selection.exhibit.file_name
    if selection.source != "aligned":
        raise InputError(f"{name}: aligning needs a transcript. Name one with --transcript.")
    features = pipeline.measure(selection, Toolkit((CEPSTRA,)), progress)
    speech, quality = features.speech(), selection.quality
    if len(speech) >= MIN_TOKENS_TO_CHECK:
        reference = case.reference()
        noisy = quality.snr_db < reference.meta.least_snr_db["clean"]
        channel = (("clean", "noisy"), ("telephone", "call"))[quality.narrowband][noisy]
        with blaming(name):
            reference.label_check.unrecognised(speech, channel)
    return features


def _selected(case: Case) -> Selection:
    selection = select(exhibit_of(case, case.file.recordings[0]))
    name = selection.exhibit.file_name
    if selection.source == "none":
        raise InputError(f"{name}: there is no TextGrid or transcript beside it. Name one.")
    if not selection.quality.speech_s:
        raise InputError(f"{name}: no speech was found. Check the file, channel and ranges.")
    return selection
