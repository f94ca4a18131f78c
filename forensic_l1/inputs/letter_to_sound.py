"""A pronunciation for any English spelling, from a joint n-gram model of letters and their sounds.

A graphone is a letter with the none, one or two phones that it stands for. Words are read from the end, since English
stress is reckoned from there. The stored model is the dictionary written as graphones; its n-grams are counted and
smoothed (interpolated Kneser-Ney) when it is first needed.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from forensic_l1.storage import Array, resource

BITS = 9
"""Seven graphones of this size fill one 64-bit key."""
BOUNDARY = 0
_ORDER = 7
_DISCOUNTS = np.array([0, 0.8, 1.2, 1.5])
"""Taken from counts of 0, 1, 2 and more."""
_BEAM = 12


class _Guess(NamedTuple):
    log_probability: float
    history: int
    phones: tuple[str, ...]

    @property
    def main_stresses(self) -> int:
        return sum(phone.endswith("1") for phone in self.phones)


@dataclass(frozen=True)
class Model:
    letters: Array
    sounds: tuple[tuple[str, ...], ...]
    """Of each graphone."""
    ngrams: tuple[tuple[Array, Array], ...]
    """From the shortest: sorted keys, and their counts."""

    @classmethod
    def of(cls, graphones: Array, text: Array) -> "Model":
        """`graphones` are such as `x K S`. `text` numbers them, each word backwards and followed by `BOUNDARY`."""
        keys = np.zeros(len(text), np.int64)
        inside = np.ones(len(text), bool)
        for back in range(_ORDER):
            earlier = np.roll(text, back).astype(np.int64)
            inside &= (earlier != BOUNDARY) | (back == 0)
            keys |= (earlier * inside) << (BITS * back)
        ngrams = [np.unique(keys, return_counts=True)]
        for order in range(_ORDER - 1, 0, -1):
            longer, counts = ngrams[0]
            shorter, rows = np.unique(longer & _mask(order), return_inverse=True)
            # Kneser-Ney counts the contexts that an n-gram follows, but nothing comes before a word's start.
            at_start = (longer >> (BITS * (order - 1)) == BOUNDARY) & (order > 1)
            ngrams.insert(0, (shorter, np.bincount(rows, np.where(at_start, counts, 1)).astype(int)))
        letters = np.array([each[:1] for each in graphones])
        return cls(letters, tuple(tuple(each[1:].split()) for each in graphones.tolist()), tuple(ngrams))

    def pronounce(self, word: str) -> tuple[str, ...]:
        """Empty if the word has a letter that English lacks."""
        guesses = [_Guess(0.0, BOUNDARY, ())]
        for letter in reversed(word):
            choices = np.flatnonzero(self.letters == letter).tolist()
            longer = [
                _Guess(guess.log_probability + odds, guess.history << BITS | choice, self.sounds[choice] + guess.phones)
                for guess in guesses
                for choice, odds in zip(choices, self._next(guess.history)[choices].tolist())
            ]
            guesses = sorted(longer, reverse=True)[:_BEAM]

        def merit(guess: _Guess) -> tuple[bool, float]:
            return guess.main_stresses == 1, guess.log_probability + self._next(guess.history)[BOUNDARY]

        return max(guesses, key=merit).phones if guesses else ()

    def _next(self, history: int) -> Array:
        """The log probability of each graphone after these."""
        probabilities = np.full(len(self.letters), 1 / len(self.letters))
        for length, (keys, counts) in enumerate(self.ngrams):
            context = (history & _mask(length)) << BITS
            seen = slice(keys.searchsorted(context), keys.searchsorted(context | _mask(1), "right"))
            if seen.start == seen.stop:
                break
            discounts, total = _DISCOUNTS[np.minimum(counts[seen], 3)], counts[seen].sum()
            probabilities *= discounts.sum() / total
            probabilities[keys[seen] & _mask(1)] += (counts[seen] - discounts) / total
        return np.log(probabilities)


def _mask(graphones: int) -> int:
    return (1 << BITS * graphones) - 1


@cache
def _bundled() -> Model:
    with np.load(resource("lexicon", "graphones.npz"), allow_pickle=False) as stored:
        return Model.of(stored["graphones"], stored["text"])


@cache
def sounded_out(word: str) -> tuple[str, ...]:
    return _bundled().pronounce(word)
