"""Hearing pieces: their words, and the cues to whether they are English.

Every piece is heard once, in a window with its neighbours. One that leaves doubt is heard again alone: as English,
as the language that it most resembles, and backwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

from forensic_l1.measure.transcription.pieces import Window, part_edges
from forensic_l1.measure.transcription.whisper import ENGLISH, STATE_FRAMES, Decoding, Whisper
from forensic_l1.measure.transcription.words import Word, clarity, words_by_piece
from forensic_l1.storage import Array

_SILENCE_FRAMES = 150
"""Whisper was trained on 30 s. It does as well on less, if silence shows it where the speech ends."""
_LEAST_FRAMES = 500
_HESITANT = "ĠUm , Ġso , Ġuh , ĠI , ĠI Ġwas , Ġuh , Ġhmm .".split()
"""Told that this came before, Whisper keeps fillers and false starts. Ġ is a space."""
_REDONE_BELOW = 0.5
_WHOLLY_ENGLISH = 0.92
_OTHER_TRIED_BELOW = 0.3
_OTHER_TRIED_ABOVE = 0.6
_GOOD_FIT = -0.7
"""A mean log probability of tokens. Clear speech decodes at about -0.3, and nonsense at -1.3."""
_BACKWARDS_LEAD = 0.4


@dataclass(frozen=True)
class Look:
    """What one hearing made of a piece."""

    words: list[Word]
    english: float
    """Whisper's probability that it is English."""
    other: str
    """The code of the likeliest other language."""
    other_probability: float
    english_by_part: list[float]
    """Between its `part_edges`. Empty if it is plainly English throughout."""


@dataclass(frozen=True)
class SecondLook:
    alone: Look
    is_other: bool
    """It decodes well in the other language, and better than in English."""
    is_backwards: bool
    """It decodes well backwards, and much better than forwards."""
    backwards_english: float
    """The probability of English when it is played backwards. 0 if `is_other`."""


def first_looks(whisper: Whisper, windows: Sequence[Window]) -> list[Look]:
    """For each piece of these windows. Its language is told from its own share of the encoder's states."""
    states = _encode(whisper, windows)
    looks = []
    for window, heard, said in zip(windows, states, _words(whisper, windows, states)):
        for piece, offset, words in zip(window.pieces, window.offsets(), said):
            edges = (offset + part_edges(piece)) // STATE_FRAMES
            look = _look(whisper, heard[edges[0] : edges[-1]], words)
            if look.english < _WHOLLY_ENGLISH and len(edges) > 2:
                parts = [whisper.languages(heard[first:last])[ENGLISH] for first, last in zip(edges, edges[1:])]
                look = replace(look, english_by_part=parts)
            looks.append(look)
    return looks


def _words(whisper: Whisper, windows: Sequence[Window], states: Sequence[Array]) -> list[list[list[Word]]]:
    """By window and piece. Asked for hesitations, Whisper may hear nothing else in hard speech: that is redone."""
    decodings = whisper.decode(states, [ENGLISH] * len(states), before=_HESITANT)
    said = [words_by_piece(whisper, windows[n], states[n], each.tokens) for n, each in enumerate(decodings)]
    unclear = {n: ENGLISH for n, window in enumerate(windows) if _mean_clarity(window, said[n]) < _REDONE_BELOW}
    for number, decoding in _decode(whisper, dict(enumerate(states)), unclear).items():
        plain = words_by_piece(whisper, windows[number], states[number], decoding.tokens)
        said[number] = max(said[number], plain, key=partial(_mean_clarity, windows[number]))
    return said


def _mean_clarity(window: Window, said: Sequence[Sequence[Word]]) -> float:
    return fmean(map(clarity, said, window.pieces), [piece.speech_s + 0.01 for piece in window.pieces])


def second_looks(whisper: Whisper, windows: Sequence[Window]) -> list[SecondLook]:
    """For windows of one piece each."""
    states = dict(enumerate(_encode(whisper, windows)))
    english = _decode(whisper, states, dict.fromkeys(states, ENGLISH))
    alone = [
        _look(whisper, states[number], *words_by_piece(whisper, window, states[number], english[number].tokens))
        for number, window in enumerate(windows)
    ]
    others = {
        number: look.other
        for number, look in enumerate(alone)
        if look.english < _OTHER_TRIED_BELOW and look.other_probability > _OTHER_TRIED_ABOVE
    }
    is_other = _better(_decode(whisper, states, others), english, lead=0)

    rest = [number for number in states if number not in is_other]
    states = dict(zip(rest, _encode(whisper, [windows[number].backwards() for number in rest])))
    shares = {number: whisper.languages(each)[ENGLISH] for number, each in states.items()}
    likelier = {number: ENGLISH for number in rest if shares[number] > max(alone[number].english, 0.5)}
    is_backwards = _better(_decode(whisper, states, likelier), english, lead=_BACKWARDS_LEAD)
    return [
        SecondLook(look, number in is_other, number in is_backwards, shares.get(number, 0.0))
        for number, look in enumerate(alone)
    ]


def _encode(whisper: Whisper, windows: Sequence[Window]) -> list[Array]:
    frames = max([_LEAST_FRAMES, *(window.frames + _SILENCE_FRAMES for window in windows)])
    return [whisper.encode(window.samples(frames)) for window in windows]


def _look(whisper: Whisper, states: Array, words: list[Word]) -> Look:
    languages = whisper.languages(states)
    english = languages.pop(ENGLISH)
    other = max(languages, key=languages.__getitem__)
    return Look(words, english, other, languages[other], [])


def _decode(whisper: Whisper, states: dict[int, Array], languages: dict[int, str]) -> dict[int, Decoding]:
    """Decode those of the numbered states for which a language is given."""
    if not languages:
        return {}
    return dict(zip(languages, whisper.decode([states[number] for number in languages], list(languages.values()))))


def _better(rivals: dict[int, Decoding], english: dict[int, Decoding], *, lead: float) -> set[int]:
    return {number for number, rival in rivals.items() if rival.fit > max(_GOOD_FIT, english[number].fit + lead)}
