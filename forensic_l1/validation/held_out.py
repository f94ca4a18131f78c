"""Validation figures, from log likelihoods of speakers whom no fitted step saw."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from pydantic import BaseModel

from forensic_l1.evidence import metrics
from forensic_l1.evidence.propositions import OTHER, Propositions
from forensic_l1.inputs.speaker_table import numbers
from forensic_l1.parallel import Progress, no_progress
from forensic_l1.reference.conditions import Condition, band_of
from forensic_l1.reference.fusion import Fusion, fusion_of, methods_of
from forensic_l1.reference.models import can_run
from forensic_l1.reference.populations import ONSET, rank_cues, single
from forensic_l1.reference.store import Reference
from forensic_l1.storage import Array
from forensic_l1.systems import COMBINED, groups_of, pick_systems

FIVE = ("arabic", "french", "german", "mandarin", "portuguese")
"""The vowel paper's L1s."""
LISTED = "listed"
_ONSET_BANDS = ((0, 6), (6, 12), (12, 18), (18, 200))


class Figures(BaseModel, frozen=True):
    speakers: int
    uar: float
    cllr: float
    useless_cllr: float
    uar_interval: tuple[float, float]
    cllr_interval: tuple[float, float]
    misleading_by_10: float
    """The share of bounded pairwise LRs that support a wrong L1 over the true one by 10 or more.

    Every L1 counts equally.
    """


class Pair(BaseModel, frozen=True):
    l1s: tuple[str, str]
    cllr: float
    minimum_cllr: float
    misleading: tuple[float, float]
    misleading_by_10: tuple[float, float]


class ConditionFigures(BaseModel, frozen=True):
    name: str
    condition: Condition
    systems: dict[str, Figures]
    pairs: list[Pair]
    """For the combined evidence, worst first."""
    against_other_cllr: float | None


class Validation(BaseModel, frozen=True):
    format: int = 1
    reference: str
    reference_sha256: str
    l1s: list[str]
    tasks: dict[str, dict[str, Figures]]
    """In the first condition: the listed L1s, the vowel paper's five, and all classes."""
    methods: dict[str, Figures]
    groups: dict[str, Figures]
    confusions: dict[str, list[list[int]]]
    pairs: dict[str, list[Pair]]
    separators: dict[str, list[str]]
    conditions: list[ConditionFigures]
    notes: list[str]


def figures_of(log_likelihoods: Array, labels: Array, log_lrs: Array) -> Figures:
    """`log_lrs` is speaker by L1: their own L1 against that one, under bounds that never saw them."""
    count = log_likelihoods.shape[1]
    wrong = metrics.misleads(log_lrs, 10).sum(axis=1) / (count - 1)
    uar_interval, cllr_interval = metrics.multiclass_intervals(log_likelihoods, labels)
    return Figures(
        speakers=len(labels),
        uar=metrics.uar(log_likelihoods, labels),
        cllr=metrics.multiclass_cllr(log_likelihoods, labels),
        useless_cllr=float(np.log2(count)),
        uar_interval=uar_interval,
        cllr_interval=cllr_interval,
        misleading_by_10=float(np.mean([wrong[labels == each].mean() for each in np.unique(labels)])),
    )


def _task(fusion: Fusion, l1s: Sequence[int], rows: Array | None = None) -> Figures:
    """Judge the very likelihoods that a case gets, on the speakers and columns of these L1s."""
    keep = np.isin(fusion.labels, l1s) & (True if rows is None else rows[fusion.rows])
    chosen = np.ix_(keep, np.array(l1s))
    return figures_of(fusion.held_out[chosen], np.searchsorted(l1s, fusion.labels[keep]), fusion.held_out_lrs[chosen])


def pairs_of(fusion: Fusion, l1s: Sequence[str]) -> list[Pair]:
    found, log_lrs = [], fusion.held_out_lrs
    for i, j in combinations(range(len(l1s)), 2):
        trials = fusion.trials(Propositions.between(i, j, len(l1s)))
        bounded = metrics.Trials.unweighted(log_lrs[fusion.labels == i, j], -log_lrs[fusion.labels == j, i])
        rates = {"misleading": bounded.misleading(), "misleading_by_10": bounded.misleading(10)}
        found.append(Pair(l1s=(l1s[i], l1s[j]), cllr=bounded.cllr(), minimum_cllr=trials.minimum_cllr(), **rates))
    return sorted(found, key=lambda pair: -pair.cllr)


def fusions_in(reference: Reference, condition: Condition, systems: Sequence[str] = ()) -> dict[str, Fusion]:
    running = [each for each in pick_systems(systems, reference.meta.systems) if can_run(each, condition.phones)]
    return {
        name: fusion_of(reference, condition, methods_of(group)) for name, group in groups_of(running).items() if group
    }


def validate_reference(
    reference: Reference, *, systems: Sequence[str] = (), progress: Progress = no_progress
) -> Validation:
    meta, l1s = reference.meta, reference.meta.l1s
    listed = [number for number, l1 in enumerate(l1s) if l1 != OTHER]
    conditions = []
    for number, condition in enumerate(meta.conditions):
        progress("Validating each condition", number / len(meta.conditions))
        if fusions := fusions_in(reference, condition, systems):
            pairs = pairs_of(fusions[COMBINED], l1s)
            against = [pair.cllr for pair in pairs if OTHER in pair.l1s]
            figures = {name: _task(fusion, listed) for name, fusion in fusions.items()}
            mean = float(np.mean(against)) if against else None
            conditions.append(
                ConditionFigures(
                    name=condition.key, condition=condition, systems=figures, pairs=pairs, against_other_cllr=mean
                )
            )

    first = conditions[0].condition
    fusions = fusions_in(reference, first, systems)
    tasks = {LISTED: listed} | ({"five": [l1s.index(l1) for l1 in FIVE]} if set(FIVE) < set(l1s) else {})
    tasks |= {"all": list(range(len(l1s)))} if OTHER in l1s else {}
    sides = {l1: single(reference, band_of(first.channel), l1) for l1 in l1s}
    combined = fusions[COMBINED]
    return Validation(
        reference=meta.name,
        reference_sha256=reference.sha256,
        l1s=l1s,
        tasks={
            task: {name: _task(fusion, members) for name, fusion in fusions.items()} for task, members in tasks.items()
        },
        methods={name: _task(fusion_of(reference, first, (name,)), listed) for name in combined.methods},
        groups={
            name: _task(combined, listed, rows)
            for name, rows in _groups(reference).items()
            if np.isin(combined.labels[rows[combined.rows]], listed).sum() >= 10
        },
        confusions={name: metrics.confusions(each.held_out, each.labels).tolist() for name, each in fusions.items()},
        pairs={name: pairs_of(fusion, l1s) for name, fusion in fusions.items()},
        separators={
            f"{a}/{b}": [title for title, _ in rank_cues(sides[a], sides[b], 5)] for a, b in combinations(l1s, 2)
        },
        conditions=conditions,
        notes=meta.notes,
    )


def _groups(reference: Reference) -> dict[str, Array]:
    details = pd.DataFrame([{"sex": "", ONSET: ""} | each.details for each in reference.meta.speakers])
    groups = {f"sex: {sex}": (details.sex == sex).to_numpy() for sex in sorted(set(details.sex) - {""})}
    onset = numbers(details[ONSET]).where([each.l1 != "english" for each in reference.meta.speakers])
    for low, high in _ONSET_BANDS:
        name = f"English from age {low} to {high - 1}" if high < 100 else f"English from age {low} or later"
        groups[name] = ((low <= onset) & (onset < high)).to_numpy()
    return groups
