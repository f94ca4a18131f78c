"""Choosing what to hear again, and cutting pieces afresh where the language may change inside them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import fmean

import numpy as np

from forensic_l1.measure.transcription.looks import Look, SecondLook
from forensic_l1.measure.transcription.pieces import LONGEST_FRAMES, Piece, part_edges
from forensic_l1.measure.transcription.words import clarity

_UNLIKE_ENGLISH = 0.35
_LIKE_ENGLISH = 0.55
_DOUBT_BELOW = 0.5
_LEAST_DOUBTED_S = 0.6
_SURE_OF_OTHER = 0.9


@dataclass(frozen=True)
class Heard:
    """A piece, with everything that is known about it."""

    piece: Piece
    first: Look
    second: SecondLook | None = None


def cut_at_switches(heard: Sequence[Heard]) -> list[Heard]:
    """A code switch need not start at a pause. What may be one gets a piece of its own, even across an old cut."""
    recut: list[Heard] = []
    last_was_cut = False
    for each in heard:
        sections = list(_sections(each))
        is_cut = len(sections) > 1
        if recut and (is_cut or last_was_cut) and _one_switch(recut[-1], sections[0]):
            sections[0] = _joined(recut.pop(), sections[0])
        recut += sections
        last_was_cut = is_cut
    return recut


def _sections(heard: Heard) -> Iterator[Heard]:
    parts = heard.first.english_by_part
    if not parts or min(parts) > _UNLIKE_ENGLISH or max(parts) < _LIKE_ENGLISH:
        yield heard
        return
    edges = part_edges(heard.piece)
    for _, group in groupby(range(len(parts)), lambda number: parts[number] <= _UNLIKE_ENGLISH):
        numbers = list(group)
        piece = heard.piece.section(int(edges[numbers[0]]), int(edges[numbers[-1] + 1]))
        words = [word for word in heard.first.words if piece.first <= word.frame < piece.last]
        yield Heard(piece, replace(heard.first, words=words, english=fmean(parts[number] for number in numbers)))


def _one_switch(before: Heard, after: Heard) -> bool:
    unlike = max(before.first.english, after.first.english) <= _UNLIKE_ENGLISH
    return unlike and before.piece.last == after.piece.first and after.piece.last - before.piece.first <= LONGEST_FRAMES


def _joined(before: Heard, after: Heard) -> Heard:
    samples = np.concatenate([before.piece.samples, after.piece.samples])
    speech = np.concatenate([before.piece.speech, after.piece.speech])
    english = fmean([before.first.english, after.first.english])
    look = replace(before.first, words=before.first.words + after.first.words, english=english)
    return Heard(Piece(before.piece.first, after.piece.last, samples, speech), look)


def in_doubt(heard: Sequence[Heard]) -> list[int]:
    """The numbers of the pieces to hear again. Inside a run that sounds plainly of one language, a third will do."""
    plain = [None, *(each.first.other if each.first.other_probability > _SURE_OF_OTHER else None for each in heard)]
    doubted = []
    for number, each in enumerate(heard):
        inside_run = plain[number] and plain[number : number + 3] == [plain[number]] * 3
        weakest = min(each.first.english, clarity(each.first.words, each.piece))
        if weakest < _DOUBT_BELOW and each.piece.speech_s >= _LEAST_DOUBTED_S and not (inside_run and number % 3):
            doubted.append(number)
    return doubted
