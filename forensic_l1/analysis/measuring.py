"""Measuring a whole case: the slow stage, which corrections and new propositions do not repeat."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from forensic_l1.analysis.exhibits import exhibit_of, pooled_turns
from forensic_l1.analysis.labels import with_checked_labels
from forensic_l1.analysis.matching import matched_channel, matched_member
from forensic_l1.analysis.models import gather_toolkit, wanted_extractors
from forensic_l1.analysis.speechlike import why_not_english, why_not_speech
from forensic_l1.case.folder import Case
from forensic_l1.errors import Mismatch, NoResult
from forensic_l1.inputs.turns import Utterance
from forensic_l1.measure import pipeline
from forensic_l1.measure.features import Features, Toolkit, extract
from forensic_l1.measure.phones import PhoneSource
from forensic_l1.measure.pretrained import Model, Runtime
from forensic_l1.measure.selection import Selection, selection_of
from forensic_l1.measure.signal import one_blas_thread
from forensic_l1.measure.words import Words, find_words
from forensic_l1.parallel import Progress, no_progress
from forensic_l1.reference.conditions import PHONES, Condition, band_of
from forensic_l1.reference.store import Reference
from forensic_l1.systems import extractors_for

_READING = "the reference's own text, which the recording was recognised as reading"
_READING_LENGTH = (0.55, 2.5)
_READING_COVERS = 0.8
_READING_WORDS = 0.9
_AUTOMATIC_WORDS_COVER = 0.5
"""Automatic words that leave more of the speech than this unexplained are not used at all."""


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
    models: tuple[Model, ...] = ()

    @property
    def phones(self) -> PhoneSource:
        """The weakest source among the recordings."""
        return max((each.phones.source for each in self.recordings), key=PHONES.index)


@one_blas_thread
def measure_case(case: Case, *, threads: int = 0, progress: Progress = no_progress) -> Measured:
    """`threads` limits the pretrained models; 0 uses every core."""
    reference, runtime = case.reference(), Runtime(threads=threads, progress=progress)
    extractors = wanted_extractors(reference, case.file.systems)
    for model in filter(None, (each.model for each in extractors)):
        if model.preload and (installed := model.find()):
            model.preload(installed, threads)
    progress("Reading the recording", 0)
    exhibits = [exhibit_of(case, recording) for recording in case.file.recordings]
    selections = list(map(selection_of, exhibits, pooled_turns(exhibits, runtime)))
    try:
        channel = matched_channel(selections, reference, max((each.source for each in selections), key=PHONES.index))
        member = matched_member(selections, reference, channel)
    except NoResult as refusal:
        toolkit = Toolkit(extractors_for((), reference.meta.extractors))
        listed = tuple(_listed(each, Words((), each.allowed, ""), toolkit) for each in selections)
        return Measured(listed, toolkit, refusal=str(refusal), models=runtime.models_used)
    if band_of(channel) == "narrow":
        selections = [each.band_limited() for each in selections]
    toolkit, notes = gather_toolkit(extractors, runtime)
    measured = _Measurer(reference, channel, toolkit, runtime).measure(selections)
    return replace(measured, member=member, notes=(*notes, *measured.notes), models=runtime.models_used)


def _listed(selection: Selection, words: Words, toolkit: Toolkit) -> Features:
    """Material that supports no result still shows its tokens, where that costs little."""
    given = selection.turns.given
    if given and selection.quality.speech_s:
        return extract(selection, words, given, toolkit.only(hearing_context=False))
    return extract(selection, words, given or pipeline.unlabelled(selection, words), Toolkit(()))


@dataclass(frozen=True)
class _Measurer:
    """Takes the best phones that all the recordings can have: given, recognised, transcribed, or none."""

    reference: Reference
    channel: str
    toolkit: Toolkit
    runtime: Runtime

    def measure(self, selections: Sequence[Selection]) -> Measured:
        nothing = Measured((), self.toolkit, self.channel)
        if len(selections) == 1 and selections[0].source == "none" and (reading := self._as_reading(selections[0])):
            return replace(nothing, recordings=(reading,))
        transcribe = bool(self._aligned_conditions)
        worded = [(each, find_words(each, self.runtime, transcribe=transcribe)) for each in selections]
        notes = tuple(dict.fromkeys(note for _, words in worded for note in words.notes))
        refusal = _first(why_not_english(*each, with_words=True) for each in worded)
        if not refusal and (labelled := self._all_labelled(worded)):
            return replace(nothing, recordings=labelled, notes=notes)
        if refusal := refusal or _first(why_not_english(*each, with_words=False) for each in worded):
            listed = tuple(_listed(*each, self.toolkit) for each in worded)
            return Measured(listed, self.toolkit, notes=notes, refusal=refusal)
        if any(words.automatic for _, words in worded):
            notes += ("The automatic words did not fit the speech well enough, so it was analysed without text.",)
        if any(each.source != "none" for each in selections):
            notes += ("One recording has no text, so all were analysed without.",)
        recordings = tuple(
            extract(selection, words, pipeline.unlabelled(selection, words), self.toolkit, self.runtime.progress)
            for selection, words in worded
        )
        refusal = _first(why_not_speech(each, self.reference) for each in recordings)
        return replace(nothing, recordings=recordings, notes=notes, refusal=refusal)

    @property
    def _aligned_conditions(self) -> list[Condition]:
        conditions = self.reference.meta.conditions
        return [each for each in conditions if (each.channel, each.phones) == (self.channel, "aligned")]

    def _all_labelled(self, worded: Sequence[tuple[Selection, Words]]) -> tuple[Features, ...] | None:
        if not all(selection.source != "none" or words.automatic for selection, words in worded):
            return None
        recordings = []
        for selection, words in worded:
            if selection.source != "none":
                recordings.append(self._checked(selection, words))
            elif guessed := self._guessed(selection, words, covering=_AUTOMATIC_WORDS_COVER):
                recordings.append(guessed)
            else:
                return None
        return tuple(recordings)

    def _checked(self, selection: Selection, words: Words) -> Features:
        features = pipeline.measure(selection, words, self.toolkit, self.runtime)
        return with_checked_labels(features, self.reference, self.channel, self.runtime)

    def _guessed(self, selection: Selection, words: Words, *, covering: float) -> Features | None:
        """Words that no person vouched for count only if their usable phones cover this share of the speech."""
        with suppress(Mismatch):
            features = self._checked(selection, words)
            usable, signal = features.tokens[features.tokens.excluded == ""], selection.exhibit.signal
            covered = signal.frames_of(usable)[signal.frames_of(signal.unlabelled(words.allowed))]
            if len(usable) and min(covered.mean(), len(usable) / len(features.tokens)) >= covering:
                return features
        return None

    def _as_reading(self, selection: Selection) -> Features | None:
        """Speech with no text may still be a reading of the reference's own text, which is far stronger evidence."""
        readings = [each for each in self._aligned_conditions if each.same_words]
        # Cepstra alone are too weak a check on a guessed text.
        if not readings or not self.toolkit.only(hearing_context=True).extractors:
            return None
        shortest, longest = _READING_LENGTH
        if not shortest <= selection.quality.speech_s / readings[0].speech_s <= longest:
            return None
        words = Words((Utterance(" ".join(self.reference.meta.words)),), selection.allowed, _READING)
        reading = self._guessed(selection, words, covering=_READING_COVERS)
        # With many words missing, it is no reading of the text, and its own words must be found.
        if reading is None or reading.tokens.word_index.nunique() < _READING_WORDS * len(self.reference.meta.words):
            return None
        return replace(reading, phones=replace(reading.phones, description=_READING))


def _first(reasons: Iterable[str]) -> str:
    return next(filter(None, reasons), "")
