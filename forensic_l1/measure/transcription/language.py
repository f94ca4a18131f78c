"""Deciding which pieces are not English.

Whisper's probability of English cannot decide alone: it falls below 0.01 for some accents, and reaches 0.9 for
English played backwards. Nor can a fluent English decoding, because Whisper translates. But it translates only what
it can transcribe better still in the other language, and it makes clear English words of nothing else.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S
from forensic_l1.measure.transcription.doubts import Heard
from forensic_l1.measure.transcription.hearing import UNRECOGNISABLE, Foreign
from forensic_l1.measure.transcription.names import NAMES
from forensic_l1.measure.transcription.pieces import runs
from forensic_l1.measure.transcription.words import clarity
from forensic_l1.storage import Array

_PROVED = 8.0
_STANDS_OUT = 6.0
"""For a piece that is unlike English at both hearings, in a voice whose English Whisper usually knows for English."""
_UNLIKE_ENGLISH = 0.12
_USUALLY_ENGLISH = 0.8
_SWITCH_COST = 2.0
"""Of a change of language between two pieces, on the scale of `_evidence`."""
_FULL_WEIGHT_S = 2.0
_NAMED_ABOVE = 0.75
_JOINED_FRAMES = 3 * FRAMES_PER_S


def describe_foreign(heard: Sequence[Heard]) -> list[str | None]:
    """For each piece, what it is if it is not English."""
    weights = np.minimum([each.piece.speech_s / _FULL_WEIGHT_S for each in heard], 1)
    known_s = sum(each.piece.speech_s for each in heard if each.first.english > _USUALLY_ENGLISH)
    usually_known = known_s > sum(each.piece.speech_s for each in heard) / 2
    evidence = weights * [_evidence(each, usually_known=usually_known) for each in heard]
    descriptions: list[str | None] = [None] * len(heard)
    for first, last in runs(likeliest_path(evidence)):
        descriptions[first:last] = _describe(heard[first:last])
    return descriptions


def _proof(heard: Heard) -> str | None:
    """What the piece is, if it decodes well, and better than as English, in another language or backwards."""
    if heard.second and heard.second.is_other:
        return NAMES[heard.second.alone.other]
    if heard.second and heard.second.is_backwards:
        return UNRECOGNISABLE
    return NAMES[heard.first.other] if _plainly_other(heard) else None


def _plainly_other(heard: Heard) -> bool:
    """Asked for English, Whisper may write the other language all the same, and then neither decoding is better.

    An accent that sounds this foreign does not also decode clearly, nor leave Whisper certain at both hearings.
    """
    first = heard.first
    if first.english < 0.02 and first.other_probability > 0.9 and clarity(first.words, heard.piece) > 0.75:
        return True
    return heard.second is not None and min(first.other_probability, heard.second.alone.other_probability) > 0.99


def _evidence(heard: Heard, *, usually_known: bool) -> float:
    """Roughly the log odds against English. The weights were set on the benchmark's tuning half."""
    if _proof(heard):
        return _PROVED
    looks = [heard.first, heard.second.alone] if heard.second else [heard.first]
    if usually_known and heard.second and max(look.english for look in looks) < _UNLIKE_ENGLISH:
        return _STANDS_OUT
    english = np.mean([_log_odds(look.english) for look in looks])
    # Accents lower the odds of English as far as other languages do, so low odds count for little.
    evidence = np.clip(-english - 1.2, -3, 1.5)
    evidence += 6 * (0.5 - max(clarity(look.words, heard.piece) for look in looks))
    if heard.second:
        gain_backwards = _log_odds(heard.second.backwards_english) - english
        evidence += 0.5 * np.clip(gain_backwards - 1, -3, 5)
    return float(evidence)


def _log_odds(probability: float) -> float:
    return float(logit(np.clip(probability, 1e-3, 1 - 1e-3)))


def likeliest_path(evidence: Array) -> Array:
    """Mark the pieces that make the greatest sum of evidence, less the cost of each switch (Viterbi's algorithm).

    The recording's two ends count as half a switch from English.
    """
    leads, lead = [], -_SWITCH_COST / 2
    for each in evidence:
        lead = np.clip(lead, -_SWITCH_COST, _SWITCH_COST) + each
        leads.append(lead)
    foreign, needed = np.zeros(len(evidence), bool), _SWITCH_COST / 2
    for number in reversed(range(len(evidence))):
        foreign[number] = leads[number] > needed
        needed = -_SWITCH_COST if foreign[number] else _SWITCH_COST
    return foreign


def _describe(run: Sequence[Heard]) -> list[str]:
    """Each piece of a run takes the nearest proof. With few proofs, a language is named only if Whisper is sure."""
    proofs = {number: proof for number, each in enumerate(run) if (proof := _proof(each))}
    if 3 * len(proofs) > sum(each.second is not None for each in run):
        proved = np.array(list(proofs))
        return [proofs[proved[np.abs(proved - number).argmin()]] for number in range(len(run))]
    looks = [each.second.alone if each.second else each.first for each in run]
    code = max(looks, key=lambda look: look.other_probability).other
    share = np.mean([look.other_probability * (look.other == code) for look in looks])
    return [NAMES[code] if share > _NAMED_ABOVE else UNRECOGNISABLE] * len(run)


def stretches(heard: Sequence[Heard], descriptions: Sequence[str | None], breaks: Array) -> tuple[Foreign, ...]:
    """Join foreign pieces of one description across short pauses, but not across a break."""
    found: list[Foreign] = []
    for number, (each, description) in enumerate(zip(heard, descriptions)):
        if description is None:
            continue
        start_s = each.piece.first / FRAMES_PER_S
        if number and descriptions[number - 1] == description:
            between = breaks[heard[number - 1].piece.last : each.piece.first]
            if len(between) <= _JOINED_FRAMES and not between.any():
                start_s = found.pop().start_s
        found.append(Foreign(start_s, each.piece.last / FRAMES_PER_S, description))
    return tuple(found)
