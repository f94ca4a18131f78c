"""Word documents, as text with a line for each paragraph and for each row of a table."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from forensic_l1.errors import InputError
from forensic_l1.inputs.files import require_file

MAX_UNPACKED_BYTES = 32 * 2**20
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# Tracked deletions and moves, and text boxes.
_NOT_IN_THE_TEXT = (f"{_W}del", f"{_W}moveFrom", f"{_W}txbxContent")


def read_word(path: Path, name: str) -> str:
    import docx
    from docx.opc.exceptions import OpcError

    require_file(path, max_bytes=MAX_UNPACKED_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{name}: the document unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MB. "
                    "Save it as plain text."
                )
        body = docx.Document(str(path)).element.body
        return "\n".join(_lines(body))
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
        *(OpcError, SyntaxError, KeyError, ValueError, AttributeError, TypeError),
    ) as error:
        raise InputError(
            f"{name}: the file is damaged, has a password or is not a Word document. Save it again as .docx."
        ) from error


def _lines(element: Any) -> Iterator[str]:
    """Walk the XML, because python-docx's `paragraphs` leaves out tracked insertions and content controls."""
    for child in element:
        if child.tag == f"{_W}p":
            runs = (run for run in child.iter(f"{_W}r") if next(run.iterancestors(*_NOT_IN_THE_TEXT), None) is None)
            yield "".join(run.text for run in runs)
        elif child.tag == f"{_W}tr":
            cells = [list(_lines(cell)) for cell in child.iterchildren(f"{_W}tc")]
            yield from cells[0] if len(cells) == 1 else ["\t".join(" ".join(" ".join(cell).split()) for cell in cells)]
        else:
            yield from _lines(child)
