"""What must be true of a folder of outputs before anyone signs it."""

from dataclasses import dataclass
from pathlib import Path

from forensic_l1.analysis.examination import Analysis
from forensic_l1.case.folder import Case, open_case
from forensic_l1.case.layout import CASE_FILE, DOCUMENT, HTML, RESULT, TOKENS
from forensic_l1.case.result import Result
from forensic_l1.errors import InputError
from forensic_l1.report.document import Document, load_document
from forensic_l1.report.html import render_html
from forensic_l1.signing.manifest import WITHHELD, Hashes, evidence_hashes, hashes_of, names_in_evidence
from forensic_l1.signing.report_check import read_tokens, report_differences

_WRITE_AGAIN = "Write the report again, then sign it."


@dataclass(frozen=True)
class Draft:
    case: Case
    result: Result
    document: Document
    outputs: dict[str, bytes]
    """The case, the result and the tokens, as they were checked."""
    evidence: Hashes


def checked_draft(folder: Path) -> Draft:
    if (folder / WITHHELD).exists():
        raise InputError(f"{folder}: this is a trimmed disclosure. Sign the folder that it was made from.")
    document = load_document(folder / DOCUMENT)
    written = document.outputs | hashes_of({HTML: render_html(document).encode()})
    outputs = {name: _unedited(folder, name, written) for name in (CASE_FILE, RESULT, TOKENS)}
    _unedited(folder, HTML, written)
    case = open_case(folder)
    evidence = _checked_evidence(case, folder)
    try:
        analysis = Analysis(Result.model_validate_json(outputs[RESULT]), read_tokens(outputs[TOKENS]))
    except ValueError as error:
        raise InputError(f"{folder}: {RESULT} or {TOKENS} is damaged. {_WRITE_AGAIN}") from error
    if difference := next(report_differences(document, case, analysis), None):
        raise InputError(
            f"{folder}: the report was edited, or another version wrote it. {difference} {_WRITE_AGAIN} Your own "
            "words belong in the case's notes or opinion."
        )
    return Draft(case, analysis.result, document, outputs, evidence)


def _unedited(folder: Path, name: str, written: Hashes) -> bytes:
    path = folder / name
    content = path.read_bytes() if path.is_file() else b""
    if not hashes_of({name: content}).items() <= written.items():
        raise InputError(
            f"{path}: the file is missing, was changed after the report was written, or is another version's. "
            f"{_WRITE_AGAIN}"
        )
    return content


def _checked_evidence(case: Case, folder: Path) -> Hashes:
    audio = [each.audio for each in case.file.recordings]
    for evidence in case.file.evidence():
        if case.path(evidence).exists() or not (case.audio_withheld and evidence in audio):
            case.check(evidence)
    named, present = evidence_hashes(case.file), names_in_evidence(folder)
    if added := sorted(present - named.keys()):
        raise InputError(
            f"{folder / added[0]}: this file was not analysed, so it cannot be signed as evidence. Move it out of "
            "the folder."
        )
    return {name: each for name, each in named.items() if name in present}
