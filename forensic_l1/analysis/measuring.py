"""Measuring a whole case: the slow stage, which corrections and new propositions do not repeat."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from forensic_l1.analysis.material import (
    MIN_TOKENS_TO_CHECK,
    OUTSIDE,
    OVERLAP,
    Material,
    band_limited,
    blaming,
    read_material,
    with_phones,
)
from forensic_l1.analysis.speechlike import sounds_like_speech
from forensic_l1.case.folder import Case
from forensic_l1.errors import InputError, Mismatch, NoResult
from forensic_l1.measure.acoustics.fingerprint import STEP_FRAMES, best_match
from forensic_l1.measure.acoustics.quality import Quality
from forensic_l1.measure.extractors import encoder
from forensic_l1.measure.extractors.chunks import chunk_steps
from forensic_l1.measure.extractors.encoder_model import download_model, find_model
from forensic_l1.measure.label_check import UNRECOGNISED
from forensic_l1.measure.speech import frame_features, speech_of
from forensic_l1.parallel import Progress, no_progress
from forensic_l1.reference.conditions import PHONES, Phones, band_of, match_channel
from forensic_l1.reference.models import check_labels
from forensic_l1.reference.store import Reference
from forensic_l1.systems import needs_model, pick_systems

_MIN_SPEECH_S = 1.0
_IDENTICAL = 0.93
_READING_LENGTH = (0.55, 2.5)
_READING_COVERS = 0.8


@dataclass(frozen=True)
class Measured:
    materials: list[Material]
    channel: str = ""
    phones: Phones = "none"
    model: Path | None = None
    threads: int = 0
    member: int | None = None
    """The reference speaker whose recording this is."""
    notes: tuple[str, ...] = ()
    refusal: str = ""
    """Why the material supports no result, if it does not."""
    memo: dict[str, Any] = field(default_factory=dict)
    """What the analysis last made of these measurements."""
    block_scores: dict[tuple[str, str], list[float]] = field(default_factory=dict)
    """By method and block, so that a correction scores again only the block that it touches."""


def get_model(progress: Progress) -> tuple[Path | None, tuple[str, ...]]:
    """The encoder's model, fetched if need be, or a note on why there is none."""
    try:
        return find_model() or download_model(partial(progress, "Fetching the encoder's model (once only)")), ()
    except InputError:
        return None, ("The encoder's model is not installed, so the other systems ran under their own calibration.",)


# BLAS rounds differently with more threads, and every interface must give the very same numbers.
@threadpool_limits.wrap(1, "blas")
def measure_case(case: Case, *, threads: int = 0, progress: Progress = no_progress) -> Measured:
    """`threads` limits the encoder; 0 uses every core."""
    reference = case.reference()
    systems = pick_systems(case.file.systems, reference.meta.systems)
    wants_encoder = needs_model(systems)
    if wants_encoder and (installed := find_model()):
        encoder.preload(installed, threads)
    progress("Reading the recording", 0)
    materials = [read_material(case, recording) for recording in case.file.recordings]
    phones = max((each.phones for each in materials), key=PHONES.index)
    try:
        channel = _channel(materials, reference, phones)
        member = _member(materials, reference, channel)
    except NoResult as error:
        listed = [with_phones(each) if each.phones == "textgrid" else each for each in materials]
        return Measured(listed, refusal=str(error))
    model, notes = get_model(progress) if wants_encoder else (None, ())
    measured = Measured([], channel, phones, model, threads, member, notes)
    if band_of(channel) == "narrow":
        materials = [band_limited(each) for each in materials]
    if phones == "none":
        if reading := _as_reading(materials, reference, measured, progress):
            return replace(measured, phones="aligned", materials=[reading])
        if any(each.phones != "none" for each in materials):
            measured = replace(measured, notes=(*notes, "One recording has no text, so all were analysed without."))
        materials = [replace(each, phones="none", tokens=each.take.unlabelled(each.allowed)) for each in materials]
    materials = [_finish(each, reference, measured, progress) for each in materials]
    odd = [each.name for each in materials if phones == "none" and not sounds_like_speech(each, reference)]
    refusal = f"{odd[0]} does not sound like speech: it may be music, tones, noise or a whisper." if odd else ""
    return replace(measured, materials=materials, refusal=refusal)


