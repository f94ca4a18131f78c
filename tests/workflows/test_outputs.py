import errno
import json
import os
import shutil
from pathlib import Path

import pytest
import synth
from folders import contents

from forensic_l1 import InputError, analyse, api, storage
from forensic_l1.case import folder as case_folder
from forensic_l1.case.file import Anchor, Correction, case_bytes, read_case_file
from forensic_l1.case.folder import open_case
from forensic_l1.case.layout import case_lock
from forensic_l1.reference import store
from forensic_l1.workflows.outputs import claim_case
from forensic_l1.workflows.recognition import belongs_to_its_case

ASKED = {"h1": "english", "h2": "spanish", "systems": "cues"}
STORED = Path(__file__).parents[1] / "stored" / "format-1" / "case"


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("first") / "out"
    details = {"opinion": "My opinion", "analyst": "Test name"}
    analyse(storage.resource("demo", "synthetic.ogg"), out, details=details, **ASKED)
    return out


@pytest.fixture
def out(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "out")


@pytest.fixture
def other(tmp_path):
    synth.write(tmp_path / "other.wav", synth.silence(5))
    return tmp_path / "other.wav"


@pytest.fixture
def refused(monkeypatch):
    """Check that a run is refused before any analysis, and changes nothing."""

    def check(source, out, match, **options):
        before = contents(out)
        with monkeypatch.context() as patch, pytest.raises(InputError, match=match):
            patch.setattr(api, "analyse_case", lambda *_, **__: pytest.fail("the long work was started"))
            analyse(source, out, **ASKED | options)
        assert contents(out) == before

    return check


def stored_case(out):
    return read_case_file(out / "case.json")


def edit_as_the_window_does(out, **changes):
    (out / "case.json").write_bytes(case_bytes(stored_case(out).model_copy(update={"edited": True} | changes)))


@pytest.mark.parametrize("name", ["report.pdf", "report.html", "report.json", "tokens.csv", "result.json", "case.json"])
def test_a_users_own_file_is_replaced_only_by_force(other, tmp_path, refused, name):
    (out := tmp_path / "out").mkdir()
    (out / name).write_text("mine")
    refused(other, out, f"{name}.*--force")
    analyse(other, out, force=True, **ASKED)
    assert (out / name).read_bytes() != b"mine"


def test_a_users_report_stays_when_no_report_is_written(other, tmp_path):
    (tmp_path / "report.pdf").write_text("mine")
    for _ in range(2):
        analyse(other, tmp_path, report=False, **ASKED)
    assert (tmp_path / "report.pdf").read_text() == "mine"


@pytest.mark.parametrize("receipt", [True, False])
@pytest.mark.parametrize("name", ["report.pdf", "report.html", "tokens.csv", "result.json", "evidence/*.TextGrid"])
def test_an_output_that_was_edited_is_not_replaced(out, recording, refused, name, receipt):
    if not receipt:
        (out / ".forensic-l1.receipt").unlink()
    with next(out.glob(name)).open("a") as file:
        file.write("My note")
    refused(recording, out, "--force")


def test_a_file_that_arrives_during_the_analysis_is_not_replaced(other, tmp_path):
    def arrive(stage, share):
        (tmp_path / "out" / "tokens.csv").write_text("mine")

    with pytest.raises(InputError, match="tokens.csv"):
        analyse(other, tmp_path / "out", report=False, progress=arrive, **ASKED)
    assert contents(tmp_path / "out") == {"tokens.csv": b"mine"}


def test_another_recording_replaces_a_case_only_by_force_and_inherits_nothing(out, other, refused):
    refused(other, out, r"another recording is there \(synthetic.ogg\)")
    analyse(other, out, force=True, report=False, **ASKED)
    assert (stored_case(out).details.opinion, len(stored_case(out).log)) == ("", 1)
    assert [each.suffix for each in (out / "evidence").iterdir()] == [".wav"] and not (out / "report.pdf").exists()


def test_a_signed_report_is_not_replaced_even_by_force(recording, tmp_path, refused, command):
    signed = shutil.copytree(STORED, tmp_path / "signed")
    refused(recording, signed, "signed report", force=True)
    before = contents(signed)
    for arguments in (
        ("demo", "--out", signed),
        ("demo", "--out", signed / "evidence"),
        ("align", recording, "--out", signed / "for-disclosure" / "tokens.csv"),
        ("batch", tmp_path, "--out", signed),
        ("validate", "--out", signed),
        ("measure", recording, "--out", signed / "tokens.csv"),
        ("align", recording, "--out", signed / "report.pdf"),
        ("align", recording, "--out", next(signed.glob("evidence/*.TextGrid"))),
    ):
        assert command(*arguments, "--force")[0] == 2
    assert contents(signed) == before


def test_a_folder_that_is_in_use_is_refused(out, recording, refused):
    with case_lock(out):
        refused(recording, out, "another command or window", force=True)


def test_a_refused_run_leaves_no_folder(recording, tmp_path):
    with pytest.raises(InputError):
        analyse(recording, tmp_path / "new" / "out", h1="klingon", h2="english")
    assert not (tmp_path / "new").exists()


