"""A report as PDF/A, typeset by Typst. Users' text reaches Typst as data, never as markup."""

import base64
import json
import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

import typst

from forensic_l1.report.document import Document
from forensic_l1.storage import resource


@cache
def _font_files() -> list[Path]:
    """DejaVu comes with matplotlib, and covers IPA, Greek, Cyrillic and Hebrew."""
    from forensic_l1.report.plotting import data_folder

    folder = data_folder() / "fonts" / "ttf"
    return [folder / "DejaVuSans.ttf", *sorted(resource("fonts").glob("*.tt[fc]"))]


@cache
def _printable(character: str) -> str:
    """PDF/A forbids missing glyphs, so a character that no font has is written as its code point."""
    from forensic_l1.report.plotting import FT2Font

    is_text = unicodedata.category(character) not in ("Cc", "Co", "Cn", "Cs") and character not in "\ufeff\ufffd"
    if is_text and any(FT2Font(str(path)).get_char_index(ord(character)) for path in _font_files()):
        return character
    return f"[U+{ord(character):04X}]"


def _with_printable_text(value: object) -> object:
    if isinstance(value, str):
        return re.sub(r"[^\n -~]", lambda match: _printable(match[0]), value.replace("\r\n", "\n").replace("\t", " "))
    if isinstance(value, dict):
        return {key: _with_printable_text(each) for key, each in value.items()}
    return [_with_printable_text(each) for each in value] if isinstance(value, list) else value


def render_pdf(document: Document) -> bytes:
    """The same document always gives the same bytes."""
    content = document.model_dump(exclude={"laboratory"}) | {
        "blocks": [block.model_dump() for block in document.blocks if block.kind != "clip"],
        "laboratory": document.laboratory.name,
        "has_logo": bool(document.laboratory.logo),
        "logo": list(base64.b64decode(document.laboratory.logo)),
        "status": document.status,
    }
    # The stubs of `typst` lack the mapping of files that it accepts.
    files: Any = {
        "main.typ": resource("templates", "report.typ").read_bytes(),
        "report.json": json.dumps(_with_printable_text(content)).encode(),
    }
    folders = sorted({str(path.parent) for path in _font_files()})
    pdf = typst.compile(files, font_paths=folders, ignore_system_fonts=True, pdf_standards=["a-2b"])
    assert isinstance(pdf, bytes)
    return pdf
