"""Square tables with a row and a column for each L1, cut into parts that can be read on a page."""

import math
from collections.abc import Iterator, Sequence

from forensic_l1.report.document import Table
from forensic_l1.report.wording import l1_label, short_label

_MOST_COLUMNS = 16


def square(
    l1s: Sequence[str], cells: Sequence[Sequence[str]], shades: Sequence[Sequence[float]], caption: str = ""
) -> Iterator[Table]:
    width = math.ceil(len(l1s) / math.ceil(len(l1s) / _MOST_COLUMNS))
    headings = column_headings(l1s)
    for first in range(0, len(l1s), width):
        part = slice(first, first + width)
        yield Table(
            header=["", *headings[part]],
            rows=[[l1_label(l1), *row[part]] for l1, row in zip(l1s, cells)],
            shades=[[0, *(round(each, 2) for each in row[part])] for row in shades],
            columns="l" + "r" * len(headings[part]),
            grid=True,
            caption=caption,
        )


def column_headings(l1s: Sequence[str]) -> list[str]:
    """Names that start alike, such as Slovak and Slovenian, run on to a second line."""
    short = [short_label(each) for each in l1s]
    return [
        heading if short.count(heading) == 1 else f"{heading}-\n{l1_label(l1)[len(heading) :][:4]}".removesuffix("-\n")
        for l1, heading in zip(l1s, short)
    ]
