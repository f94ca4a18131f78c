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
_MIN_QUOTED_WORDS = 5
_MAX_MISREAD_WORDS = 3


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
    names = []
    for word, sound, ordinal in zip(position[place].tolist(), speech["sound"].tolist(), speech["ordinal"].tolist()):
        kind = "vowel" if sound < len(VOWELS) else SOUND_NAMES[sound]
        names.append(f"{word}:{kind}:{ordinal}" if word >= 0 else "")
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

    def halves_quoted(self, speech: Speech) -> Array:
        """For each token, the half of the text that it comes from (0 or 1), or -1, however often that is read."""
        spoken, place = words_of(speech)
        starts = {self.words[at : at + _MIN_RUN_WORDS]: at for at in range(len(self.words) - _MIN_RUN_WORDS + 1)}
        position = np.full(len(spoken), -1)
        for at in range(len(spoken)):
            if (start := starts.get(tuple(spoken[at : at + _MIN_RUN_WORDS]))) is not None:
                position[at : at + _MIN_RUN_WORDS] = np.arange(start, start + _MIN_RUN_WORDS)
        matched = np.flatnonzero(position >= 0)
        halves = np.full(len(spoken), -1)
        for run in np.split(matched, np.flatnonzero(np.diff(matched) > _MAX_MISREAD_WORDS + 1) + 1):
            if len(run) >= _MIN_QUOTED_WORDS:
                quoted = np.arange(run[0], run[-1] + 1)
                last_matched = run[np.searchsorted(run, quoted, "right") - 1]
                halves[quoted] = position[last_matched] >= len(self.words) // 2
        return halves[place]
