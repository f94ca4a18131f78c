"""Analysing or measuring a folder of recordings. One bad file never stops the rest."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from forensic_l1.analysis.examination import analyse_case
from forensic_l1.analysis.models import fetch_ahead, wanted_extractors
from forensic_l1.analysis.token_table import csv_bytes
from forensic_l1.building.corpus import find_recordings
from forensic_l1.case.file import CaseFile, read_case_file
from forensic_l1.case.folder import Case, new_case
from forensic_l1.case.layout import CASE_FILE, PDF, RESULT, is_signed
from forensic_l1.case.result import Result
from forensic_l1.errors import ChoiceNeeded, InputError, message_of
from forensic_l1.evidence.propositions import parse_propositions
from forensic_l1.parallel import Progress, no_progress, spread
from forensic_l1.reference.store import Reference, load_reference
from forensic_l1.report.cautions import cautions_for
from forensic_l1.report.conclusion import qualifications_of
from forensic_l1.report.laboratory import load_laboratory
from forensic_l1.storage import settle
from forensic_l1.systems import COMBINED
from forensic_l1.workflows.claims import Source, as_written, claim_folder, source_of
from forensic_l1.workflows.outputs import claim_case
from forensic_l1.workflows.recognition import our_table
from forensic_l1.workflows.rerun import audio_of, same_material

SUMMARY = "summary.csv"
ERROR = "error"
_FIRST_COLUMNS = ("file", "status", "message", "best_l1", "log10_lr", "verbal", "condition", "folder")
_LINES = ("cautions", "notes")


@dataclass(frozen=True)
class Question:
    """What is asked of a case. Empty fields leave the case as it is."""

    h1: str = ""
    h2: str = ""
    systems: tuple[str, ...] = ()
    reference: Path | None = None

    def put_to(self, case: Case) -> Case:
        if self.reference is not None:
            case = case.with_reference(self.reference)
        changes = {"h1": self.h1, "h2": self.h2} if self.h1 or self.h2 else {}
        return case.changed(
            **changes, systems=self.systems or case.file.systems, scale=case.file.scale or load_laboratory().scale
        )


@dataclass(frozen=True)
class _Task:
    question: Question
    choices: dict[str, Any]
    report: bool
    force: bool
    threads: int


def run_batch(
    folder: Path,
    out: Path,
    question: Question,
    *,
    report: bool = True,
    force: bool = False,
    progress: Progress = no_progress,
    **choices: Any,
) -> pd.DataFrame:
    """Write each recording's outputs and `summary.csv`. Work that an earlier run finished is kept.

    `choices` are those of `admit_recording`.
    """
    reference = load_reference(question.reference)
    if question.h1 or question.h2:
        parse_propositions(question.h1, question.h2, reference.meta.l1s)
    files = find_recordings(folder)
    jobs = list(zip(files, (out / name for name in _folder_names(files, folder))))
    task = _Task(question, choices, report, force, threads=int(len(jobs) > 1))
    source = source_of("batch", files, [folder])
    with claim_folder(out, [SUMMARY], source, force=force, recognise=partial(_is_summary_of, source)) as claim:
        fetch_ahead(reference, question.systems, progress)
        outcomes = spread(partial(_one, task), jobs, "Analysing", progress)
        rows = [
            row | {"file": file.relative_to(folder).as_posix(), "folder": place.name}
            for (file, place), row in zip(jobs, outcomes)
        ]
        table = pd.DataFrame(rows, columns=[*_FIRST_COLUMNS, *_LINES])
        claim.write({SUMMARY: csv_bytes(table)})
    return table


def _is_summary_of(source: Source, path: Path) -> bool:
    """Whether it is a summary whose cases include one of these recordings."""
    for row in our_table(path, _FIRST_COLUMNS) or []:
        with suppress(InputError, OSError):
            if audio_of(read_case_file(path.parent / row["folder"] / CASE_FILE)) <= source.contents:
                return True
    return False


def _folder_names(files: Sequence[Path], root: Path) -> list[str]:
    """The stem, or where stems clash the whole relative name."""
    stems = Counter(each.stem.casefold() for each in files)
    names = [
        each.stem if stems[each.stem.casefold()] == 1 else "_".join(each.relative_to(root).parts).replace(".", "_")
        for each in files
    ]
    clashes = Counter(name.casefold() for name in [*names, SUMMARY])
    return [name if clashes[name.casefold()] == 1 else f"{name}_{number}" for number, name in enumerate(names, 1)]


def _one(task: _Task, job: tuple[Path, Path]) -> dict[str, object]:
    file, folder = job
    try:
        case = task.question.put_to(new_case([file], **task.choices))
        return _row(*(_finished(case, folder, task.report) or _analysed(case, folder, task)), case.reference())
    except (InputError, OSError) as error:
        advice = " To choose, analyse this recording by itself." if isinstance(error, ChoiceNeeded) else ""
        return {"status": ERROR, "message": message_of(error) + advice} | dict.fromkeys(_LINES, "")


def _analysed(case: Case, folder: Path, task: _Task) -> tuple[CaseFile, Result]:
    with claim_case(folder, case, report=task.report, force=task.force) as claimed:
        analysis = analyse_case(claimed.case, threads=task.threads)
        return claimed.write(analysis), analysis.result


def _row(file: CaseFile, result: Result, reference: Reference) -> dict[str, object]:
    row: dict[str, object] = {
        "status": result.status,
        "message": " ".join(result.reasons),
        "cautions": "\n".join(cautions_for(file, result, reference)),
        "notes": "\n".join([*qualifications_of(result), *result.notes]),
    }
    if result.scores:
        likelihoods = result.systems[COMBINED].log10_likelihood
        row |= {"best_l1": max(likelihoods, key=likelihoods.__getitem__), "condition": result.scores.condition.key}
    if result.conclusion:
        row |= {"log10_lr": result.conclusion.log10_lr, "verbal": result.conclusion.verbal}
    return row


def _finished(case: Case, folder: Path, report: bool) -> tuple[CaseFile, Result] | None:
    """An earlier run of this very question on these very files."""
    settle(folder)
    try:
        earlier = read_case_file(folder / CASE_FILE)
        result = Result.model_validate_json((folder / RESULT).read_bytes())
    except (InputError, OSError, ValueError):
        return None
    asked = {"h1", "h2", "systems", "scale"}
    if earlier.model_dump(include=asked) != case.file.model_dump(include=asked) or as_written(folder / RESULT) is False:
        return None
    same_reference = result.provenance.reference_sha256 == case.file.reference.sha256
    if is_signed(folder):
        # A signed report stands, even where this version would give another.
        bundled = earlier.reference.bundled and case.file.reference.bundled
        return (earlier, result) if same_material(earlier, case.file) and (same_reference or bundled) else None
    current = same_reference and earlier.recordings == case.file.recordings and not earlier.edited
    complete = result.status != "ok" or _runnable_extractors(case) <= result.provenance.extractors.keys()
    return (earlier, result) if current and complete and (not report or (folder / PDF).exists()) else None


def _runnable_extractors(case: Case) -> set[str]:
    wanted = wanted_extractors(case.reference(), case.file.systems)
    return {each.name for each in wanted if each.model is None or each.model.find()}
