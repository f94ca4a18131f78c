"""What earlier formats stored must open, whole, in every later release. tests/stored/README.md lists the examples."""

import json
import re
import shutil
import tarfile
from pathlib import Path

import pytest
from folders import contents
from signing.edits import edit_json, unpacked

from forensic_l1 import InputError, analyse
from forensic_l1.case import folder as case_folder
from forensic_l1.case.folder import open_case
from forensic_l1.case.migration import FORMAT_1_BUNDLED
from forensic_l1.case.result import Result
from forensic_l1.reference import store
from forensic_l1.signing.verify import verify
from forensic_l1.storage import sha256
from forensic_l1.workflows.disclosure import disclose
from forensic_l1.workflows.reproduction import fixed_faults
from forensic_l1.workflows.reproduction.reproduce import reproduce

STORED = Path(__file__).parent / "stored"


def examples(name, folder):
    with tarfile.open(STORED / name / "examples.tar.xz") as packed:
        packed.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = examples("format-1", tmp_path_factory.mktemp("format-1"))
    shutil.copytree(STORED / "format-1" / "case", folder / "case")
    return folder


@pytest.fixture(scope="module")
def first_bundled():
    if sha256(store.bundled_path()) != FORMAT_1_BUNDLED:
        pytest.skip("the reference that format 1 bundled is no longer bundled")
    return store.bundled_path()


def stored_result(folder):
    return Result.model_validate_json((folder / "result.json").read_bytes())


def assert_the_same_lrs(result, stored):
    for name, system in stored.systems.items():
        assert result.systems[name].log10_likelihood == pytest.approx(system.log10_likelihood, abs=0.002)
    for name in ("log10_lr", "unbounded_log10_lr", "corrected_log10_lr"):
        assert getattr(result.conclusion, name) == pytest.approx(getattr(stored.conclusion, name), abs=0.002)


def faults_of(outcome):
    """Apart from the one in the error rates, which nearly every case has."""
    return [fault for each in outcome.explained for fault in each.faults if fault != fixed_faults.OWN_BOUNDS]


def test_signed_reports_and_disclosures_still_verify(old):
    assert verify(old / "case", trust=[STORED / "format-1" / "key.pem"]).ok
    for folder in (old / "corrected", old / "ranged", unpacked(old / "disclosure.zip")):
        assert verify(folder, trust=[old / "key.pem"]).ok


def test_a_case_and_its_reference_give_the_stored_result(old):
    assert [each.reason for each in open_case(old / "case").file.corrections] == ["an example"]
    assert_the_same_lrs(analyse(old / "case").result, stored_result(old / "case"))


@pytest.mark.parametrize(
    ("name", "needs"),
    [
        ("case", ()),
        ("reading", ()),
        ("own-reference", ("model",)),
        ("transcript", ("first_bundled",)),
        ("corrected", ("first_bundled", "model")),
        ("no-text", ("first_bundled", "model")),
    ],
)
def test_a_case_is_reproduced_apart_from_its_error_rates(old, request, name, needs):
    for fixture in needs:
        request.getfixturevalue(fixture)
    outcome = reproduce(old / name)
    assert (outcome.differences, faults_of(outcome)) == ([], [])
    assert outcome.log10_lrs[0] == pytest.approx(outcome.log10_lrs[1], abs=0.002)


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("excluded-vowel", "next vowel"),
        ("partial-reading", "partial or repeated reading"),
        ("short-blocks", "shorter than any"),
        ("bracketed-silences", "Silences in brackets"),
    ],
)
def test_a_fixed_fault_is_named_with_both_values_and_excuses_nothing_else(old, tmp_path, command, name, fault):
    status, said = command("reproduce", old / name)
    named = [line for line in said.splitlines() if line.startswith("Fault") and fixed_faults.OWN_BOUNDS not in line]
    assert (status, len(named), fault in named[0]) == (0, 1, True)
    assert re.search(r"[\d.]+ stored, -?[\d.]+ recomputed", said) and "Reproduced, but" in said
    copy = Path(shutil.copytree(old / name, tmp_path / name))
    edit_json(copy, "result.json", lambda result: result["conclusion"].update(log10_lr=3.0))
    (difference,) = reproduce(copy).differences
    assert difference.startswith("result.json/conclusion/log10_lr: 3 stored")


