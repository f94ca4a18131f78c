"""One speaker's phones from a TextGrid, checked against the audio."""

from scipy import ndimage

from forensic_l1.inputs.textgrids import Alignment
from forensic_l1.measure.alignment.fit import fitted
from forensic_l1.measure.exhibit import Exhibit, Spoken
from forensic_l1.measure.phones import MIN_TOKENS_TO_CHECK, OUTSIDE, OVERLAP, Phones, blaming, excluding
from forensic_l1.measure.turns.record import ONLY_VOICE, Turns, frames_in
from forensic_l1.storage import Array

_MARGIN_FRAMES = 25
"""Around the speaker's phones, so that the check for other voices hears whole phrases."""


def textgrid_turns(exhibit: Exhibit, alignment: Alignment, in_ranges: Array) -> Turns:
    """Remove the TextGrid's offset, and leave out what does not fit or is not this speaker's alone."""
    signal, name = exhibit.signal, exhibit.text.name
    quality = signal.quality(signal.unlabelled(in_ranges))
    tokens, late_s, notes = alignment.tokens, 0.0, alignment.notes
    if len(tokens) >= MIN_TOKENS_TO_CHECK and quality.speech_s:
        with blaming(name):
            tokens, late_s = fitted(signal.tracks, tokens, narrowband=quality.narrowband, find_offset=True)
    if late_s:
        notes += (f"The TextGrid ran {abs(late_s) * 1000:.0f} ms {'late' if late_s > 0 else 'early'}, and was moved.",)
    tokens = excluding(tokens, ~in_ranges, OUTSIDE)
    own = in_ranges & ndimage.maximum_filter1d(signal.frames_of(tokens), 2 * _MARGIN_FRAMES + 1)
    # On a channel of their own, the speaker is not overheard by the others.
    if alignment.others_s and exhibit.choices.channel is None:
        others = frames_in(((start_s - late_s, end_s - late_s) for start_s, end_s in alignment.others_s), len(own))
        tokens = excluding(tokens, others, OVERLAP)
        own &= ~others
    everyone = tuple(
        Spoken(max(0.0, each.start_s - late_s), max(0.0, each.end_s - late_s), each.voice or ONLY_VOICE)
        for each in alignment.turns
    )
    description = name + (f", speaker {alignment.speaker}" if exhibit.choices.speaker and alignment.speaker else "")
    given = Phones(tokens, "textgrid", description, late_s, notes)
    return Turns(in_ranges, own, everyone, name, alignment.speaker or ONLY_VOICE, given=given)
