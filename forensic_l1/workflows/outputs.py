"""Writing a case's outputs to a folder, all together, and never over anyone's work."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from forensic_l1.analysis.examination import Analysis
from forensic_l1.analysis.token_table import csv_bytes
from forensic_l1.case.file import CaseFile, case_bytes, now
from forensic_l1.case.folder import Case, missing_evidence
from forensic_l1.case.layout import CASE_FILE, DOCUMENT, EVIDENCE, HTML, PDF, RESULT, TOKENS, case_lock
from forensic_l1.case.log import record_run
from forensic_l1.errors import InputError
from forensic_l1.report.document import Document
from forensic_l1.report.laboratory import load_laboratory
from forensic_l1.storage import Content
from forensic_l1.workflows.claims import Claim, Source, refuse_signed
from forensic_l1.workflows.recognition import belongs_to_its_case
from forensic_l1.workflows.rerun import audio_of, continued, earlier_case

_REPORT = (DOCUMENT, HTML, PDF)


@dataclass(frozen=True)
class CaseClaim:
    """A folder that is held for a case's outputs."""

    case: Case
    """With what it inherits from an earlier run. This is the case to analyse."""
    earlier: CaseFile | None
    claim: Claim
    report: bool

    def write(self, analysis: Analysis, *, clips: bool = False) -> CaseFile:
        folder = self.claim.folder
        case = replace(self.case, file=record_run(self.case.file, analysis.result))
        # The case file comes first: beside it, evidence that a kill leaves is not taken for a new recording.
        files = {
            CASE_FILE: case_bytes(case.file),
            TOKENS: csv_bytes(analysis.tokens),
            RESULT: analysis.result.model_dump_json(indent=1).encode(),
        }
        # A report from an earlier run would contradict the new result.
        removed: dict[str, Content] = {name: None for name in self.claim.names if not self.report and name in _REPORT}
        if self.report:
            files |= _report_files(case, analysis, files, clips=clips)
        if earlier_case(folder, force=self.claim.force) != self.earlier:
            raise InputError(f"{folder / CASE_FILE}: the file was changed during the analysis. Run it again.")
        self.claim.write(removed | files | missing_evidence(case, folder) | self._stale_evidence())
        return case.file

    def _stale_evidence(self) -> dict[str, Content]:
        """Copies that are no longer this case's. One that the user named as an input stays."""
        in_use = {path.resolve() for path in self.case.paths.values()}
        kept = {each.stored_name for each in self.case.file.evidence()}
        stale = {each.stored_name for each in self.earlier.evidence()} - kept if self.earlier else set()
        names = (f"{EVIDENCE}/{each}" for each in sorted(stale))
        return {name: None for name in names if (self.claim.folder / name).resolve() not in in_use}


@contextmanager
def claim_case(folder: Path, case: Case, *, report: bool = True, force: bool = False) -> Iterator[CaseClaim]:
    """Lock a folder, and refuse now, before the long work, if writing the case there would lose anything."""
    with case_lock(folder):
        refuse_signed(folder)
        earlier = earlier_case(folder, force=force)
        if earlier is not None:
            case = continued(case, earlier, folder, force=force)
        had_report = earlier is not None and (folder / DOCUMENT).exists()
        names = (TOKENS, RESULT, *(_REPORT if report or had_report else ()))
        # `continued` has judged whether the input is the same, and a case may lose one of its recordings.
        source = Source(command="analyse", contents=audio_of(case.file), place=CASE_FILE)
        claim = Claim(folder, names, source, force, belongs_to_its_case, keep_copies=False)
        claim.check()
        yield CaseClaim(case, earlier, claim, report)


def write_outputs(
    case: Case, analysis: Analysis, folder: Path, *, report: bool = True, clips: bool = False
) -> CaseFile:
    """Write a finished analysis to a folder that holds no other work on its recording. See `claim_case`."""
    with claim_case(folder, case, report=report) as claimed:
        if claimed.case.file.corrections != case.file.corrections:
            raise InputError(f"{folder}: the case there has corrections that this one lacks. Choose another folder.")
        return claimed.write(analysis, clips=clips)


def build_document(case: Case, analysis: Analysis, *, clips: bool = False) -> Document:
    from forensic_l1.report.case_report import case_document
    from forensic_l1.report.clips import clip_blocks

    document = case_document(case.file, analysis, case.reference(), load_laboratory(), now())
    if not clips:
        return document
    return document.model_copy(update={"blocks": [*document.blocks, *clip_blocks(case, analysis)]})


def _report_files(case: Case, analysis: Analysis, listed: dict[str, bytes], *, clips: bool) -> dict[str, bytes]:
    from forensic_l1.report.html import render_html
    from forensic_l1.report.pdf import render_pdf

    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in listed.items()}
    document = build_document(case, analysis, clips=clips).model_copy(update={"outputs": hashes})
    return {
        DOCUMENT: document.model_dump_json().encode(),
        HTML: render_html(document).encode(),
        PDF: render_pdf(document),
    }
