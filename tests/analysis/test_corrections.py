from dataclasses import replace

import numpy as np
import pytest
from conftest import NO_ENCODER

from forensic_l1 import InputError
from forensic_l1.analysis.analyse import evaluate
from forensic_l1.analysis.correcting import corrected
from forensic_l1.analysis.measuring import measure_case
from forensic_l1.analysis.scores import score_case
from forensic_l1.case import corrections, log
from forensic_l1.case.folder import Case, new_case
from forensic_l1.storage import resource
from forensic_l1.systems import pick_systems


@pytest.fixture(scope="module")
def start():
    case = new_case([resource("demo", "synthetic.ogg")]).changed(
        h1="english", h2="spanish", systems=tuple(NO_ENCODER.split(","))
    )
    measured = measure_case(case)
    tokens = measured.materials[0].tokens
    return case, measured, tokens, int(tokens.index[(tokens.word == "green") & (tokens.phone == "IY")][0])


def run(start, file):
    return evaluate(Case(file, start[0].paths), start[1])


@pytest.mark.parametrize("values", [{}, {"f1_hz": 700.0, "f2_hz": 1200.0}, {"ceiling_hz": 3800.0}])
def test_a_blind_correction_changes_the_conclusion_and_a_later_one_stands_beside_it(start, values):
    case, _, tokens, row = start
    correction, before = corrections.propose(tokens, 0, row, values, "checked"), run(start, case.file).result
    blind = run(start, corrections.add_correction(case.file, correction)).result.conclusion
    later = run(start, corrections.add_correction(log.record_run(case.file, before), correction)).result.conclusion
    assert blind.unbounded_log10_lr != before.conclusion.unbounded_log10_lr
    assert (later.unbounded_log10_lr, later.corrected_log10_lr) == (
        before.conclusion.unbounded_log10_lr,
        blind.log10_lr,
    )


def test_withdrawing_a_blind_correction_after_a_result_does_not_change_the_conclusion(start):
    case, _, tokens, row = start
    correction = corrections.propose(tokens, 0, row, {}, "creak")
    file = corrections.add_correction(case.file, correction)
    seen = run(start, file).result
    withdrawn = corrections.withdraw_correction(log.record_run(file, seen), correction)
    assert run(start, withdrawn).result.conclusion.unbounded_log10_lr == seen.conclusion.unbounded_log10_lr
    assert run(start, withdrawn).tokens.excluded[row] == ""
    assert corrections.add_correction(withdrawn, correction).corrections == file.corrections


def scored(start, changes, **fresh):
    case, measured, tokens, _ = start
    made = [corrections.propose(tokens, 0, row, values, "checked") for row, values in changes]
    measured = replace(corrected(measured, made), **fresh)
    return score_case(measured, case.reference(), pick_systems(case.file.systems))


@pytest.mark.parametrize("values", [{}, {"f1_hz": 700.0, "f2_hz": 1200.0}, {"ceiling_hz": 3800.0}])
def test_a_correction_changes_one_block_and_remembered_scores_equal_fresh_ones(start, values):
    before, after = scored(start, []).scores, scored(start, [(start[3], values)]).scores
    assert after == scored(start, [(start[3], values)], block_scores={}).scores
    changed = np.not_equal(before.methods["cues"], after.methods["cues"]).any(axis=1)
    assert changed.sum() == 1 < len(changed)


def test_many_exclusions_leave_no_block_hollow(start):
    lengths = [len(block) for block in scored(start, [(row, {}) for row in range(80)]).blocks]
    assert max(lengths) - min(lengths) <= 1


def test_a_shared_boundary_moves_for_both_tokens(start):
    case, _, tokens, row = start
    correction = corrections.propose(tokens, 0, row, {"end_s": tokens.end_s[row] + 0.02}, "late")
    after = run(start, corrections.add_correction(case.file, correction)).tokens
    assert list((after.duration_ms - tokens.duration_ms)[row - 1 : row + 2]) == pytest.approx([0, 20, -20])


@pytest.mark.parametrize(
    ("values", "reason"), [({}, " "), ({"end_s": 99.0}, "x"), ({"f1_hz": 5000.0}, "x"), ({"ceiling_hz": 9000.0}, "x")]
)
def test_an_impossible_or_unexplained_correction_is_refused(start, values, reason):
    with pytest.raises(InputError):
        corrections.propose(start[2], 0, start[3], values, reason)
