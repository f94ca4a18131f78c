"""The stage after the words: a table of tokens, however they were found."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd

from forensic_l1.errors import Mismatch
from forensic_l1.measure.acoustics.spectra import frame_of, span_means
from forensic_l1.storage import Array

PhoneSource = Literal["textgrid", "aligned", "none"]
COLUMNS = ("word_index", "word", "label", "phone", "sound", "stress", "start_s", "end_s", "excluded")
OUTSIDE = "outside the chosen ranges"
OVERLAP = "another speaker is talking"
ANOTHER_VOICE = "another voice, or doubtful whose"
NOT_THEIRS = (OUTSIDE, OVERLAP, ANOTHER_VOICE)
"""Tokens excluded for these reasons are not the questioned speech, so nothing may even hear them."""
MIN_TOKENS_TO_CHECK = 25
_MAX_SHARE_LEFT_OUT = 0.25


class LeftOut(NamedTuple):
    """A stretch of the questioned speaker's speech that is not used."""

    start_s: float
    end_s: float
    reason: str


@dataclass(frozen=True)
class Phones:
    tokens: pd.DataFrame
    """With no text, stretches of detected speech."""
    source: PhoneSource
    description: str
    """Where they came from, for the report."""
    late_s: float = 0.0
    notes: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()

    def __post_init__(self) -> None:
        if missing := set(COLUMNS) - set(self.tokens):
            raise ValueError(f"the tokens lack the columns {sorted(missing)}")

    @property
    def heard(self) -> pd.DataFrame:
        return self.tokens[~self.tokens.excluded.isin(NOT_THEIRS)]


def excluding(tokens: pd.DataFrame, frames: Array, reason: str) -> pd.DataFrame:
    """Give this reason to the tokens that reach well into these frames."""
    share = span_means(frames.astype(float), frame_of(tokens.start_s), frame_of(tokens.end_s))
    return tokens.assign(excluded=tokens.excluded.where(share < _MAX_SHARE_LEFT_OUT, reason))


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Name the file in a mismatch."""
    try:
        yield
    except Mismatch as error:
        raise Mismatch(f"{name}: {error}") from error
