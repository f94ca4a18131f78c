"""Checking that phones sound like their labels, without refusing an accent for being strong."""

from difflib import SequenceMatcher

from forensic_l1.errors import Mismatch
from forensic_l1.inputs.spelling import spell_out
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S
from forensic_l1.measure.features import Features
from forensic_l1.measure.label_check import UNRECOGNISED
from forensic_l1.measure.phones import MIN_TOKENS_TO_CHECK, blaming
from forensic_l1.measure.pretrained import Runtime
from forensic_l1.measure.turns.from_text import words_of
from forensic_l1.measure.words import words_heard
from forensic_l1.reference.store import Reference

_SAMPLE_S = 30
_MIN_SHARE_CONFIRMED = 0.4
"""Of a text's words, heard in the same order and turn. Another text shares only a few words such as "the"."""


def with_checked_labels(features: Features, reference: Reference, channel: str, runtime: Runtime) -> Features:
    """Exclude the stretches that do not sound like their labels. Raise `Mismatch` if the words are not these."""
    speech, check = features.speech(), reference.label_check
    if len(speech) < MIN_TOKENS_TO_CHECK:
        return features
    with blaming(f"{features.name}, aligned from {features.phones.description}"):
        try:
            wrong = check.unrecognised(speech, channel)
        except Mismatch:
            # A strong accent fails this check too, so a person's transcript gets a second opinion.
            if features.selection.source != "aligned" or not _transcriber_agrees(features, runtime):
                raise
            wrong = check.unrecognised(speech, channel, vouched=True)
    return features.excluding(speech["row"][wrong], UNRECOGNISED)


def _transcriber_agrees(features: Features, runtime: Runtime) -> bool:
    """Whether the first words are heard where they were placed."""
    selection, placed = features.selection, words_of(features.phones.heard)
    first_s = placed.start_s.min()
    placed = placed[placed.end_s <= first_s + _SAMPLE_S]
    frames = selection.allowed.copy()
    frames[: round(first_s * FRAMES_PER_S)] = False
    frames[round(placed.end_s.max() * FRAMES_PER_S) :] = False
    confirmed = 0
    for turn in words_heard(selection, frames, runtime):
        written = list(placed.word[(placed.end_s > turn.start_s) & (placed.start_s < turn.end_s)])
        matches = SequenceMatcher(None, written, spell_out(turn.text or ""), autojunk=False).get_matching_blocks()
        confirmed += sum(each.size for each in matches)
    return confirmed >= _MIN_SHARE_CONFIRMED * len(placed)