def test_a_second_question_keeps_the_opinion_corrections_and_log(out, recording):
    token = next(row.split(",") for row in (out / "tokens.csv").read_text().splitlines() if ",this,IH," in row)
    anchor = Anchor(audio_sha256=storage.sha256(recording), at_s=float(token[3]) + 0.01, sound="IH", word="this")
    correction = Correction(anchor=anchor, token="IH in 'this'", reason="My reason")
    edit_as_the_window_does(out, corrections=(correction,))
    log = stored_case(out).log
    tokens = analyse(recording, out, **ASKED | {"h2": "mandarin"}, details={"analyst": "New name"}).tokens
    file = stored_case(out)
    assert (file.details.opinion, file.details.analyst, file.h2) == ("My opinion", "New name", "mandarin")
    assert file.corrections == (correction,) and "My reason" in " ".join(tokens.excluded)
    assert file.log[:1] == log and "Test name" in file.log[1].text and file.log[-1].after_results
    assert all(text in (out / "report.html").read_text("utf-8") for text in ("My opinion", "1 earlier result"))


def test_other_material_is_logged_and_its_old_copy_goes(out, recording):
    recording.with_suffix(".TextGrid").write_bytes(recording.with_suffix(".TextGrid").read_bytes() + b"\n")
    analyse(recording, out, ranges_s=[(0, 9)], report=False, **ASKED)
    file = stored_case(out)
    assert any("9.00" in each.text and each.after_results for each in file.log)
    assert {each.name for each in (out / "evidence").iterdir()} == {each.stored_name for each in file.evidence()}
    assert not list(out.glob("report.*"))


def test_work_that_a_command_cannot_restate_is_not_dropped(out, recording, refused):
    typed = stored_case(out).recordings[0].model_copy(update={"ranges_s": ((0, 9),)})
    edit_as_the_window_does(out, recordings=(typed,))
    refused(recording, out, "edited case")
    analyse(out, out, h1="english", h2="mandarin", report=False)
    assert stored_case(out).recordings == (typed,)


def test_a_case_that_was_edited_by_hand_is_not_overwritten(out, recording, refused):
    (out / "case.json").write_text(json.dumps(json.loads((out / "case.json").read_text()) | {"h2": "dutch"}))
    refused(recording, out, "edited case")


def test_one_case_does_not_replace_anothers_opinion(out, tmp_path, refused):
    second = shutil.copytree(out, tmp_path / "second")
    edit_as_the_window_does(out, details=stored_case(out).details.model_copy(update={"opinion": "A later opinion"}))
    refused(second, out, "edited case")


def test_the_demo_follows_a_demo_of_another_recording(recording, tmp_path):
    analyse(recording, tmp_path / "out", report=False, details={"marking": api.DEMO_MARKING}, **ASKED)
    (tmp_path / "out" / ".forensic-l1.receipt").unlink()
    with claim_case(tmp_path / "out", api.demo_case()) as claimed:
        assert claimed.case.file.recordings[0].audio.name == "interview.ogg"


def test_a_disclosure_can_be_asked_a_second_question_in_its_folder(out, tmp_path, command):
    assert command("disclose", out, "--out", tmp_path / "d.zip")[0] == 0
    with pytest.raises(InputError, match="klingon"):
        analyse(tmp_path / "d.zip", tmp_path / "theirs", h1="english", h2="klingon")
    assert not (tmp_path / "theirs").exists()
    for h2 in ("korean", "dutch"):
        analyse(tmp_path / "d.zip", tmp_path / "theirs", h1="english", h2=h2, report=False)
    assert ["korean" in each.text for each in stored_case(tmp_path / "theirs").log[-2:]] == [True, False]


def test_outputs_with_no_receipt_are_known_by_their_content(out, recording):
    (out / ".forensic-l1.receipt").unlink()
    analyse(recording, out, report=False, **ASKED)
    (out / ".forensic-l1.receipt").unlink()
    analyse(recording, out, report=False, **ASKED)
    assert sorted(each.name for each in out.glob("[!.]*")) == ["case.json", "evidence", "result.json", "tokens.csv"]


@pytest.mark.parametrize("name", ["report.json", "report.html", "tokens.csv", "result.json"])
def test_outputs_of_format_1_are_known_by_their_content(name):
    assert belongs_to_its_case(STORED / name)


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_full_disk_or_an_interrupt_leaves_earlier_outputs_whole(out, other, monkeypatch, failure, step):
    before, calls, real = contents(out), [], getattr(os, step)

    def failing(*arguments):
        calls.append(1)
        if len(calls) == 8:
            raise failure
        return real(*arguments)

    monkeypatch.setattr(os, step, failing)
    with pytest.raises((type(failure), InputError)):
        analyse(other, out, force=True, report=False, **ASKED)
    assert contents(out) == before


def test_a_case_names_the_bundled_reference_that_it_needs(out, small_reference, tmp_path, command, monkeypatch):
    original, wanted = store.bundled_path(), open_case(out).file.reference.sha256
    for module in (store, case_folder):
        monkeypatch.setattr(module, "bundled_path", lambda: small_reference)
    before, again = contents(out), tmp_path / "again"
    for folder in (out, again):
        status, said = command("analyse", out, "--out", folder)
        assert (status, wanted in said, original.name in said) == (2, True, True)
    assert contents(out) == before and not again.exists()

    assert command("analyse", out, "--out", again, "--reference", original, "--no-report")[0] == 0
    first, second = (json.loads((each / "result.json").read_text())["conclusion"] for each in (out, again))
    assert first == second and stored_case(again).log == stored_case(out).log

    h1, h2 = store.load_reference().meta.l1s[:2]
    command("analyse", out, "--out", out, "--reference", "bundled", "--h1", h1, "--h2", h2, "--no-report")
    file = stored_case(out)
    assert file.reference.sha256 != wanted and file.details.opinion == "My opinion"
    assert [each.after_results for each in file.log if each.text.startswith("Changed the reference")] == [True]
