"""Measuring a whole case: the slow stage, which corrections and new propositions do not repeat."""

from contextlib import suppress
from dataclasses import dataclass, replace

from forensic_l1.analysis.exhibits import exhibit_of
from forensic_l1.analysis.matching import matched_channel, matched_member
from forensic_l1.analysis.speechlike import sounds_like_speech
from forensic_l1.case.folder import Case
from forensic_l1.errors import InputError, Mismatch, NoResult
from forensic_l1.measure import pipeline
from forensic_l1.measure.extractors.base import Extractor
from forensic_l1.measure.features import Features, Toolkit, extract
from forensic_l1.measure.label_check import UNRECOGNISED
from forensic_l1.measure.phones import MIN_TOKENS_TO_CHECK, Phones, PhoneSource, blaming
from forensic_l1.measure.selection import Selection, select
from forensic_l1.measure.signal import one_blas_thread
from forensic_l1.parallel import Progress, no_progress
from forensic_l1.reference.conditions import PHONES, band_of
from forensic_l1.reference.store import Reference
from forensic_l1.systems import extractors_for, pick_systems

_READING_LENGTH = (0.55, 2.5)
_READING_COVERS = 0.8


@dataclass(frozen=True)
class Measured:
    recordings: tuple[Features, ...]
    toolkit: Toolkit
    channel: str = ""
    member: int | None = None
    """The reference speaker whose recording this is."""
    notes: tuple[str, ...] = ()
    refusal: str = ""
    """Why the material supports no result, if it does not."""

    @property
    def phones(self) -> PhoneSource:
        """The weakest source among the recordings."""
        return max((each.phones.source for each in self.recordings), key=PHONES.index)


def wanted_extractors(reference: Reference, systems: tuple[str, ...]) -> tuple[Extractor, ...]:
    return extractors_for(pick_systems(systems, reference.meta.systems), reference.meta.extractors)


def gather_toolkit(
    extractors: tuple[Extractor, ...], *, threads: int = 0, progress: Progress = no_progress
) -> tuple[Toolkit, tuple[str, ...]]:
    """The extractors whose models can be had, fetched if need be, and a note on each of the others."""
    models, notes = {}, []
    for model in filter(None, (each.model for each in extractors)):
        try:
            models[model.name] = model.get(progress)
        except InputError:
            title = model.title.capitalize()
            notes.append(f"{title} is not installed, so the other systems ran under their own calibration.")
    available = tuple(each for each in extractors if each.model is None or each.model.name in models)
    return Toolkit(available, models, threads), tuple(notes)


@one_blas_thread
def measure_case(case: Case, *, threads: int = 0, progress: Progress = no_progress) -> Measured:
    """`threads` limits the pretrained models; 0 uses every core."""
    reference = case.reference()
    extractors = wanted_extractors(reference, case.file.systems)
    for model in filter(None, (each.model for each in extractors)):
        if model.preload and (installed := model.find()):
            model.preload(installed, threads)
    progress("Reading the recording", 0)
    selections = [select(exhibit_of(case, recording)) for recording in case.file.recordings]
    source = max((each.source for each in selections), key=PHONES.index)
    try:
        channel = matched_channel(selections, reference, source)
        member = matched_member(selections, reference, channel)
    except NoResult as refusal:
        return _listed(selections, Toolkit(extractors_for((), reference.meta.extractors)), str(refusal))
    if band_of(channel) == "narrow":
        selections = [each.band_limited() for each in selections]
    toolkit, notes = gather_toolkit(extractors, threads=threads, progress=progress)
    measurer = _Measurer(reference, channel, toolkit, progress)
    measured = Measured((), toolkit, channel, member, notes)
    if source != "none":
        recordings = [measurer.checked(each, pipeline.find_phones(each, progress)) for each in selections]
        return replace(measured, recordings=tuple(recordings))
    if len(selections) == 1 and (reading := measurer.as_reading(selections[0])):
        return replace(measured, recordings=(reading,))
    if any(each.source != "none" for each in selections):
        notes += ("One recording has no text, so all were analysed without.",)
    recordings = [extract(each, pipeline.unlabelled(each), toolkit, progress) for each in selections]
    odd = [each.name for each in recordings if not sounds_like_speech(each, reference)]
    reason = f"{odd[0]} does not sound like speech: it may be music, tones, noise or a whisper." if odd else ""
    return replace(measured, recordings=tuple(recordings), notes=notes, refusal=reason)


def _listed(selections: list[Selection], toolkit: Toolkit, refusal: str) -> Measured:
    """Material that supports no result still shows its tokens, where that costs little."""
    recordings = [
        extract(each, each.given, toolkit)
        if each.given and each.quality.speech_s
        else extract(each, each.given or pipeline.unlabelled(each), Toolkit(()))
        for each in selections
    ]
    return Measured(tuple(recordings), toolkit, refusal=refusal)


@dataclass(frozen=True)
class _Measurer:
    reference: Reference
    channel: str
    toolkit: Toolkit
    progress: Progress

    def checked(self, selection: Selection, phones: Phones) -> Features:
        """The features of labelled phones, without the stretches that do not sound like their labels."""
        features = extract(selection, phones, self.toolkit, self.progress)
        speech = features.speech()
        if len(speech) < MIN_TOKENS_TO_CHECK:
            return features
        with blaming(f"{features.name}, aligned from {phones.description}"):
            wrong = self.reference.label_check.unrecognised(speech, self.channel)
        return features.excluding(speech["row"][wrong], UNRECOGNISED)

    def as_reading(self, selection: Selection) -> Features | None:
        """Speech with no text may still be a reading of the reference's own text, which is far stronger evidence."""
        meta, (shortest, longest) = self.reference.meta, _READING_LENGTH
        readings = [
            each
            for each in meta.conditions
            if each.same_words and (each.channel, each.phones) == (self.channel, "aligned")
        ]
        # Cepstra alone are too weak a check on a guessed text.
        if not readings or not self.toolkit.only(hearing_context=True).extractors:
            return None
        if not shortest <= selection.quality.speech_s / readings[0].speech_s <= longest:
            return None
        description = "the reference's own text, which the recording was recognised as reading"
        with suppress(Mismatch):
            reading = self.checked(selection, pipeline.aligned(selection, meta.words, description, self.progress))
            usable = reading.tokens[reading.tokens.excluded == ""]
            original = selection.exhibit.signal
            covered = original.frames_of(usable)[original.frames_of(original.unlabelled(selection.allowed))].mean()
            if min(covered, len(usable) / len(reading.tokens)) >= _READING_COVERS:
                return reading
        return None
