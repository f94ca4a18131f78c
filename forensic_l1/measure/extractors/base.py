"""The interface that every extractor shares."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from forensic_l1.measure.pretrained import Model
from forensic_l1.measure.signal import Signal
from forensic_l1.storage import Arrays

Report = Callable[[float], None]
"""Told the share of the work that is done."""


def no_report(share: float) -> None:
    """Ignore progress."""


@dataclass(frozen=True)
class Heard:
    """All that an extractor may know of a recording."""

    signal: Signal
    tokens: pd.DataFrame
    """The questioned speaker's, before any correction."""
    narrowband: bool
    model: Path | None
    threads: int


class Listener:
    """An extractor at work on one recording. It keeps what it learnt there, so a corrected token costs little."""

    def __init__(self, heard: Heard) -> None:
        self.heard = heard

    @property
    def frames(self) -> Arrays:
        """Features that have a row for every 10 ms of the recording."""
        return {}

    def describe(self, tokens: pd.DataFrame, report: Report = no_report) -> Arrays:
        """The extractor's `columns` and `vectors`, a row for each of these tokens."""
        raise NotImplementedError


@dataclass(frozen=True)
class Extractor:
    """A reference's models depend on its extractors' numbers, so whatever changes them is a new version."""

    name: str
    version: int
    activity: str
    """Shown while it runs."""
    listen: Callable[[Heard], Listener]
    columns: tuple[str, ...] = ()
    """Features that are one value, and appear in `tokens.csv`."""
    vectors: tuple[str, ...] = ()
    model: Model | None = None
    needs_phones: bool = False
    hears_context: bool = False
    """Whether a token's features depend on the words around it. Validation then keeps its parts of speech apart."""
