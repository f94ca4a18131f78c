"""Writing a case's outputs to a folder, without ever overwriting signed or edited work."""

import hashlib
from pathlib import Path

from forensic_l1.analysis.examination import Analysis
from forensic_l1.analysis.token_table import csv_bytes
from forensic_l1.case.file import CaseFile, case_bytes, now, read_case_file
from forensic_l1.case.folder import Case, copy_evidence
from forensic_l1.case.layout import CASE_FILE, DOCUMENT, EVIDENCE, HTML, PDF, RESULT, TOKENS, is_signed
from forensic_l1.case.log import record_run
from forensic_l1.errors import InputError
from forensic_l1.report.clips import clip_blocks
from forensic_l1.report.document import Document
from forensic_l1.report.laboratory import load_laboratory
from forensic_l1.storage import write_together


def claim(folder: Path, case: Case) -> Case:
    """Check that the folder may be written to. A repeated run on the same audio inherits the folder's log."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file. Name a folder for the outputs.")
    if is_signed(folder):
        raise InputError(f"{folder}: a signed report is there, and is never overwritten. Choose another folder.")
    if not (folder / CASE_FILE).exists():
        return case
    earlier, file = read_case_file(folder / CASE_FILE), case.file
    work = {"recordings", "corrections", "details", "edited"}
    if file.log[: len(earlier.log)] == earlier.log and file.model_dump(include=work) == earlier.model_dump(
        include=work
    ):
        return case
    if earlier.edited:
        raise InputError(f"{folder}: an edited case is there, and is never overwritten. Choose another folder.")
    if {each.audio.sha256 for each in earlier.recordings} & {each.audio.sha256 for each in file.recordings}:
        log = tuple(dict.fromkeys((*earlier.log, *file.log)))
        return case.changed(log=log, results_seen=earlier.results_seen or file.results_seen)
    return case


def build_document(case: Case, analysis: Analysis, *, clips: bool = False) -> Document:
    from forensic_l1.report.case_report import case_document

    document = case_document(case.file, analysis, case.reference(), load_laboratory(), now())
    return (
        document.model_copy(update={"blocks": [*document.blocks, *clip_blocks(case, analysis)]}) if clips else document
    )


def write_outputs(
    case: Case, analysis: Analysis, folder: Path, *, report: bool = True, clips: bool = False
) -> CaseFile:
    """Write the case, its result and its tokens, and unless `report` is false a draft report."""
    case = claim(folder, case)
    case = Case(record_run(case.file, analysis.result), case.paths, case.cache)
    files = {
        TOKENS: csv_bytes(analysis.tokens),
        RESULT: analysis.result.model_dump_json(indent=1).encode(),
        CASE_FILE: case_bytes(case.file),
    }
    if report:
        from forensic_l1.report.html import render_html
        from forensic_l1.report.pdf import render_pdf

        hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        document = build_document(case, analysis, clips=clips).model_copy(update={"outputs": hashes})
        reports = {
            DOCUMENT: document.model_dump_json().encode(),
            HTML: render_html(document).encode(),
            PDF: render_pdf(document),
        }
        files = reports | files
    earlier = read_case_file(folder / CASE_FILE).evidence() if (folder / CASE_FILE).exists() else []
    copy_evidence(case, folder)
    write_together(folder, files)
    # A report from an earlier run would contradict the new result, and its evidence is no longer this case's.
    stale = [folder / name for name in (DOCUMENT, HTML, PDF) if name not in files and earlier]
    kept = {each.stored_name for each in case.file.evidence()}
    stale += [folder / EVIDENCE / each.stored_name for each in earlier if each.stored_name not in kept]
    for path in set(stale) - set(case.paths.values()):
        path.unlink(missing_ok=True)
    return case.file
