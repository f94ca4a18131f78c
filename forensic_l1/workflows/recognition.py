"""Knowing the product's outputs by their content, where there is no receipt.

Format 1 wrote no receipts, and copying a folder's visible files leaves its receipt behind.
"""

import csv
import io
import re
from contextlib import suppress
from pathlib import Path

from forensic_l1.analysis.token_table import FIRST_COLUMNS
from forensic_l1.case.layout import CASE_FILE, DOCUMENT, HTML, PDF, RESULT, TOKENS
from forensic_l1.case.result import Result
from forensic_l1.errors import InputError
from forensic_l1.report.document import load_document
from forensic_l1.storage import sha256

_WRITTEN_WITHIN_S = 60
_NOT_TEXT = re.compile(r"<style>.*?</style>|</?[a-z][^>]*>|\s", re.DOTALL)


def belongs_to_its_case(path: Path) -> bool:
    """Whether a file is as it was written with the `case.json` beside it."""
    folder = path.parent
    with suppress(InputError, OSError, ValueError):
        later_s = path.stat().st_mtime - (folder / CASE_FILE).stat().st_mtime
        if (folder / DOCUMENT).exists():
            return _fits_the_report(path)
        # With no report there are no hashes, so only a file's time can show an edit.
        return _has_our_form(path) and later_s < _WRITTEN_WITHIN_S
    return False


def _fits_the_report(path: Path) -> bool:
    from forensic_l1.report.html import render_html

    document = load_document(path.parent / DOCUMENT)
    if path.name == DOCUMENT:
        return _same_words(path.parent / HTML, render_html(document)) or not (path.parent / HTML).exists()
    if path.name == HTML:
        return _same_words(path, render_html(document))
    if path.name == PDF:
        return is_our_pdf(path) and document.title.encode() in path.read_bytes()
    return document.outputs.get(path.name) == sha256(path)


def _same_words(path: Path, html: str) -> bool:
    """Styles and tags change from one version to the next."""
    return path.is_file() and _NOT_TEXT.sub("", path.read_text("utf-8")) == _NOT_TEXT.sub("", html)


def _has_our_form(path: Path) -> bool:
    if path.name == RESULT:
        return bool(Result.model_validate_json(path.read_bytes()))
    return path.name == TOKENS and our_table(path, FIRST_COLUMNS) is not None


def is_our_pdf(path: Path) -> bool:
    """A program that annotates a PDF either appends to it or names itself as its producer."""
    content = path.read_bytes()
    whole = content.count(b"%%EOF") == 1 and content.endswith(b"%%EOF")
    return whole and b"/Producer" not in content and re.search(rb"/Creator ?\(Typst ", content) is not None


def is_our_html(path: Path) -> bool:
    return b"default-src 'none'; img-src data:; media-src data:" in path.read_bytes()


def our_table(path: Path, first_columns: tuple[str, ...]) -> list[dict[str, str]] | None:
    """The rows of a table, if it starts with these columns and is written exactly as the product writes one."""
    with suppress(ValueError, csv.Error):
        text = path.read_bytes().decode()
        header, *rows = csv.reader(io.StringIO(text, newline=""))
        csv.writer(again := io.StringIO(), lineterminator="\n").writerows([header, *rows])
        if again.getvalue() == text and tuple(header[: len(first_columns)]) == first_columns:
            return [dict(zip(header, row, strict=True)) for row in rows]
    return None
