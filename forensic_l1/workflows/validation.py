"""Running a validation, and writing it as JSON, HTML and PDF."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from forensic_l1.building.build import Recipe, build_reference
from forensic_l1.case.file import now
from forensic_l1.errors import InputError
from forensic_l1.parallel import Progress, no_progress
from forensic_l1.reference.store import Reference, bundled_path, load_reference
from forensic_l1.report.document import Block, Document, Paragraph
from forensic_l1.report.html import render_html
from forensic_l1.report.paper_reports import gmm_paper_report, vowel_paper_report
from forensic_l1.report.pdf import render_pdf
from forensic_l1.report.validation_report import test_blocks, validation_blocks
from forensic_l1.storage import content_key
from forensic_l1.validation import papers
from forensic_l1.validation.held_out import validate_reference
from forensic_l1.validation.outside_corpus import test_corpus
from forensic_l1.workflows.claims import Source, claim_folder
from forensic_l1.workflows.recognition import is_our_html, is_our_pdf
from forensic_l1.workflows.references import corpus_source

PRESETS = ("vowel-paper", "gmm-paper")
VALIDATION_HTML = "validation.html"
_FILES = ("validation.json", VALIDATION_HTML, "validation.pdf")


def validate(
    folders: Sequence[Path],
    out: Path,
    *,
    preset: str | None = None,
    reference: Path | None = None,
    recipe: Recipe | None = None,
    marking: str = "",
    force: bool = False,
    progress: Progress = no_progress,
) -> Document:
    """With no folders, report a reference's own held-out figures. With folders alone, cross-validate on them.
    With both, test the reference on the folders."""
    recipe = recipe or Recipe().quick()
    if preset is not None and preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    if preset is not None and not folders:
        raise InputError("A preset runs a paper's recipe on recordings. Name a corpus folder.")
    with claim_folder(out, _FILES, _source(folders, reference), force=force, recognise=_is_validation) as claim:
        title, blocks, data = _validated(folders, preset, reference, recipe, progress)
        marking = "CONTROL: the L1 labels were shuffled" if recipe.shuffle_seed is not None else marking
        blocks += [Paragraph(text=recipe.credit, style="small")] * bool(recipe.credit and folders)
        document = Document(title=title, marking=marking, date=now(), signature=None, blocks=blocks)
        numbers = json.dumps(json.loads(json.dumps(data), parse_float=lambda text: round(float(text), 4)))
        claim.write(dict(zip(_FILES, (numbers.encode(), render_html(document).encode(), render_pdf(document)))))
    return document


def _source(folders: Sequence[Path], reference: Path | None) -> Source:
    if folders:
        return corpus_source("validate", folders)
    # A reference that was built again, or came with an upgrade, is still the same input.
    bundled = reference is None or reference.resolve() == bundled_path().resolve()
    name = "bundled" if reference is None or bundled else reference.resolve().as_uri()
    return Source(command="validate", contents=frozenset({content_key(name)}))


def _is_validation(path: Path) -> bool:
    numbers, html, pdf = (path.with_name(name) for name in _FILES)
    return all(each.is_file() for each in (numbers, html, pdf)) and is_our_html(html) and is_our_pdf(pdf)


def _validated(
    folders: Sequence[Path], preset: str | None, reference: Path | None, recipe: Recipe, progress: Progress
) -> tuple[str, list[Block], dict[str, Any]]:
    """The report's title and blocks, and its numbers."""
    data: dict[str, Any]
    blocks: list[Block]
    if preset == "vowel-paper":
        title, (blocks, data) = (
            "The vowel paper's recipe",
            vowel_paper_report(*papers.vowel_paper(folders, recipe.where, progress)),
        )
    elif preset == "gmm-paper":
        title, (blocks, data) = (
            "The GMM paper's recipe",
            gmm_paper_report(papers.gmm_paper(folders, recipe.where, progress)),
        )
    elif folders and reference is not None:
        test = test_corpus(
            folders, load_reference(reference), systems=recipe.systems, where=recipe.where, progress=progress
        )
        title, blocks, data = ("Test on an outside corpus", list(test_blocks(test)), test.model_dump(mode="json"))
    else:
        opened = _built(folders, recipe, progress) if folders else load_reference(reference)
        validation = validate_reference(opened, systems=recipe.systems, progress=progress)
        title, data = "Validation report", validation.model_dump(mode="json")
        blocks = list(validation_blocks(validation, opened, recipe.systems))
    return title, blocks, data


def _built(folders: Sequence[Path], recipe: Recipe, progress: Progress) -> Reference:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / f"{folders[0].resolve().name}.l1ref"
        build_reference(folders, path, recipe, progress)
        return Reference(path)
