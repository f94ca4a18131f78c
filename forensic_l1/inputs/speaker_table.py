"""Speaker tables, as spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from forensic_l1.errors import InputError
from forensic_l1.inputs.files import read_text, require_file

MAX_BYTES = 16 * 2**20
_NAMES = ("speakers.csv", "speakers.tsv", "speakers.xlsx")
_SEXES = {"m": "male", "man": "male", "f": "female", "woman": "female"}


def find_speaker_table(folder: Path) -> Path:
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Check the name.")
    found = sorted(path for path in folder.iterdir() if path.name.lower() in _NAMES)
    if len(found) != 1:
        problem = "several speaker tables" if found else "no speakers.csv or speakers.xlsx"
        raise InputError(f"{folder}: the folder has {problem}. Keep one, with the columns speaker and l1.")
    return found[0]


def plain_name(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold().removesuffix(".")


def read_speaker_table(path: Path) -> pd.DataFrame:
    """One row of text cells per speaker. Column names and every value but `speaker` are lower case."""
    for rows in _readings(path):
        for number, row in enumerate(rows):
            header = [re.sub(r"[\s-]+", "_", plain_name(cell)) for cell in row]
            if {"speaker", "l1"} <= set(header):
                return _table(path, header, rows[number + 1 :], first_row=number + 2)
    raise InputError(f"{path.name}: no row names the columns 'speaker' and 'l1'. Add that header.")


def _readings(path: Path) -> Iterator[list[list[str]]]:
    """Yield each sheet of a workbook, or the text split at each usual separator."""
    try:
        if path.suffix.lower() == ".xlsx":
            require_file(path, max_bytes=MAX_BYTES)
            workbook = CalamineWorkbook.from_path(path)
            for sheet in workbook.sheet_names:
                rows = workbook.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
                yield [[_cell_text(cell) for cell in row] for row in rows]
        else:
            text = read_text(path, max_bytes=MAX_BYTES)
            for separator in ",;\t|":
                file = io.StringIO(text, newline=None)
                yield list(csv.reader(file, delimiter=separator, skipinitialspace=True))
    except (CalamineError, csv.Error) as error:
        raise InputError(f"{path.name}: the table is damaged ({error}). Save it again.") from error


def _cell_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _table(path: Path, header: list[str], rows: list[list[str]], *, first_row: int) -> pd.DataFrame:
    named = [name for name in header if name]
    if len(set(named)) < len(named):
        raise InputError(f"{path.name}: two columns have the same name. Rename one.")
    records: dict[str, dict[str, str]] = {}
    for number, row in enumerate(rows, first_row):
        if any(cell.strip() for cell in row[len(header) :]):
            raise InputError(f"{path.name}, row {number}: there are more cells than columns. Check its separators.")
        cells = dict(zip(header, [*row, *[""] * len(header)]))
        record = {name: plain_name(cells[name]) for name in named}
        key = record["speaker"]
        if not any(record.values()) or (key, record["l1"]) == ("speaker", "l1"):
            continue
        if not key or not record["l1"]:
            raise InputError(
                f"{path.name}, row {number}: the speaker or the L1 is blank. Fill it in or delete the row."
            )
        record["speaker"] = cells["speaker"].strip()
        if "sex" in record:
            record["sex"] = _SEXES.get(record["sex"], record["sex"])
        if records.setdefault(key, record) != record:
            raise InputError(f"{path.name}, row {number}: {record['speaker']} is listed twice. Keep one row.")
    if not records:
        raise InputError(f"{path.name}: the table lists no speakers. Add a row for each.")
    return pd.DataFrame(list(records.values()), dtype=object)


def select_speakers(table: pd.DataFrame, conditions: Sequence[str]) -> pd.DataFrame:
    """Keep the rows that meet every condition: `sex=male`, `l1=french,german`, `age<40`, `speaker!=a`."""
    for condition in conditions:
        match = re.fullmatch(r"\s*([^!<>=]+?)\s*(!=|<=|>=|=|<|>)\s*(.+)", condition)
        if match is None or (column := plain_name(match[1]).replace(" ", "_")) not in table:
            columns = ", ".join(each for each in table.columns if each not in ("files", "fold"))
            raise InputError(f"Cannot select by {condition!r}. Write COLUMN=VALUE, with one of: {columns}.")
        if match[2] in ("=", "!="):
            wanted = [plain_name(value) for value in match[3].split(",")]
            keep = table[column].map(plain_name).isin(wanted) == (match[2] == "=")
        else:
            limit = numbers(pd.Series([match[3]])).iloc[0]
            if pd.isna(limit):
                raise InputError(f"Cannot select by {condition!r}: {match[3]!r} is not a number.")
            comparison = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}[match[2]]
            keep = getattr(numbers(table[column]), comparison)(limit)
        table = table[keep]
        if table.empty:
            raise InputError(f"No speaker meets {condition!r}. Check it against the speaker table.")
    return table


def numbers(column: pd.Series) -> pd.Series:
    """Read ages and the like, with a decimal point or comma. Anything else is NaN."""
    return pd.to_numeric(column.astype(str).str.replace(",", "."), errors="coerce")
