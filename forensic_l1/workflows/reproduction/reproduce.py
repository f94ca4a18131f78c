"""Recomputing a folder of outputs from its evidence, and listing what differs."""

import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from forensic_l1.analysis.examination import Analysis
from forensic_l1.case.folder import Case, open_case
from forensic_l1.case.layout import DOCUMENT, HTML, PDF, RESULT, TOKENS
from forensic_l1.case.result import Result
from forensic_l1.errors import InputError, ReferenceMissing
from forensic_l1.parallel import Progress, no_progress
from forensic_l1.report.document import load_document
from forensic_l1.report.html import render_html
from forensic_l1.report.pdf import render_pdf
from forensic_l1.signing.manifest import WITHHELD
from forensic_l1.signing.report_check import read_tokens, report_differences
from forensic_l1.storage import sha256
from forensic_l1.workflows.reproduction.comparing import TOLERANCE, Difference, Stored
from forensic_l1.workflows.reproduction.explaining import Explained, explain
from forensic_l1.workflows.reproduction.printed_figures import printed_differences
from forensic_l1.workflows.reproduction.recomputing import Recomputed, needs, recompute, recompute_first_release

_MOST_FOR_A_FAULT = 12


@dataclass(frozen=True)
class Reproduction:
    differences: list[str]
    """Those that no fixed fault explains."""
    notes: list[str] = field(default_factory=list)
    explained: list[Explained] = field(default_factory=list)
    log10_lrs: tuple[float | None, float | None] = (None, None)
    """The conclusion's, stored and recomputed."""

    @property
    def ok(self) -> bool:
        return not self.differences

    def lines(self, most: int = 40) -> list[str]:
        lines = list(self.notes)
        for each in self.explained:
            lines += [f"Fault fixed since: {fault}" for fault in each.faults]
            lines += [f"  {line}" for line in _first(each.differences, _MOST_FOR_A_FAULT)]
        return [*lines, *_first(self.differences, most), self._verdict()]

    def _verdict(self) -> str:
        if not self.ok:
            return "Reproduction FAILED."
        if not self.explained:
            return f"Every figure was reproduced to within {TOLERANCE}."
        count = sum(len(each.differences) for each in self.explained)
        verdict = f"Reproduced, but the stored result has the faults above, and fixing them changes {count} values."
        then, now = ("none" if each is None else f"{each:+.2f}" for each in self.log10_lrs)
        if then == now:
            return verdict if then == "none" else f"{verdict} The conclusion's log LR is still {then}."
        return f"{verdict} The conclusion's log LR was {then}, and is now {now}."


def _first(lines: Sequence[str | Difference], most: int) -> list[str]:
    return [*map(str, lines[:most]), *[f"... and {len(lines) - most} more."] * (len(lines) > most)]


def reproduce(folder: Path, *, reference: Path | None = None, progress: Progress = no_progress) -> Reproduction:
    """Nothing in the folder is changed. `reference` names an earlier release's bundled reference."""
    case = replace(open_case(folder), cache=None)
    folder = folder if folder.is_dir() else folder.parent
    if case.audio_withheld or (folder / WITHHELD).exists():
        raise InputError(f"{folder}: the audio was not disclosed. Ask for a disclosure with the audio.")
    try:
        written, table = (folder / RESULT).read_bytes(), (folder / TOKENS).read_bytes()
        stored = Analysis(Result.model_validate_json(written), read_tokens(table))
        for evidence in case.file.evidence():
            case.check(evidence)
    except (OSError, ValueError):
        return Reproduction([f"{RESULT} or {TOKENS} is missing or damaged."])
    except InputError as error:
        return Reproduction([str(error)])
    try:
        case = _with_own_reference(case, stored.result, reference)
    except ReferenceMissing as error:
        return Reproduction([str(error)])

    provenance, content = stored.result.provenance, json.loads(written)
    # Only version 0.1 wrote results that name no extractors, whatever its copy called itself.
    first_release = "extractors" not in content["provenance"]
    again = (recompute_first_release if first_release else recompute)(case, stored.result, progress)
    then, now = provenance.versions, again.analysis.result.provenance.versions
    another = first_release or then.get("forensic-l1") != now["forensic-l1"]
    passed_over = _passed_over(case, again)
    figures = Stored(content, pd.read_csv(io.BytesIO(table)), numbers_only=another, passed_over=passed_over)
    differences, explained = (
        explain(figures, stored, again) if first_release else (figures.differences(again.analysis), [])
    )
    if differences and again.missing:
        raise needs(again.missing)

    notes = [f"{name}: {then[name]} then, {now.get(name)} now." for name in then if then[name] != now.get(name)]
    if another:
        notes.append("Another version wrote this, so numbers were compared and not wording. Use verify for that.")
    failures = [*map(str, differences), *_report_failures(folder, case, stored, now, another=another)]
    before, after = (each.result.conclusion for each in (stored, again.analysis))
    log10_lrs = (before.log10_lr if before else None, after.log10_lr if after else None)
    return Reproduction(
        failures, [*(notes or ["The software versions are the same."]), *again.notes], explained, log10_lrs
    )


def _passed_over(case: Case, again: Recomputed) -> tuple[str, ...]:
    """The keys that only tell how the question was put, if it had to be put in another way."""
    if again.missing or again.case.file.recordings != case.file.recordings:
        return ("notes", "alignment", "voice", "turns", "left_out")
    return ("notes",) if again.case.file.systems != case.file.systems else ()


def _with_own_reference(case: Case, stored: Result, path: Path | None) -> Case:
    if path is not None:
        case = case.with_reference(path)
    if case.reference().sha256 != stored.provenance.reference_sha256:
        wanted = f"{stored.provenance.reference}, SHA-256 {stored.provenance.reference_sha256}"
        raise ReferenceMissing(f"The result came from another reference ({wanted}). Name its file with --reference.")
    return case


def _report_failures(
    folder: Path, case: Case, stored: Analysis, versions: dict[str, str], *, another: bool
) -> Iterator[str]:
    """The reports must say what the stored result says."""
    if not any((folder / name).exists() for name in (DOCUMENT, HTML, PDF)):
        return
    try:
        document = load_document(folder / DOCUMENT)
        html, pdf = (folder / HTML).read_bytes(), (folder / PDF).read_bytes()
    except (InputError, OSError):
        yield f"One of {DOCUMENT}, {HTML} and {PDF} is missing or damaged."
        return
    for name in (RESULT, TOKENS):
        if sha256(folder / name) != document.outputs.get(name):
            yield f"{name} was changed after the report was written."
    if another:
        yield from printed_differences(document, html, stored.result)
        return
    same = {name for name, version in stored.result.provenance.versions.items() if versions.get(name) == version}
    redrawn = "matplotlib" in versions and "matplotlib" not in same
    yield from report_differences(document, case, stored, shapes=not redrawn)
    if html != render_html(document).encode():
        yield f"{HTML} was edited: it is not what {DOCUMENT} gives."
    if "typst" in same:
        typeset = render_pdf(document)
        # A signature is appended to the PDF, and verify checks that nothing follows it.
        if typeset != (pdf[: len(typeset)] if document.signature else pdf):
            yield f"{PDF} was edited: it is not what {DOCUMENT} gives."