def _channel(materials: list[Material], reference: Reference, phones: Phones) -> str:
    for each in materials:
        if each.quality.speech_s < _MIN_SPEECH_S:
            raise NoResult(
                f"{each.name} holds too little speech to measure, or none. Check the file, channel and ranges."
            )
    validated = {each.channel for each in reference.meta.conditions if each.phones == phones}
    if not validated:
        raise NoResult("This reference was not validated without a TextGrid. Give one, or use a full reference.")
    qualities = [each.quality for each in materials]
    worst: Quality = replace(
        qualities[0],
        bandwidth_hz=min(each.bandwidth_hz for each in qualities),
        snr_db=min(each.snr_db for each in qualities),
        clipped_pct=max(each.clipped_pct for each in qualities),
    )
    return match_channel(worst, {name: snr for name, snr in reference.meta.least_snr_db.items() if name in validated})


def _member(materials: list[Material], reference: Reference, channel: str) -> int | None:
    """Find a reference speaker's own recording. Only an unaltered, whole one has held-out scores."""
    for material in materials:
        if (match := best_match(material.take.tracks, reference.fingerprints)) is None:
            continue
        number, likeness = match
        names = [*(each.name for each in reference.meta.speakers), *reference.meta.background]
        stored_frames = reference.fingerprints[number].shape[1] * STEP_FRAMES
        whole = abs(stored_frames - len(material.allowed)) < 50 and not (material.tokens.excluded == OUTSIDE).any()
        whole &= material.phones == "textgrid" or bool(material.allowed.all())
        unaltered = likeness >= _IDENTICAL and channel == next(iter(reference.meta.least_snr_db))
        if whole and unaltered and len(materials) == 1 and number < len(reference.meta.speakers):
            return number
        raise NoResult(
            f"{material.name} is, or contains, the recording of {names[number]} in the reference, so the models have "
            f"already heard it. A reference built without it would help (--where speaker!={names[number]})."
        )
    return None


def _finish(material: Material, reference: Reference, measured: Measured, progress: Progress) -> Material:
    """Measure the tokens, run the encoder on the questioned speaker's speech alone, and check the labels."""
    if material.phones != "none":
        material = with_phones(material, progress)
    take, tokens = material.take, material.tokens
    heard = tokens[~tokens.excluded.isin((OUTSIDE, OVERLAP))]
    features, chunks, states = frame_features(take.tracks, take.frames_of(heard)), chunk_steps(heard), None
    if measured.model:
        report = partial(progress, "Running the encoder")
        states = take.states(chunks, tokens, model=measured.model, threads=measured.threads, progress=report)
    speech = speech_of(tokens, features, states)
    if material.phones != "none" and len(speech) >= MIN_TOKENS_TO_CHECK:
        with blaming(f"{material.name}, aligned from {material.source}"):
            rows = speech["row"][check_labels(reference.group("label-check"), speech, measured.channel)]
        tokens = tokens.assign(excluded=tokens.excluded.where(~np.isin(np.arange(len(tokens)), rows), UNRECOGNISED))
    return replace(material, tokens=tokens, features=features, chunks=chunks, states=states)


def _as_reading(
    materials: list[Material], reference: Reference, measured: Measured, progress: Progress
) -> Material | None:
    """Speech with no text may still be a reading of the reference's own text, which is far stronger evidence."""
    readings = [
        each
        for each in reference.meta.conditions
        if each.same_words and (each.channel, each.phones) == (measured.channel, "aligned")
    ]
    material, (shortest, longest) = materials[0], _READING_LENGTH
    if len(materials) > 1 or not readings or not measured.model:
        return None
    if not shortest <= material.quality.speech_s / readings[0].speech_s <= longest:
        return None
    source = "the reference's own text, which the recording was recognised as reading"
    with suppress(Mismatch):
        guess = replace(material, phones="aligned", words=reference.meta.words, source=source)
        reading = _finish(guess, reference, measured, progress)
        sound = reading.tokens[reading.tokens.excluded == ""]
        covered = material.take.frames_of(sound)[material.take.frames_of(material.tokens)].mean()
        if min(covered, len(sound) / len(reading.tokens)) >= _READING_COVERS:
            return reading
    return None
