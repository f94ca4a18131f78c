"""Columns: spreadsheets, FAVE's, ELAN's and Whisper's exports, Audacity's labels, and Word's tables."""

import csv
import re
import unicodedata
from itertools import combinations
from statistics import median

from forensic_l1.errors import InputError
from forensic_l1.inputs.transcripts import labels, plain, subtitles
from forensic_l1.inputs.transcripts.stamps import CLOCK, SECONDS, TO, times_of
from forensic_l1.inputs.turns import Utterance

_TIME = re.compile(rf"[\[(]?(?:{CLOCK}(?:{TO}{CLOCK})?|{SECONDS})[\])]?")
_HEADINGS = {
    "start": r"(?:start|st|begin|beg|onset|from|tmin|time|tape counter)(?:[ _]?(?:times?|stamp|code))?\b.*",
    "end": r"(?:end|en|offset|stop|to|tmax)(?:[ _]?time)?\b.*",
    "speaker": r"speaker(?:[ _]name)?|spkr|name|who|participant|person(?: speaking)?|voice|tier",
    "text": r"text|transcript(?:ion)?|utterance|speech|words|content|dialogue|annotation|what was said",
}
# FAVE's transcription guidelines put these on tiers of their own.
_NOT_SPEAKERS = ("noise", "style", "notes", "comments", "background")
# No utterance lasts this many seconds, so whole numbers that far apart are milliseconds.
_MIN_MILLISECONDS = 150
_MAX_COLUMNS = 50

Row = list[str]


def parse(text: str, name: str) -> list[Utterance] | None:
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    for separator in "\t;,":
        rows = {number: [_plain_number(cell) for cell in _cells(line, separator)] for number, line in lines.items()}
        if (utterances := _parse(rows, separator, name)) is not None:
            return utterances
    return None


def _parse(numbered: dict[int, Row], separator: str, name: str) -> list[Utterance] | None:
    wide = {number: row for number, row in numbered.items() if sum(map(bool, row)) > 1}
    if not wide:
        return None
    heading = next((number for number, row in wide.items() if _is_heading(row[:_MAX_COLUMNS])), 0)
    width = max(map(len, wide.values()))
    if (not heading and len(wide) < len(numbered) / 2) or width > _MAX_COLUMNS:
        return None
    rows = {number: row + [""] * (width - len(row)) for number, row in numbered.items() if number > heading}
    places = _named_places(wide[heading]) if heading else _places([rows[number] for number in wide])
    if places is None:
        return None
    if separator != "\t" and not heading and not _is_a_spreadsheet(list(wide.values()), places):
        return None
    if separator != "\t" and heading and any(any(row[len(wide[heading]) :]) for row in rows.values()):
        raise InputError(f"{name}: a row has more cells than the heading. Put quotation marks around each text.")
    if "end" not in places:
        return plain.parse("\n".join(_as_line(row, places) for row in rows.values()), name)
    return _timed({number: row for number, row in rows.items() if number in wide}, places, name)


def _cells(line: str, separator: str) -> Row:
    if separator != "\t":
        is_short = len(line) < csv.field_size_limit()
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator))] if is_short else [line]
    # Between tabs, a quotation mark may open a quotation that the next line closes.
    cells = line.rstrip().split("\t")
    is_quoted = [len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells]
    return [(cell[1:-1].replace('""', '"') if quoted else cell).strip() for cell, quoted in zip(cells, is_quoted)]


def _plain_number(cell: str) -> str:
    """Undo a spreadsheet's formats: 1.5E+00, 1,070.5, 1.070,5 and digits of full width."""
    number = unicodedata.normalize("NFKC", cell[:30])
    if re.fullmatch(r"\d\.\d+[Ee][+-]\d\d", number):
        return f"{float(number):f}"
    if re.fullmatch(r"\d\d?(?:[, ]\d{3}\.|[. ]\d{3},)\d+", number):
        return re.sub(r"\D", "", number, count=1)
    return number if _is_time(number) and len(cell) <= 30 else cell


def _is_a_spreadsheet(rows: list[Row], places: dict[str, int]) -> bool:
    """Prose has commas too, but not the same number on every line, around starts and ends."""
    return "end" in places and len(rows) > 1 and len(set(map(len, rows))) == 1


