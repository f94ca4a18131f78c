"""Tasks that write for the analyst: plots, tables, TextGrids and the report."""

from pathlib import Path

from forensic_l1.analysis.token_table import csv_bytes
from forensic_l1.analysis.transcripts import exported
from forensic_l1.case.folder import Case
from forensic_l1.case.layout import CASE_FILE
from forensic_l1.errors import InputError
from forensic_l1.gui.worker.examining import examination_of
from forensic_l1.gui.worker.messages import VowelPlot
from forensic_l1.parallel import Progress
from forensic_l1.report.vowel_shapes import Style, Units
from forensic_l1.storage import is_empty, sha256
from forensic_l1.workflows.claims import claim_file
from forensic_l1.workflows.outputs import build_document, write_outputs


def _write(case: Case, path: Path, content: bytes, force: bool) -> str:
    """`force` means that the save dialog has asked. No answer there allows replacing the case or its originals."""
    if path.is_file() and sha256(path) in {each.sha256 for each in case.file.evidence()}:
        raise InputError(f"{path.name} is original evidence, which is never replaced. Choose another name.")
    own = [case.cache.parent / CASE_FILE] if case.cache else []
    with claim_file(path, None, force=force, inputs=own) as write:
        write(content)
    return f"Wrote {path}"


def export_plot(
    progress: Progress, case: Case, plot: VowelPlot, layout: str, style: Style, units: Units, path: Path, *, force: bool
) -> str:
    from forensic_l1.report import figures

    if path.suffix.lower() not in (".svg", ".pdf", ".png"):
        raise InputError(f"{path.name}: end the name in .svg, .pdf or .png.")
    if layout == "densities":
        drawing = figures.vowel_densities(plot.populations, plot.recordings, units=units)
    else:
        drawing = figures.vowel_space(
            plot.populations, plot.recordings, style=style, units=units, overlaid=layout == "overlaid"
        )
    return _write(case, path, figures.encoded(drawing, path.suffix[1:].lower()), force)


def export_tokens(progress: Progress, case: Case, path: Path, *, force: bool, with_result: bool) -> str:
    examination = examination_of(case, progress)
    tokens = examination.analysis(case.file).tokens if with_result else examination.tokens(case.file)
    return _write(case, path, csv_bytes(tokens), force)


def export_tiers(progress: Progress, case: Case, number: int, path: Path, *, force: bool) -> str:
    return _write(case, path, exported(examination_of(case, progress), case.file, number, path.suffix), force)


def preview_report(progress: Progress, case: Case) -> bytes:
    from forensic_l1.report.pdf import render_pdf

    analysis = examination_of(case, progress).analysis(case.file)
    progress("Typesetting the report", 0)
    return render_pdf(build_document(case, analysis))


def export_report(progress: Progress, case: Case, out: Path, clips: bool) -> Path:
    if not is_empty(out):
        raise InputError(f"{out}: something is already there. Choose a new name for the report's folder.")
    analysis = examination_of(case, progress).analysis(case.file)
    progress("Writing the report", 0)
    write_outputs(case, analysis, out, clips=clips)
    return out
