"""The second stage: which of an exhibit's speech is the questioned speaker's, and what state it is in."""

from dataclasses import dataclass, replace

import numpy as np

from forensic_l1.errors import InputError
from forensic_l1.inputs.spelling import spoken_words
from forensic_l1.inputs.textgrids import Alignment
from forensic_l1.measure.acoustics.quality import Quality, frames_within
from forensic_l1.measure.acoustics.spectra import telephone_band
from forensic_l1.measure.alignment.fit import fitted
from forensic_l1.measure.exhibit import Exhibit
from forensic_l1.measure.phones import MIN_TOKENS_TO_CHECK, OUTSIDE, OVERLAP, Phones, PhoneSource, blaming, excluding
from forensic_l1.measure.signal import Signal
from forensic_l1.storage import Array


@dataclass(frozen=True)
class Selection:
    exhibit: Exhibit
    signal: Signal
    """The exhibit's own, or its telephone band."""
    allowed: Array
    """The frames that are left for the questioned speaker."""
    quality: Quality
    """Of the exhibit's own signal."""
    narrowband: bool
    given: Phones | None = None
    """A TextGrid's phones, checked against the audio."""
    words: tuple[str, ...] = ()

    @property
    def source(self) -> PhoneSource:
        """The best phones that its own text can give."""
        return "textgrid" if self.given else "aligned" if self.words else "none"

    def band_limited(self) -> "Selection":
        """Bring the audio to the telephone band that a reference's narrowband copies have."""
        return replace(self, signal=Signal(telephone_band(self.signal.samples), self.signal.cache), narrowband=True)


def select(exhibit: Exhibit) -> Selection:
    signal, allowed = exhibit.signal, _within_ranges(exhibit)
    quality = signal.quality(signal.unlabelled(allowed))
    selection = Selection(exhibit, signal, allowed, quality, quality.narrowband)
    if exhibit.alignment is not None:
        return _with_textgrid(selection, exhibit.alignment)
    words = [word for each in exhibit.utterances for word in spoken_words(each.text, name=exhibit.text_name)]
    return replace(selection, words=tuple(words))


def _within_ranges(exhibit: Exhibit) -> Array:
    signal, ranges_s = exhibit.signal, exhibit.choices.ranges_s
    if not ranges_s:
        return np.ones(signal.frame_count, bool)
    for start_s, end_s in ranges_s:
        if not start_s < min(end_s, signal.duration_s):
            raise InputError(
                f"{exhibit.file_name}: the range {start_s:g}-{end_s:g} s is empty or past the end "
                f"({signal.duration_s:.1f} s). Correct it."
            )
    starts_s, ends_s = np.array(ranges_s).T
    return frames_within(starts_s, ends_s, signal.frame_count)


def _with_textgrid(selection: Selection, alignment: Alignment) -> Selection:
    """Remove the TextGrid's offset, and leave out what does not fit or is not this speaker's alone."""
    exhibit, signal, allowed = selection.exhibit, selection.signal, selection.allowed
    has_speech = selection.quality.speech_s > 0
    tokens, late_s, notes = alignment.tokens, 0.0, alignment.notes
    if len(tokens) >= MIN_TOKENS_TO_CHECK and has_speech:
        with blaming(exhibit.text_name):
            tokens, late_s = fitted(signal.tracks, tokens, narrowband=selection.narrowband, find_offset=True)
    if late_s:
        notes += (f"The TextGrid ran {abs(late_s) * 1000:.0f} ms {'late' if late_s > 0 else 'early'}, and was moved.",)
    tokens = excluding(tokens, ~allowed, OUTSIDE)
    if alignment.others_s and exhibit.choices.channel is None:
        starts_s, ends_s = (np.array(alignment.others_s) - late_s).T
        others = frames_within(starts_s, ends_s, signal.frame_count)
        tokens = excluding(tokens, others, OVERLAP)
        allowed = allowed & ~others
    quality = signal.quality(tokens[tokens.excluded == ""]) if has_speech else selection.quality
    description = exhibit.text_name + (f", speaker {alignment.speaker}" if exhibit.choices.speaker else "")
    given = Phones(tokens, "textgrid", description, late_s, notes)
    return Selection(exhibit, signal, allowed & signal.frames_of(tokens), quality, quality.narrowband, given)
