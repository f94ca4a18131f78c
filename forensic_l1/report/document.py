"""The one report model. HTML and PDF only lay it out, so they cannot disagree."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from forensic_l1.errors import InputError
from forensic_l1.inputs.files import require_file
from forensic_l1.report.laboratory import Laboratory

MAX_BYTES = 256 * 2**20


class Heading(BaseModel, frozen=True):
    kind: Literal["heading"] = "heading"
    text: str
    level: int = 1
    new_page: bool = False


class Paragraph(BaseModel, frozen=True):
    kind: Literal["paragraph"] = "paragraph"
    text: str
    style: Literal["plain", "lead", "caution", "small"] = "plain"


class Table(BaseModel, frozen=True):
    """A table with no header is a list of labelled facts."""

    kind: Literal["table"] = "table"
    header: list[str] = []
    rows: list[list[str]]
    caption: str = ""
    columns: str = ""
    """A letter per column: `l` fits its text, `w` takes the spare width, `r` holds numbers."""
    grid: bool = False
    """A dense square of numbers, shaded by `shades` from -1 to 1."""
    shades: list[list[float]] = []


class Figure(BaseModel, frozen=True):
    kind: Literal["figure"] = "figure"
    svg: str
    caption: str


class Clip(BaseModel, frozen=True):
    """A short WAV file in base 64. Only the HTML carries it."""

    kind: Literal["clip"] = "clip"
    wav: str
    caption: str


Block = Annotated[Heading | Paragraph | Table | Figure | Clip, Field(discriminator="kind")]


class Document(BaseModel, frozen=True):
    format: int = 1
    title: str
    reference: str = ""
    marking: str = ""
    date: str
    laboratory: Laboratory = Laboratory()
    signature: str | None = ""
    """Empty for a draft. `None` for a document that is never signed."""
    blocks: list[Block]
    outputs: dict[str, str] = {}
    """The SHA-256 of the files that were written with it."""

    @property
    def status(self) -> str:
        return "DRAFT, not signed" if self.signature == "" else ""


def facts(rows: Iterable[tuple[str, str]]) -> Table:
    return Table(rows=[[label, text] for label, text in rows if text], columns="lw")


def table(header: Sequence[str], rows: Iterable[Sequence[object]], columns: str, caption: str = "") -> Table:
    return Table(
        header=list(header), rows=[[str(cell) for cell in row] for row in rows], columns=columns, caption=caption
    )


def load_document(path: Path) -> Document:
    require_file(path, max_bytes=MAX_BYTES)
    try:
        return Document.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path}: the file is damaged. Write the report again.") from error
