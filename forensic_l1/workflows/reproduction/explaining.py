"""Sorting the differences from a result of version 0.1 into those that a fixed fault explains, and the rest."""

from dataclasses import dataclass, replace

from forensic_l1.analysis.examination import Analysis
from forensic_l1.case.folder import Case
from forensic_l1.workflows.reproduction import fixed_faults
from forensic_l1.workflows.reproduction.comparing import Difference, Stored
from forensic_l1.workflows.reproduction.first_release import FirstPlanner, analysed_as_then, weighed_as_then
from forensic_l1.workflows.reproduction.recomputing import Recomputed

_TRACED = {"explanation", "drivers"}


@dataclass(frozen=True)
class Explained:
    faults: list[str]
    differences: list[Difference]


def explain(figures: Stored, stored: Analysis, again: Recomputed) -> tuple[list[Difference], list[Explained]]:
    """Return what no fault explains, and what each explains.

    The faults in scoring are repeated, and must then give every stored figure. Those in measuring cannot be
    repeated, so where the case met one, the stored likelihood ratios must follow from the stored scores.
    """
    case, today = again.case, again.analysis
    planner = FirstPlanner()
    unexplained = figures.differences(analysed_as_then(again.examination, case.file, planner))
    faults = fixed_faults.scoring_faults(planner)
    if unexplained and (measuring := fixed_faults.measuring_faults(_remeasured(case, stored, today))):
        faults, unexplained = [*measuring, *faults], _not_from_the_scores(figures, stored, again)
    failed = {each.place for each in unexplained}
    changed = [each for each in figures.differences(today) if each.place not in failed]
    # Another condition has other error rates, whatever the bounds.
    rematched = any("/scores/condition/" in each.place for each in changed)
    rates = [each for each in changed if "/performance/" in each.place and not rematched]
    others = [each for each in changed if "/performance/" not in each.place or rematched]
    explained = [Explained([fixed_faults.MIXED_VOICES], [])] * again.mixed_voices
    if others and faults:
        explained.append(Explained(faults, others))
    if rates:
        explained.append(Explained([fixed_faults.OWN_BOUNDS], rates))
    return unexplained + others * (not faults), explained


def _remeasured(case: Case, stored: Analysis, today: Analysis) -> list[fixed_faults.Remeasured]:
    recordings = []
    for number, results in enumerate(zip(stored.result.recordings, today.result.recordings)):
        then, now = (each.tokens[each.tokens.recording_index == number] for each in (stored, today))
        recordings.append(fixed_faults.Remeasured(case, case.file.recordings[number], *results, then, now))
    return recordings


def _not_from_the_scores(figures: Stored, stored: Analysis, again: Recomputed) -> list[Difference]:
    if stored.result.scores is None:
        return []
    result = weighed_as_then(again.examination, again.case.file, stored.result)
    weighed = result.model_dump(mode="json", include={"status", "systems", "conclusion"})
    untraced = {
        name: {key: value for key, value in system.items() if key not in _TRACED}
        for name, system in figures.result["systems"].items()
    }
    return list(replace(figures, result=figures.result | {"systems": untraced}).result_differences(weighed))
