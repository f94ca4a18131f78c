"""Matching a speaker's words to the text that a reference population read."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

import numpy as np

from forensic_l1.inputs.phones import VOWELS
from forensic_l1.measure.speech import SOUND_NAMES, Speech
from forensic_l1.storage import Array

_MIN_RUN_WORDS = 3
"""Shorter matches are coincidences such as "of the"."""


def words_of(speech: Speech) -> tuple[list[str], Array]:
    """The words in order, and each token's place among them."""
    starts = np.diff(speech["word_index"], prepend=-2) != 0
    return speech["word"][starts].tolist(), np.cumsum(starts) - 1


def slot_names(speech: Speech, words: Sequence[str]) -> list[str]:
    """Name each token by its word's place in the text and its own in the word; "" outside the text.

    Vowels are named by their order alone, so that the two ways of saying "the" are compared.
    """
    spoken, place = words_of(speech)
    position = np.full(len(spoken), -1)
    for mine, theirs, size in SequenceMatcher(None, spoken, words, autojunk=False).get_matching_blocks():
        if size >= _MIN_RUN_WORDS:
            position[mine : mine + size] = np.arange(theirs, theirs + size)
    names, seen = [], dict[str, int]()
    for word, sound in zip(position[place].tolist(), speech["sound"].tolist()):
        stem = f"{word}:{'vowel' if sound < len(VOWELS) else SOUND_NAMES[sound]}"
        seen[stem] = seen.get(stem, 0) + 1
        names.append(f"{stem}:{seen[stem]}" if word >= 0 else "")
    return names


@dataclass(frozen=True)
class Passage:
    """A shared text and its slots, the phones of its words. Empty when speakers said different things."""

    words: tuple[str, ...] = ()
    slots: tuple[str, ...] = ()

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.slots)}

    def locate(self, speech: Speech) -> Speech:
        """Add the column `slot`, which is -1 for tokens outside the text."""
        slots = [self._numbers.get(name, -1) for name in slot_names(speech, self.words)]
        return speech.with_columns(slot=np.array(slots, int))
