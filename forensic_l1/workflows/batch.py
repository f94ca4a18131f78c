"""Analysing or measuring a folder of recordings. One bad file never stops the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from forensic_l1.analysis.examination import analyse_case
from forensic_l1.analysis.measuring import gather_toolkit, wanted_extractors
from forensic_l1.analysis.token_table import csv_bytes
from forensic_l1.building.corpus import find_recordings
from forensic_l1.case.file import read_case_file
from forensic_l1.case.folder import Case, new_case
from forensic_l1.case.layout import CASE_FILE, PDF, RESULT, is_signed
from forensic_l1.case.result import Result
from forensic_l1.errors import InputError, message_of
from forensic_l1.evidence.propositions import parse_propositions
from forensic_l1.parallel import Progress, no_progress, spread
from forensic_l1.reference.store import load_reference
from forensic_l1.report.laboratory import load_laboratory
from forensic_l1.storage import write_atomically
from forensic_l1.systems import COMBINED
from forensic_l1.workflows.outputs import claim, write_outputs

SUMMARY = "summary.csv"
ERROR = "error"
_COLUMNS = ["file", "status", "message", "best_l1", "log10_lr", "verbal", "condition", "folder"]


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


def run_batch(
    folder: Path, out: Path, question: Question, *, report: bool = True, progress: Progress = no_progress
) -> pd.DataFrame:
    """Write each recording's outputs and `summary.csv`. Work that an earlier run finished is kept."""
    reference = load_reference(question.reference)
    if question.h1 or question.h2:
        parse_propositions(question.h1, question.h2, reference.meta.l1s)
    files = find_recordings(folder)
    gather_toolkit(wanted_extractors(reference, question.systems), progress=progress)
    out.mkdir(parents=True, exist_ok=True)
    jobs = list(zip(files, (out / name for name in _folder_names(files, folder))))
    rows = spread(partial(_one, question, report, int(len(jobs) > 1)), jobs, "Analysing", progress)
    table = pd.DataFrame(
        [
            row | {"file": file.relative_to(folder).as_posix(), "folder": place.name}
            for (file, place), row in zip(jobs, rows)
        ],
        columns=_COLUMNS,
    )
    write_atomically(out / SUMMARY, csv_bytes(table))
    return table


def _folder_names(files: Sequence[Path], root: Path) -> list[str]:
    """The stem, or where stems clash the whole relative name."""
    stems = Counter(each.stem.casefold() for each in files)
    names = [
        each.stem if stems[each.stem.casefold()] == 1 else "_".join(each.relative_to(root).parts).replace(".", "_")
        for each in files
    ]
    clashes = Counter(name.casefold() for name in [*names, SUMMARY])
    return [name if clashes[name.casefold()] == 1 else f"{name}_{number}" for number, name in enumerate(names, 1)]


def _one(question: Question, report: bool, threads: int, job: tuple[Path, Path]) -> dict[str, object]:
    file, folder = job
    try:
        case = question.put_to(new_case([file]))
        result = _finished(case, folder, report)
        if result is None:
            case = claim(folder, case)
            analysis = analyse_case(case, threads=threads)
            write_outputs(case, analysis, folder, report=report)
            result = analysis.result
    except (InputError, OSError) as error:
        return {"status": ERROR, "message": message_of(error)}
    row: dict[str, object] = {"status": result.status, "message": " ".join(result.reasons)}
    if result.scores:
        likelihoods = result.systems[COMBINED].log10_likelihood
        row |= {"best_l1": max(likelihoods, key=likelihoods.__getitem__), "condition": result.scores.condition.key}
    return row | (
        {"log10_lr": result.conclusion.log10_lr, "verbal": result.conclusion.verbal} if result.conclusion else {}
    )


def _finished(case: Case, folder: Path, report: bool) -> Result | None:
    """The result of an earlier run of this very question on these very files."""
    try:
        earlier, result = (
            read_case_file(folder / CASE_FILE),
            Result.model_validate_json((folder / RESULT).read_bytes()),
        )
    except (InputError, OSError, ValueError):
        return None
    asked = {"recordings", "h1", "h2", "systems", "reference", "scale"}
    same = earlier.model_dump(include=asked) == case.file.model_dump(include=asked)
    current = result.provenance.reference_sha256 == case.reference().sha256 and (not report or (folder / PDF).exists())
    complete = result.status != "ok" or _runnable_extractors(case) <= result.provenance.extractors.keys()
    return result if same and (is_signed(folder) or (current and complete)) else None


def _runnable_extractors(case: Case) -> set[str]:
    wanted = wanted_extractors(case.reference(), case.file.systems)
    return {each.name for each in wanted if each.model is None or each.model.find()}
