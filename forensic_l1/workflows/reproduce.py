"""Recomputing a folder of outputs from its evidence, and listing what differs."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from forensic_l1.analysis.examination import Analysis, analyse_case
from forensic_l1.analysis.token_table import csv_bytes
from forensic_l1.case.folder import Case, open_case
from forensic_l1.case.layout import DOCUMENT, HTML, PDF, RESULT, TOKENS
from forensic_l1.case.result import Result
from forensic_l1.errors import InputError
from forensic_l1.parallel import Progress, no_progress
from forensic_l1.report.case_report import case_document
from forensic_l1.report.document import Document, load_document
from forensic_l1.report.html import render_html
from forensic_l1.report.pdf import render_pdf
from forensic_l1.systems import SYSTEMS

TOLERANCE = 0.002
"""Absolute, and for a large measurement relative at a tenth of this. Processors round differently."""


@dataclass(frozen=True)
class Reproduction:
    differences: list[str]
    versions: list[str]

    @property
    def ok(self) -> bool:
        return not self.differences

    def lines(self, most: int = 40) -> list[str]:
        more = [f"... and {len(self.differences) - most} more."] * (len(self.differences) > most)
        verdict = f"Every figure was reproduced to within {TOLERANCE}." if self.ok else "Reproduction FAILED."
        return [*(self.versions or ["The software versions are the same."]), *self.differences[:most], *more, verdict]


def reproduce(folder: Path, *, reference: Path | None = None, progress: Progress = no_progress) -> Reproduction:
    """Nothing in the folder is changed. `reference` names an earlier release's bundled reference."""
    case = replace(open_case(folder), cache=None)
    if case.audio_withheld:
        raise InputError(f"{folder}: the audio was not disclosed. Ask for it, and put it in the evidence folder.")
    try:
        stored = Result.model_validate_json((folder / RESULT).read_bytes())
        for evidence in case.file.evidence():
            case.check(evidence)
    except (OSError, ValueError):
        return Reproduction([f"{RESULT} is missing or is not a result."], [])
    except InputError as error:
        return Reproduction([str(error)], [])
    if reference is not None:
        case = case.with_reference(reference)
    if case.reference().sha256 != stored.provenance.reference_sha256:
        wanted = f"{stored.provenance.reference}, SHA-256 {stored.provenance.reference_sha256}"
        return Reproduction([f"The result came from another reference ({wanted}). Name its file with --reference."], [])
    ran = tuple(name for name in SYSTEMS if name in stored.systems)
    again = analyse_case(case.changed(systems=ran or case.file.systems), progress=progress)

    then, now = stored.provenance.versions, again.result.provenance.versions
    versions = [
        f"{name}: {then.get(name)} then, {now.get(name)} now." for name in then | now if then.get(name) != now.get(name)
    ]
    found = json.loads((folder / RESULT).read_bytes())
    fresh = again.result.model_dump(mode="json", exclude={"provenance", "notes"})
    differences = [*_differences(found, fresh, RESULT), *_token_differences(folder / TOKENS, again.tokens)]
    if any((folder / name).exists() for name in (DOCUMENT, HTML, PDF)):
        if then.get("forensic-l1") == now["forensic-l1"]:
            differences += _report_differences(folder, case, Analysis(stored, again.tokens), typeset=not versions)
        else:
            versions.append("Another version wrote the report, so its wording was not compared. Use verify for that.")
    return Reproduction(differences, versions)


def _differences(stored: object, fresh: object, place: str) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in fresh if place == RESULT else stored | fresh:
            yield from _differences(stored.get(key), fresh.get(key), f"{place}/{key}")
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for number, pair in enumerate(zip(stored, fresh)):
            yield from _differences(*pair, f"{place}/{number}")
    elif isinstance(fresh, float) and isinstance(stored, int | float):
        if not np.isclose(stored, fresh, rtol=TOLERANCE / 10, atol=TOLERANCE):
            yield f"{place}: {stored:.6g} stored, {fresh:.6g} recomputed."
    elif stored != fresh:
        yield f"{place}: {str(stored)[:80]} stored, {str(fresh)[:80]} recomputed."


def _token_differences(path: Path, tokens: pd.DataFrame) -> Iterator[str]:
    fresh = pd.read_csv(io.BytesIO(csv_bytes(tokens)))
    try:
        stored = pd.read_csv(path)[fresh.columns].astype(fresh.dtypes)
    except (OSError, ValueError, KeyError):
        stored = pd.DataFrame()
    if stored.shape != fresh.shape:
        yield f"{TOKENS} is missing, or has other rows or columns than the recomputed tokens."
        return
    for name, column in fresh.items():
        if column.dtype.kind == "f":
            same = np.isclose(stored[name], column, rtol=TOLERANCE / 10, atol=TOLERANCE, equal_nan=True)
        else:
            same = (stored[name] == column) | (stored[name].isna() & column.isna())
        for row in np.flatnonzero(~same):
            yield f"{TOKENS}, row {row + 2}, {name}: {stored[name][row]} stored, {column[row]} recomputed."


def _report_differences(folder: Path, case: Case, analysis: Analysis, *, typeset: bool) -> Iterator[str]:
    """The reports must say what the stored result says."""
    try:
        stored = load_document(folder / DOCUMENT)
        html, pdf = (folder / HTML).read_bytes(), (folder / PDF).read_bytes()
    except (InputError, OSError):
        yield f"One of {DOCUMENT}, {HTML} and {PDF} is missing or damaged."
        return
    fresh = case_document(case.file, analysis, case.reference(), stored.laboratory, stored.date)
    yield from _differences(_text(stored)[: len(_text(fresh))], _text(fresh), DOCUMENT)
    if html != render_html(stored).encode():
        yield f"{HTML} was edited: it is not what {DOCUMENT} gives."
    if typeset and not pdf.startswith(render_pdf(stored)):
        yield f"{PDF} was edited: it is not what {DOCUMENT} gives."


def _text(document: Document) -> list[object]:
    return [block.model_dump(exclude={"svg"}) for block in document.blocks]
