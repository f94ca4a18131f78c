"""What format 1 stored must open, whole, in every later release. These files are never regenerated."""

from pathlib import Path

import pytest

from forensic_l1 import analyse
from forensic_l1.case.folder import open_case
from forensic_l1.case.result import Result
from forensic_l1.signing.verify import verify

STORED = Path(__file__).parent / "stored" / "format-1"
"""A signed case on synthetic speech, with a correction and its own synthetic reference."""


def test_a_signed_report_still_verifies():
    assert verify(STORED / "case", trust=[STORED / "key.pem"]).ok


def test_a_case_and_its_reference_give_the_stored_result():
    stored = Result.model_validate_json((STORED / "case" / "result.json").read_bytes())
    assert [each.reason for each in open_case(STORED / "case").file.corrections] == ["an example"]
    for name, system in analyse(STORED / "case").result.systems.items():
        assert system.log10_likelihood == pytest.approx(stored.systems[name].log10_likelihood, abs=0.01)