def _named_places(row: Row) -> dict[str, int]:
    return {
        column: place
        for column, pattern in _HEADINGS.items()
        for place, cell in reversed(list(enumerate(row)))
        if re.fullmatch(pattern, cell.rstrip(":").replace("_", " "), re.I)
    }


def _is_heading(row: Row) -> bool:
    places = _named_places(row)
    return "text" in places and ("start" in places or ("speaker" in places and "end" not in places))


def _places(rows: list[Row]) -> dict[str, int] | None:
    """Find the columns of a table with no heading. `plain` reads one with a single time in each row."""
    columns = [list(column) for column in zip(*rows)]
    timed = [place for place, cells in enumerate(columns) if sum(map(_is_time, cells)) > len(rows) / 2]
    pairs = [pair for pair in combinations(timed[:8], 2) if _are_starts_and_ends(*(columns[place] for place in pair))]
    worded = [place for place, cells in enumerate(columns) if place not in timed and any(cells)]
    if not pairs or not worded:
        is_dialogue = len(columns) == 2 and all(map(_is_speaker, columns[0]))
        return {"speaker": 0, "text": 1} if is_dialogue else None
    # A speaker's or a line's number may come first, but is further from the ends than the starts are.
    start, end = min(pairs, key=lambda pair: (pair[1] - pair[0] > 2, pair[0] == 0 and pair[1] > 1, pair))
    after = [place for place in worded if place > end] or worded
    text = max(after, key=lambda place: (sum(len(cell.split()) for cell in set(columns[place])), place))
    names = [place for place in worded if place < text] or [place for place in worded if place != text]
    return {"start": start, "end": end, "text": text} | ({"speaker": names[-1]} if names else {})


def _is_speaker(cell: str) -> bool:
    is_label = labels.could_be_label(cell) and (labels.is_name(cell) or labels.is_role(cell))
    return (is_label or labels.is_field(cell)) and not re.search(CLOCK, cell)


def _is_time(cell: str) -> bool:
    return bool(_TIME.fullmatch(cell))


def _are_starts_and_ends(starts: list[str], ends: list[str]) -> bool:
    pairs = [(a, b) for a, b in zip(starts, ends) if _is_time(a) and _is_time(b) and (":" in a) == (":" in b)]
    return sum(times_of(a)[0] < times_of(b)[0] for a, b in pairs) > len(starts) / 2


def _as_line(row: Row, places: dict[str, int]) -> str:
    if not any(row[1:]):
        return row[0]
    stamp, speaker, text = (row[places[column]] if column in places else "" for column in ("start", "speaker", "text"))
    clock = stamp.strip("[]()") if ":" in stamp else f"{times_of(stamp)[0]:.3f}" if _is_time(stamp) else ""
    label = (
        speaker.rstrip(":")
        if labels.could_be_label(speaker) or labels.is_field(speaker)
        else f"Speaker {speaker.rstrip(':')}"
    )
    return " ".join([f"[{clock}]" * bool(clock), f"{label}:" * bool(speaker), text])


def _timed(rows: dict[int, Row], places: dict[str, int], name: str) -> list[Utterance]:
    first = next((number for number, row in rows.items() if any(map(_is_time, row))), 0)
    rows = {number: row for number, row in rows.items() if number >= first and row[places["text"]]}
    stamps = {number: (row[places["start"]], row[places["end"]]) for number, row in rows.items()}
    for number, pair in stamps.items():
        if not all(map(_is_time, pair)):
            raise InputError(
                f"{name}, line {number}: {pair[0]!r} and {pair[1]!r} are not a start and an end. Correct them."
            )
    spans = [(times_of(start)[0], times_of(end)[0]) for start, end in stamps.values()]
    is_whole = all(start.isdigit() and end.isdigit() for start, end in stamps.values())
    if spans and is_whole and median(end - start for start, end in spans) >= _MIN_MILLISECONDS:
        spans = [(start / 1000, end / 1000) for start, end in spans]
    texts = [row[places["text"]] for row in rows.values()]
    if "speaker" not in places:
        return subtitles.by_labels(list(zip(spans, texts)))
    speakers = [row[places["speaker"]].rstrip(":") for row in rows.values()]
    utterances = [Utterance(text, speaker, *span) for text, speaker, span in zip(texts, speakers, spans)]
    spoken = [each for each in utterances if each.speaker.lower() not in _NOT_SPEAKERS]
    return sorted(spoken, key=lambda each: each.start_s or 0.0)
