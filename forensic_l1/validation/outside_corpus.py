"""Testing a reference on an outside corpus, by analysing each of its speakers as a case."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from forensic_l1.analysis.examination import analyse_case
from forensic_l1.analysis.models import fetch_ahead
from forensic_l1.building.corpus import read_corpus
from forensic_l1.case.folder import new_case
from forensic_l1.case.result import Result
from forensic_l1.errors import InputError
from forensic_l1.evidence.metrics import LN10, confusions
from forensic_l1.evidence.propositions import OTHER
from forensic_l1.parallel import Progress, no_progress, spread
from forensic_l1.reference.store import Reference
from forensic_l1.systems import COMBINED
from forensic_l1.validation.held_out import Figures, figures_of


class Tested(BaseModel, frozen=True):
    speaker: str
    l1: str
    condition: str = ""
    problem: str = ""
    best: str = ""
    closest: float | None = None
    log10_likelihood: dict[str, float] = {}


class Test(BaseModel, frozen=True):
    format: int = 1
    reference: str
    l1s: list[str]
    systems: dict[str, Figures]
    confusions: list[list[int]]
    speakers: list[Tested]


def _analyse(reference: Path, systems: tuple[str, ...], files: list[Path]) -> Result | str:
    if not files:
        return "No recording has this speaker's name."
    try:
        case = new_case(files).with_reference(reference)
        # The speaker table vouches that each recording is one person's.
        recordings = tuple(each.model_copy(update={"one_voice": True}) for each in case.file.recordings)
        result = analyse_case(case.changed(systems=systems, recordings=recordings), threads=1).result
    except InputError as error:
        return str(error)
    return result if result.status == "ok" else " ".join(result.reasons)


def test_corpus(
    folders: Sequence[Path],
    reference: Reference,
    *,
    systems: Sequence[str] = (),
    where: Sequence[str] = (),
    progress: Progress = no_progress,
) -> Test:
    table = read_corpus(folders, where=where)
    fetch_ahead(reference, tuple(systems), progress)
    outcomes = list(spread(partial(_analyse, reference.path, tuple(systems)), list(table.files), "Analysing", progress))
    l1s = [l1 for l1 in reference.meta.l1s if l1 != OTHER]
    speakers = [_tested(name, l1, outcome, l1s) for name, l1, outcome in zip(table.speaker, table.language, outcomes)]
    figures, counts = summarise(list(table.language), outcomes, l1s)
    speakers.sort(key=lambda each: (each.l1, each.speaker))
    return Test(reference=reference.meta.name, l1s=l1s, systems=figures, confusions=counts, speakers=speakers)


def summarise(
    truths: Sequence[str], outcomes: Sequence[Result | str], l1s: list[str]
) -> tuple[dict[str, Figures], list[list[int]]]:
    """Each system's figures and the combined confusions, over the speakers of these L1s who got a result."""
    known = [(l1s.index(l1), each) for l1, each in zip(truths, outcomes) if l1 in l1s and isinstance(each, Result)]
    figures, counts = {}, list[list[int]]()
    for name in dict.fromkeys(name for _, result in known for name in result.systems):
        labels = np.array([label for label, result in known if name in result.systems])
        entries = [result.systems[name] for _, result in known if name in result.systems]
        likelihoods = LN10 * np.array([[each.log10_likelihood[l1] for l1 in l1s] for each in entries])
        own_rows = [each.pairwise[l1s[label]] for label, each in zip(labels, entries)]
        log_lrs = LN10 * np.array([[row.get(l1, 0) for l1 in l1s] for row in own_rows])
        figures[name] = figures_of(likelihoods, labels, log_lrs)
        counts = confusions(likelihoods, labels).tolist() if name == COMBINED else counts
    return figures, counts


def _tested(speaker: str, l1: str, outcome: Result | str, listed: list[str]) -> Tested:
    if isinstance(outcome, str) or outcome.scores is None:
        return Tested(speaker=speaker, l1=l1, problem=str(outcome))
    combined = outcome.systems[COMBINED]
    likelihoods = combined.log10_likelihood
    return Tested(
        speaker=speaker,
        l1=l1,
        condition=outcome.scores.condition.key,
        best=max(likelihoods, key=likelihoods.__getitem__),
        closest=min(combined.pairwise[l1][rival] for rival in listed if rival != l1) if l1 in listed else None,
        log10_likelihood=likelihoods,
    )
