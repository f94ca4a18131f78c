import numpy as np
import pandas as pd
import pytest
import synth
from conftest import NO_ENCODER

from forensic_l1 import InputError
from forensic_l1.analysis.correcting import corrected
from forensic_l1.analysis.examination import Examination
from forensic_l1.analysis.scores import Scorer
from forensic_l1.case import corrections, log
from forensic_l1.case.folder import new_case
from forensic_l1.inputs.audio import read_audio
from forensic_l1.inputs.textgrids import write_textgrid
from forensic_l1.storage import resource
from forensic_l1.systems import pick_systems

DEMO = resource("demo", "synthetic.ogg")
QUESTION = {"h1": "english", "h2": "spanish", "systems": tuple(NO_ENCODER.split(","))}
CHANGES = [{}, {"f1_hz": 700.0, "f2_hz": 1200.0}, {"ceiling_hz": 3800.0}]


class Start:
    def __init__(self):
        case = new_case([DEMO]).changed(**QUESTION)
        self.file, self.examination = case.file, Examination(case)
        self.tokens = self.examination.measured.recordings[0].tokens
        self.row = int(self.tokens.index[(self.tokens.word == "green") & (self.tokens.phone == "IY")][0])
        self.run = self.examination.analysis
        self.scorer = Scorer(case.reference())

    def propose(self, values, reason="checked", row=None):
        row = self.row if row is None else row
        return corrections.propose(self.tokens, self.file.recordings[0].audio, row, values, reason)

    def scored(self, made, scorer=None):
        measured = corrected(self.examination.measured, self.file, made).measured
        return (scorer or self.scorer).score(measured, pick_systems(self.file.systems))


@pytest.fixture(scope="module")
def start():
    return Start()


@pytest.mark.parametrize("values", CHANGES)
def test_a_blind_correction_changes_the_conclusion_and_a_later_one_stands_beside_it(start, values):
    correction, before = start.propose(values), start.run(start.file).result
    blind = start.run(corrections.add_correction(start.file, correction)).result.conclusion
    later = start.run(corrections.add_correction(log.record_run(start.file, before), correction)).result.conclusion
    assert blind.unbounded_log10_lr != before.conclusion.unbounded_log10_lr
    assert later.unbounded_log10_lr == before.conclusion.unbounded_log10_lr
    assert later.corrected_log10_lr == blind.log10_lr


def test_withdrawing_a_blind_correction_after_a_result_does_not_change_the_conclusion(start):
    correction = start.propose({})
    file = corrections.add_correction(start.file, correction)
    seen = start.run(file).result
    withdrawn = corrections.withdraw_correction(log.record_run(file, seen), correction)
    assert start.run(withdrawn).result.conclusion.unbounded_log10_lr == seen.conclusion.unbounded_log10_lr
    assert start.run(withdrawn).tokens.excluded[start.row] == ""
    assert corrections.add_correction(withdrawn, correction).corrections == file.corrections


@pytest.mark.parametrize("values", CHANGES)
def test_a_correction_changes_one_block_and_remembered_scores_equal_fresh_ones(start, values):
    made = [start.propose(values)]
    before, after = start.scored([]).scores, start.scored(made).scores
    assert after == start.scored(made, Scorer(start.examination.reference)).scores
    changed = np.not_equal(before.methods["cues"], after.methods["cues"]).any(axis=1)
    assert changed.sum() == 1 < len(changed)


def test_many_exclusions_leave_no_block_hollow(start):
    lengths = [len(block.speech) for block in start.scored([start.propose({}, row=row) for row in range(80)]).blocks]
    assert max(lengths) - min(lengths) <= 1


def test_a_shared_boundary_moves_for_both_tokens(start):
    tokens, row = start.tokens, start.row
    correction = start.propose({"end_s": tokens.end_s[row] + 0.02})
    after = start.run(corrections.add_correction(start.file, correction)).tokens
    assert list((after.duration_ms - tokens.duration_ms)[row - 1 : row + 2]) == pytest.approx([0, 20, -20])


@pytest.mark.parametrize(
    ("values", "reason"), [({}, " "), ({"end_s": 99.0}, "x"), ({"f1_hz": 5000.0}, "x"), ({"ceiling_hz": 9000.0}, "x")]
)
def test_an_impossible_or_unexplained_correction_is_refused(start, values, reason):
    with pytest.raises(InputError):
        start.propose(values, reason)


def with_other_textgrid(start, tokens, folder):
    write_textgrid(folder / "other.TextGrid", tokens, duration_s=len(read_audio(DEMO).samples) / synth.RATE)
    case = new_case([DEMO], textgrid=folder / "other.TextGrid").changed(**QUESTION)
    return Examination(case).analysis(corrections.add_correction(case.file, start.propose({}, "creak")))


def test_a_correction_follows_its_token_when_rows_before_it_go(start, tmp_path):
    analysis = with_other_textgrid(start, start.tokens[start.tokens.word_index > 2], tmp_path)
    excluded = analysis.tokens[analysis.tokens.excluded == "analyst: creak"]
    assert excluded[["word", "phone", "start_s"]].values.tolist() == [["green", "IY", start.tokens.start_s[start.row]]]
    assert analysis.result.lost_corrections == []


def test_a_correction_whose_token_has_gone_is_reported_and_touches_no_other(start, tmp_path):
    relabelled = start.tokens.assign(
        label=start.tokens.label.where(pd.RangeIndex(len(start.tokens)) != start.row, "IH1")
    )
    analysis = with_other_textgrid(start, relabelled, tmp_path)
    assert not analysis.tokens.excluded.str.startswith("analyst").any()
    assert analysis.result.lost_corrections == [start.propose({}).describe()]
