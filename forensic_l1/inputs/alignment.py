"""The token table: one row per phone, however the phones were found."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from forensic_l1.inputs import lexicon, phones


class Interval(NamedTuple):
    start_s: float
    end_s: float
    label: str


def token_table(phone_tier: list[Interval], word_tier: list[Interval]) -> pd.DataFrame:
    """Join phones to their words. A label that no phone set explains stays, with that as its reason.

    `label` is the text as written, `phone` its ARPAbet, `sound` the same with schwa apart, and
    `stress` 0, 1, 2 or -1 for unknown.
    """
    spoken = [each for each in phone_tier if not phones.is_silence(each.label)]
    words = [each for each in word_tier if not phones.is_silence(each.label)]
    start_s = np.array([each.start_s for each in spoken], float)
    end_s = np.array([each.end_s for each in spoken], float)
    labels = [each.label for each in spoken]
    middle_s = (start_s + end_s) / 2
    index = np.searchsorted([word.start_s for word in words], middle_s, "right") - 1
    index[middle_s > np.array([word.end_s for word in words] + [0.0])[index]] = -1
    spellings = [lexicon.plain_word(word.label) for word in words] + [""]

    arpabet = phones.translate(labels)[1]
    for row in (row for row, label in enumerate(labels) if label.lstrip("ˈˌ") == "ɒ" and arpabet[row]):
        rows = np.flatnonzero(index == index[row]) if index[row] >= 0 else np.array([row])
        arpabet[row] = lot_or_thought(spellings[index[row]], [arpabet[each] for each in rows], int(row - rows[0]))
    for word in np.unique(index[[phone in phones.VOWELS for phone in arpabet]]):
        rows = np.flatnonzero(index == word)
        for each, phone in zip(rows, lexicon.restore_stress(spellings[word], [arpabet[row] for row in rows])):
            arpabet[each] = phone
    bare = [lexicon.without_stress(phone) for phone in arpabet]
    return pd.DataFrame(
        {
            "word_index": index,
            "word": np.array([spellings[word] for word in index], object),
            "label": np.array(labels, object),
            "phone": np.array(bare, object),
            "sound": np.array([phones.SCHWA if a == "AH0" else b for a, b in zip(arpabet, bare)], object),
            "stress": np.array([int(phone[-1]) if phone[-1:].isdigit() else -1 for phone in arpabet], int),
            "start_s": start_s,
            "end_s": end_s,
            "excluded": np.array([_reason(label, phone) for label, phone in zip(labels, bare)], object),
        }
    )


def lot_or_thought(word: str, said: list[str], place: int) -> str:
    """Read the `ɒ` at `place` among a word's phones: MFA writes it for British "lot" and for American "store"."""
    vowels_before, vowel_count = len(_vowels(said[:place])), len(_vowels(said))
    entries = [_vowels(entry) for entry in lexicon.pronunciations(word)]
    listed = {entry[vowels_before] for entry in entries if len(entry) == vowel_count}
    listed = (listed or {vowel for entry in entries for vowel in entry}) & {"AA", "AO"}
    if len(listed) == 1:
        return listed.pop()
    return "AO" if said[place + 1 : place + 2] == ["R"] else "AA"


def _vowels(arpabet: Iterable[str]) -> list[str]:
    return [bare for phone in arpabet if (bare := lexicon.without_stress(phone)) in phones.VOWELS]


def _reason(label: str, phone: str) -> str:
    if phone:
        return ""
    return "unknown word or noise" if phones.is_noise(label) else f"unknown phone label {label!r}"


def unlabelled_table(spans_s: np.ndarray) -> pd.DataFrame:
    """Stand-in tokens for speech with no text."""
    table = token_table([Interval(start, end, phones.UNLABELLED) for start, end in spans_s], [])
    return table.assign(sound=phones.UNLABELLED, excluded="")


def tiers_of(tokens: pd.DataFrame) -> tuple[list[Interval], list[Interval]]:
    """Turn a token table back into a phone tier and a word tier."""
    words = tokens[tokens.word_index >= 0].groupby("word_index", sort=True)
    return (
        [Interval(*row) for row in zip(tokens.start_s, tokens.end_s, tokens.label)],
        [Interval(*row) for row in zip(words.start_s.min(), words.end_s.max(), words.word.first())],
    )
