"""Listing where stored figures differ from recomputed ones."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from forensic_l1.analysis.examination import Analysis
from forensic_l1.analysis.token_table import csv_bytes
from forensic_l1.case.layout import RESULT, TOKENS

TOLERANCE = 0.002
"""Absolute, and for a large measurement relative at a tenth of this. Processors round differently."""
_WORDING_KEYS = ("reasons", "notes", "alignment", "format", "title", "lost_corrections", "turns_from", "reason")
_WORDING_COLUMNS = ("excluded", "doubt")
_SHOWN_CHARACTERS = 80


@dataclass(frozen=True)
class Difference:
    place: str
    stored: object
    recomputed: object

    def __str__(self) -> str:
        return f"{self.place}: {_shown(self.stored)} stored, {_shown(self.recomputed)} recomputed."


def _shown(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)[:_SHOWN_CHARACTERS]


@dataclass(frozen=True)
class Stored:
    """A folder's figures, as they were written."""

    result: dict[str, Any]
    tokens: pd.DataFrame
    numbers_only: bool
    """Another version wrote them, so their wording is passed over, and so is whatever has been added since."""
    passed_over: tuple[str, ...] = ()
    """Further keys of the result that are not compared."""

    def differences(self, fresh: Analysis) -> list[Difference]:
        result = fresh.result.model_dump(mode="json", exclude={"provenance"})
        return [*self.result_differences(result), *self._token_differences(fresh.tokens)]

    def result_differences(self, fresh: dict[str, Any]) -> Iterator[Difference]:
        """For each of `fresh`'s keys, the conclusion first."""
        stored = {key: self.result[key] for key in fresh if key in self.result}
        first = {"conclusion": stored["conclusion"]} if "conclusion" in stored else {}
        yield from self._walk(first | stored, fresh, RESULT)

    def _walk(self, stored: object, fresh: object, place: str) -> Iterator[Difference]:
        if isinstance(stored, dict) and isinstance(fresh, dict):
            if self.numbers_only and place.endswith("/exclusions"):
                yield from self._walk(sorted(stored.values()), sorted(fresh.values()), place)
                return
            keys = [each for each in stored if each not in _WORDING_KEYS] if self.numbers_only else stored | fresh
            for key in (each for each in keys if each not in self.passed_over):
                yield from self._walk(stored.get(key), fresh.get(key), f"{place}/{key}")
        elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
            for number, pair in enumerate(zip(stored, fresh)):
                yield from self._walk(*pair, f"{place}/{number}")
        elif isinstance(fresh, float) and isinstance(stored, int | float):
            if not np.isclose(stored, fresh, rtol=TOLERANCE / 10, atol=TOLERANCE):
                yield Difference(place, float(stored), fresh)
        elif stored != fresh:
            yield Difference(place, stored, fresh)

    def _token_differences(self, tokens: pd.DataFrame) -> Iterator[Difference]:
        stored, fresh = self.tokens, pd.read_csv(io.BytesIO(csv_bytes(tokens)))
        if len(stored) != len(fresh):
            yield Difference(f"{TOKENS}, number of rows", len(stored), len(fresh))
            return
        for name in stored.columns if self.numbers_only else stored.columns.union(fresh.columns, sort=False):
            if name not in stored or name not in fresh:
                yield Difference(f"{TOKENS}, has the column {name}", name in stored, name in fresh)
                continue
            found, wanted = stored[name], fresh[name]
            same = found.isna() & wanted.isna()
            if self.numbers_only and name in _WORDING_COLUMNS:
                same = found.isna() == wanted.isna()
            elif wanted.dtype.kind in "fi":
                numbers = pd.to_numeric(found, errors="coerce")
                same |= np.isclose(numbers, wanted, rtol=TOLERANCE / 10, atol=TOLERANCE)
            else:
                same |= found == wanted
            for row in np.flatnonzero(~same):
                yield Difference(f"{TOKENS}, row {row + 2}, {name}", found[row], wanted[row])
