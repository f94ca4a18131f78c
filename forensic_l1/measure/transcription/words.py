"""From Whisper's tokens to the words of each piece, and from pieces to utterances."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forensic_l1.inputs.spelling import UNSURE
from forensic_l1.inputs.turns import Utterance
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S
from forensic_l1.measure.transcription.pieces import Piece, Window
from forensic_l1.measure.transcription.whisper import STATE_FRAMES, Whisper
from forensic_l1.storage import Array

UNSURE_BELOW = 0.5
_LONGEST_UTTERANCE_FRAMES = 30 * FRAMES_PER_S
_REACH_FRAMES = 25
"""A word that lies further than this from all speech was invented."""
_SAID = re.compile("[0-9A-Za-zÀ-ɏ]")
"""Punctuation is not said, and other scripts are not English."""
_FILLER = re.compile(r"\W*(u+[hm]+|a+h+|o+h+|e+r+m*|h*m+)\W*", re.I)
_SLOWEST_WORDS_PER_S = 1.0
_LEAST_CLARITY = 0.2
_STRAY_SPEECH_S = 0.6
"""A piece with no words and no more speech than this is the end of its neighbour's word."""


@dataclass(frozen=True)
class Word:
    text: str
    probability: float
    """Of its least likely token, punctuation aside."""
    frame: int
    """A frame of the recording that it roughly covers."""

    def written(self) -> str:
        if self.probability >= UNSURE_BELOW:
            return self.text
        return re.sub(r"(?=\W*$)", UNSURE, self.text, count=1)


def clarity(words: Sequence[Word], piece: Piece) -> float:
    """The mean probability of the words, where each that is missing counts as 0. Fillers belong to any language."""
    probabilities = [word.probability for word in words if not _FILLER.fullmatch(word.text)]
    return sum(probabilities) / max(len(probabilities), _SLOWEST_WORDS_PER_S * piece.speech_s, 1)


def without_runaway(tokens: list[int]) -> list[int]:
    """Keep the first saying alone of anything repeated more than people repeat: four times, and for 12 tokens."""
    text = "".join(chr(0x10000 + token) for token in tokens)
    text = re.sub(r"(.+?)\1{3,}", lambda loop: loop[1] if len(loop[0]) >= 12 else loop[0], text)
    return [ord(each) - 0x10000 for each in text]


def words_by_piece(whisper: Whisper, window: Window, states: Array, tokens: list[int]) -> list[list[Word]]:
    words: list[list[Word]] = [[] for _ in window.pieces]
    tokens = without_runaway(tokens)
    if not tokens:
        return words
    placed = whisper.place(states, tokens)
    offsets = window.offsets()
    owners = window.owners(len(states) * STATE_FRAMES)
    spelt = [whisper.spell([token]) for token in tokens]
    starts = [number for number, text in enumerate(spelt) if number == 0 or text.startswith(" ")]
    for start, stop in zip(starts, [*starts[1:], len(tokens)]):
        said = [number for number in range(start, stop) if _SAID.search(spelt[number])]
        if not said:
            continue
        frame = _spoken_frame(owners >= 0, placed.first[said[0]], placed.last[said[-1]])
        if frame is not None:
            owner = owners[frame]
            text, probability = whisper.spell(tokens[start:stop]).strip(), float(placed.probability[said].min())
            words[owner].append(Word(text, probability, window.pieces[owner].first + frame - offsets[owner]))
    return words


def _spoken_frame(speech: Array, first: int, last: int) -> int | None:
    """The middle one of these frames that hold speech or, failing that, of those near them."""
    for reach in (0, _REACH_FRAMES):
        start = max(first - reach, 0)
        frames = start + np.flatnonzero(speech[start : last + reach])
        if len(frames):
            return int(frames[len(frames) // 2])
    return None


def _invented(words: Sequence[Word], piece: Piece) -> bool:
    """Whisper answers a cough or a clatter with a word or two, none of them sure."""
    return clarity(words, piece) < _LEAST_CLARITY and all(word.probability < UNSURE_BELOW for word in words)


def utterances(pieces: Sequence[Piece], words: Sequence[Sequence[Word]]) -> tuple[Utterance, ...]:
    """Pieces that were cut from one stretch of speech are joined again, since a word may lie across the cut."""
    groups: list[tuple[int, int, list[Word]]] = []
    for piece, heard in zip(pieces, words):
        said = [] if _invented(heard, piece) else list(heard)
        if not said and piece.speech_s > _STRAY_SPEECH_S:
            continue
        if groups and groups[-1][1] == piece.first and piece.last - groups[-1][0] <= _LONGEST_UTTERANCE_FRAMES:
            first, _, earlier = groups.pop()
            groups.append((first, piece.last, [*earlier, *said]))
        else:
            groups.append((piece.first, piece.last, said))
    return tuple(
        Utterance(" ".join(word.written() for word in said), start_s=first / FRAMES_PER_S, end_s=last / FRAMES_PER_S)
        for first, last, said in groups
        if said
    )
