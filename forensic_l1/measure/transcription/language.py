"""Deciding which pieces are not English.

Whisper's probability of English cannot decide alone: it falls below 0.01 for some accents, and reaches 0.9 for
English played backwards. Nor can a fluent English decoding, because Whisper translates. But it translates only what
it can transcribe better still in the other language, and it makes clear English words of nothing else.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S
from forensic_l1.measure.transcription.cues import Cues
from forensic_l1.measure.transcription.hearing import UNRECOGNISABLE, Foreign
from forensic_l1.measure.transcription.names import NAMES
from forensic_l1.measure.transcription.pieces import Piece, runs
from forensic_l1.storage import Array

_PROVED = 8.0
_SWITCH_COST = 2.0
"""Of a change of language between two pieces, on the scale of `_evidence`."""
_FULL_WEIGHT_S = 2.0
_GOOD_FIT = -0.7
_NAMED_ABOVE = 0.75
_JOINED_FRAMES = 3 * FRAMES_PER_S


def describe_foreign(pieces: Sequence[Piece], cues: Sequence[Cues]) -> list[str | None]:
    """For each piece, what it is if it is not English."""
    weights = np.minimum([piece.speech_s / _FULL_WEIGHT_S for piece in pieces], 1)
    descriptions: list[str | None] = [None] * len(pieces)
    for first, last in runs(_likeliest_path(weights * [_evidence(each) for each in cues])):
        descriptions[first:last] = _describe(cues[first:last])
    return descriptions


def _proof(cues: Cues) -> str | None:
    """What the piece is, if it decodes well, and better than as English, in another language or backwards."""
    if (second := cues.second) is None:
        return None
    if second.backwards_fit > max(_GOOD_FIT, second.alone.fit + 0.4):
        return UNRECOGNISABLE
    if second.other_fit > max(_GOOD_FIT, second.alone.fit) and second.alone.other_probability > 0.6:
        return NAMES[second.alone.other]
    return None


def _evidence(cues: Cues) -> float:
    """Roughly the log odds against English. The weights were set on the benchmark's tuning half."""
    if _proof(cues):
        return _PROVED
    looks = [cues.first, cues.second.alone] if cues.second else [cues.first]
    english = np.mean([_log_odds(look.english) for look in looks])
    clarity = max(look.clarity for look in looks)
    evidence = np.clip(-english - 1.2, -3, 1.5) + 6 * (0.5 - clarity)
    if cues.second:
        gain_backwards = _log_odds(cues.second.backwards_english) - english
        evidence += 0.5 * np.clip(gain_backwards - 1, -3, 5)
    return float(evidence)


def _log_odds(probability: float) -> float:
    return float(logit(np.clip(probability, 1e-3, 1 - 1e-3)))


def _likeliest_path(evidence: Array) -> Array:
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


def _describe(cues: Sequence[Cues]) -> list[str]:
    """Each piece of a run takes the nearest proof. Without any, a language is named only if Whisper is sure of it."""
    proofs = {number: proof for number, each in enumerate(cues) if (proof := _proof(each))}
    if proofs:
        return [proofs[min(proofs, key=lambda other: abs(other - number))] for number in range(len(cues))]
    looks = [each.second.alone if each.second else each.first for each in cues]
    code = max(looks, key=lambda look: look.other_probability).other
    share = np.mean([look.other_probability * (look.other == code) for look in looks])
    return [NAMES[code] if share > _NAMED_ABOVE else UNRECOGNISABLE] * len(cues)


def stretches(pieces: Sequence[Piece], descriptions: Sequence[str | None], breaks: Array) -> tuple[Foreign, ...]:
    """Join foreign pieces of one description across short pauses, but not across a break."""
    found: list[Foreign] = []
    for number, (piece, description) in enumerate(zip(pieces, descriptions)):
        if description is None:
            continue
        start_s = piece.first / FRAMES_PER_S
        if number and descriptions[number - 1] == description:
            between = breaks[pieces[number - 1].last : piece.first]
            if len(between) <= _JOINED_FRAMES and not between.any():
                start_s = found.pop().start_s
        found.append(Foreign(start_s, piece.last / FRAMES_PER_S, description))
    return tuple(found)
