"""Hearing pieces: their words, and the cues to whether they are English.

Every piece is heard once, in a window with its neighbours. One that leaves doubt is heard again alone: as English,
as the language that it most resembles, and backwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from forensic_l1.measure.transcription.pieces import Piece, Window
from forensic_l1.measure.transcription.whisper import ENGLISH, STATE_FRAMES, Decoding, Whisper
from forensic_l1.measure.transcription.words import Word, words_by_piece
from forensic_l1.storage import Array

BATCH = 8
_SILENCE_FRAMES = 150
"""Whisper was trained on 30 s. It does as well on less, if silence shows it where the speech ends."""
_LEAST_FRAMES = 500
_LEAST_DOUBTED_S = 0.6
_DOUBT_BELOW = 0.5
_OTHER_TRIED_BELOW = 0.15
_FAILED = -5.0
"""The fit of a decoding that ran away, or was not worth making."""


@dataclass(frozen=True)
class Look:
    """What one hearing made of a piece."""

    words: list[Word]
    english: float
    """Whisper's probability that it is English."""
    other: str
    """The code of the likeliest other language."""
    other_probability: float
    fit: float
    """The mean log probability of the tokens in the English decoding of its whole window."""

    @property
    def clarity(self) -> float:
        return float(np.mean([word.probability for word in self.words])) if self.words else 0.0


@dataclass(frozen=True)
class SecondLook:
    alone: Look
    other_fit: float
    """The fit of a decoding in the other language."""
    backwards_english: float
    backwards_fit: float


@dataclass(frozen=True)
class Cues:
    first: Look
    second: SecondLook | None


def gather_cues(whisper: Whisper, windows: Sequence[Window]) -> list[Cues]:
    """For each piece of these windows."""
    pieces = [piece for window in windows for piece in window.pieces]
    first = look(whisper, windows, encode(whisper, windows))
    doubted = [number for number, piece in enumerate(pieces) if _in_doubt(piece, first[number])]
    second: dict[int, SecondLook] = {}
    for start in range(0, len(doubted), 2 * BATCH):
        numbers = doubted[start : start + 2 * BATCH]
        second |= zip(numbers, _look_again(whisper, [pieces[number] for number in numbers]))
    return [Cues(each, second.get(number)) for number, each in enumerate(first)]


def encode(whisper: Whisper, windows: Sequence[Window]) -> list[Array]:
    frames = max(max(window.frames for window in windows) + _SILENCE_FRAMES, _LEAST_FRAMES)
    return [whisper.encode(window.samples(frames)) for window in windows]


def look(whisper: Whisper, windows: Sequence[Window], states: Sequence[Array]) -> list[Look]:
    """For each piece of these windows. Its language is told from its own part of the encoder's states."""
    looks = []
    for window, heard, decoding in zip(windows, states, whisper.decode(states, [ENGLISH] * len(states))):
        said = words_by_piece(whisper, window, heard, decoding.tokens)
        for piece, offset, words in zip(window.pieces, window.offsets(), said):
            own = heard[offset // STATE_FRAMES : (offset + len(piece.speech)) // STATE_FRAMES]
            languages = whisper.languages(own if len(window.pieces) > 1 else heard)
            english = languages.pop(ENGLISH)
            other = max(languages, key=languages.__getitem__)
            looks.append(Look(words, english, other, languages[other], _fit(decoding)))
    return looks


def _in_doubt(piece: Piece, first: Look) -> bool:
    return piece.speech_s >= _LEAST_DOUBTED_S and min(first.english, first.clarity) < _DOUBT_BELOW


def _look_again(whisper: Whisper, pieces: Sequence[Piece]) -> list[SecondLook]:
    windows = [Window((piece,)) for piece in pieces]
    states = encode(whisper, windows)
    alone = look(whisper, windows, states)
    others = [each.other if each.english < _OTHER_TRIED_BELOW < each.other_probability else None for each in alone]
    other_fits = _fits(whisper, states, others)

    states = encode(whisper, [Window((replace(piece, samples=piece.samples[::-1]),)) for piece in pieces])
    english = [whisper.languages(each)[ENGLISH] for each in states]
    likelier = [share > max(each.english, _DOUBT_BELOW) for share, each in zip(english, alone)]
    backwards_fits = _fits(whisper, states, [ENGLISH if each else None for each in likelier])
    return [SecondLook(*each) for each in zip(alone, other_fits, english, backwards_fits)]


def _fits(whisper: Whisper, states: Sequence[Array], languages: Sequence[str | None]) -> list[float]:
    """Decode those states for which a language is given."""
    wanted = {number: language for number, language in enumerate(languages) if language}
    decodings = whisper.decode([states[number] for number in wanted], list(wanted.values())) if wanted else []
    fits = dict(zip(wanted, map(_fit, decodings)))
    return [fits.get(number, _FAILED) for number in range(len(states))]


def _fit(decoding: Decoding) -> float:
    return decoding.mean_log_probability if decoding.finished and decoding.tokens else _FAILED