def test_an_edited_error_rate_is_not_put_down_to_the_fault_in_them(old, tmp_path):
    copy = Path(shutil.copytree(old / "reading", tmp_path / "copy"))
    edit_json(copy, "result.json", lambda result: result["systems"]["combined"]["performance"].update(cllr=0.9))
    (difference,) = reproduce(copy).differences
    assert "combined/performance/cllr" in difference


@pytest.mark.parametrize("name", ["report.json", "report.html"])
def test_an_edited_number_in_an_old_report_fails(old, tmp_path, name):
    copy = Path(shutil.copytree(old / "case", tmp_path / "copy"))
    (copy / name).write_bytes(re.sub(rb"about [\d.]+ times", b"about 900 times", (copy / name).read_bytes()))
    assert any(name in each for each in reproduce(copy).differences)


def test_an_old_disclosure_gives_its_lrs(old, first_bundled, tmp_path):
    assert_the_same_lrs(
        analyse(old / "disclosure.zip", tmp_path / "theirs", report=False).result, stored_result(old / "ranged")
    )


def test_copies_that_are_trimmed_after_signing_are_said_to_be_unsigned(old, tmp_path):
    assert "does not cover" in disclose(old / "ranged", tmp_path / "d.zip")[-1]
    folder, trust = unpacked(tmp_path / "d.zip"), [old / "key.pem"]
    assert not any(b"asleep" in each for each in contents(folder).values())
    verdict = verify(folder, trust=trust)
    assert verdict.ok and "no signature covers these trimmed copies: tokens.csv" in verdict.lines()[2]
    assert not verify(folder / "tokens.csv", trust=trust).ok
    (folder / "tokens.csv").write_bytes(b"changed")
    assert verify(folder, trust=trust).changes == ["tokens.csv was changed"]


def test_an_unsigned_copy_never_stands_in_for_the_result(old, tmp_path):
    copy = Path(shutil.copytree(old / "ranged", tmp_path / "copy"))
    originals = {"result.json": sha256(copy / "result.json")}
    (copy / "result.json").write_bytes(b"{}")
    listing = {"originals": originals, "trimmed_copies": {"result.json": sha256(copy / "result.json")}}
    (copy / "withheld.json").write_text(json.dumps(listing))
    assert "result.json was changed" in verify(copy, trust=[old / "key.pem"]).changes


@pytest.fixture
def another_bundled(old, monkeypatch):
    another = next((old / "reading" / "evidence").glob("*.l1ref"))
    for module in (store, case_folder):
        monkeypatch.setattr(module, "bundled_path", lambda: another)


def test_a_case_opens_whole_after_its_bundled_reference_was_replaced(old, another_bundled):
    case, written = open_case(old / "corrected"), json.loads((old / "corrected" / "case.json").read_bytes())
    for evidence in case.file.evidence():
        case.check(evidence)
    assert [each.model_dump() for each in case.file.log] == written["log"]
    for correction, stored in zip(case.file.corrections, written["corrections"], strict=True):
        assert correction.model_dump(exclude={"anchor"}).items() <= stored.items()
    assert stored_result(old / "corrected").conclusion.corrected_log10_lr is not None
    with pytest.raises(InputError, match="archive.l1ref from commit 58383fb"):
        analyse(old / "corrected")


def test_reproduce_takes_the_file_of_a_replaced_reference(old, first_bundled, another_bundled, command):
    status, said = command("reproduce", old / "ranged")
    assert (status, "--reference" in said) == (1, True)
    assert command("reproduce", old / "ranged", "--reference", first_bundled)[0] == 0


def test_a_case_of_format_2_and_its_trimmed_disclosure_verify_and_give_their_lrs(tmp_path):
    folder = examples("format-2", tmp_path)
    stored = stored_result(folder / "case")
    (recording,) = open_case(folder / "case").file.recordings
    assert (recording.ranges_s, recording.one_voice) == (((0, 14),), True)
    assert_the_same_lrs(analyse(folder / "case").result, stored)
    disclose(folder / "case", folder / "d.zip")
    for each in (folder / "case", unpacked(folder / "d.zip")):
        assert "Unchanged: yes" in verify(each, trust=[folder / "key.pem"]).lines()
    assert_the_same_lrs(analyse(folder / "d.zip", folder / "theirs", report=False).result, stored)
