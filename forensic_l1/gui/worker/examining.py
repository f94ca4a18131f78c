"""The open case's examination, kept so that a correction repeats only the quick stages."""

from forensic_l1.analysis.examination import Examination
from forensic_l1.case.folder import Case
from forensic_l1.parallel import Progress

_last: list[Examination] = []


def examination_in_hand(case: Case) -> Examination | None:
    return _last[0] if _last and _last[0].serves(case) else None


def examination_of(case: Case, progress: Progress) -> Examination:
    if examination_in_hand(case) is None:
        # Two long recordings' features would not fit in memory together.
        _last.clear()
        _last.append(Examination(case, progress=progress))
    return _last[0]
