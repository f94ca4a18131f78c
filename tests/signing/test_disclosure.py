import json
import shutil
import zipfile

import pandas as pd
import pytest
from folders import contents
from signing.edits import unpacked

from forensic_l1 import InputError, analyse
from forensic_l1.case import folder as case_folder
from forensic_l1.case.folder import open_case
from forensic_l1.reference import store
from forensic_l1.signing.sign import sign_folder
from forensic_l1.signing.verify import verify
from forensic_l1.workflows.disclosure import disclose, open_disclosure


@pytest.mark.parametrize("audio", [False, True])
def test_a_disclosure_opens_as_a_new_case_for_other_propositions(unsigned, recording, tmp_path, command, audio):
    assert command("disclose", unsigned, "--out", tmp_path / "d.zip", *["--audio"] * audio)[0] == 0
    names = zipfile.ZipFile(tmp_path / "d.zip").namelist()
    assert (any(name.endswith(".ogg") for name in names), "validation_scores.csv" in names) == (audio, True)
    theirs = analyse(tmp_path / "d.zip", tmp_path / "theirs", h1="english", h2="mandarin", report=False).result
    ours = analyse(recording, h1="english", h2="mandarin", systems="cues").result
    assert theirs.conclusion.unbounded_log10_lr == pytest.approx(ours.conclusion.unbounded_log10_lr)


def test_with_nothing_to_trim_every_file_is_the_signed_original(unsigned, key, tmp_path):
    sign_folder(unsigned, key=key, passphrase="")
    assert disclose(unsigned, tmp_path / "d.zip") == []
    theirs, ours = contents(unpacked(tmp_path / "d.zip")), contents(unsigned)
    assert theirs.pop("validation_scores.csv") == ours["for-disclosure/validation_scores.csv"]
    assert theirs.items() <= ours.items() and any(name.endswith(".TextGrid") for name in theirs)
    assert verify(tmp_path / "d", trust=[key.with_suffix(".pem")]).ok
    pd.read_csv(tmp_path / "d" / "validation_scores.csv")[1:].to_csv(tmp_path / "d" / "validation_scores.csv")
    assert verify(tmp_path / "d").changes == ["validation_scores.csv was changed"]


def test_the_other_side_can_sign_a_report_from_the_disclosed_scores(unsigned, key, tmp_path):
    disclose(unsigned, tmp_path / "d.zip")
    analyse(tmp_path / "d.zip", tmp_path / "theirs", h1="english", h2="mandarin")
    sign_folder(tmp_path / "theirs", key=key, passphrase="")
    assert verify(tmp_path / "theirs", trust=[key.with_suffix(".pem")]).ok


def test_only_its_own_archive_of_the_same_case_is_replaced(unsigned, tmp_path, command):
    with zipfile.ZipFile(tmp_path / "letter.docx", "w") as letter:
        letter.writestr("word/document.xml", "Dear Sir")
    disclose(unsigned, tmp_path / "ours.zip")
    open_disclosure(tmp_path / "ours.zip", tmp_path / "theirs")
    analyse(tmp_path / "theirs", tmp_path / "second opinion", report=False)
    disclose(tmp_path / "second opinion", tmp_path / "another case.zip")
    with zipfile.ZipFile(shutil.copy(tmp_path / "ours.zip", tmp_path / "added to.zip"), "a") as added:
        added.writestr("covering letter.txt", "Dear Sir")
    for name in ("letter.docx", "another case.zip", "added to.zip"):
        before = (tmp_path / name).read_bytes()
        status, said = command("disclose", unsigned, "--out", tmp_path / name)
        assert (status, "--force" in said, (tmp_path / name).read_bytes()) == (2, True, before)
    shutil.copy(tmp_path / "ours.zip", tmp_path / "moved.zip")
    for arguments in (["ours.zip"], ["moved.zip"], ["letter.docx", "--force"]):
        assert command("disclose", unsigned, "--audio", "--out", tmp_path / arguments[0], *arguments[1:])[0] == 0
        assert any(name.endswith(".ogg") for name in zipfile.ZipFile(tmp_path / arguments[0]).namelist())
    assert command("disclose", unsigned, "--out", unsigned / "report.pdf", "--force")[0] == 2


def test_disclosed_scores_meet_no_reference_but_their_own(unsigned, small_reference, tmp_path, command):
    disclose(unsigned, tmp_path / "d.zip")
    status, said = command("analyse", tmp_path / "d.zip", "--out", tmp_path / "a" / "b", "--reference", small_reference)
    assert (status, "mean nothing" in said, (tmp_path / "a").exists()) == (2, True, False)
    open_disclosure(tmp_path / "d.zip", tmp_path / "theirs")
    case = json.loads((tmp_path / "theirs" / "case.json").read_bytes())
    case["reference"] = {"name": "other.l1ref", "sha256": store.load_reference(small_reference).sha256}
    (tmp_path / "theirs" / "case.json").write_text(json.dumps(case | {"h1": "north", "h2": "south"}))
    edited = open_case(tmp_path / "theirs")
    shutil.copy(small_reference, edited.path(edited.file.reference))
    with pytest.raises(InputError, match="mean nothing"):
        analyse(tmp_path / "theirs")


def test_a_later_bundled_reference_does_not_change_a_disclosed_result(unsigned, small_reference, tmp_path, monkeypatch):
    disclose(unsigned, tmp_path / "d.zip")
    earlier = shutil.copy(store.bundled_path(), tmp_path)
    for module in (store, case_folder):
        monkeypatch.setattr(module, "bundled_path", lambda: small_reference)
    with pytest.raises(InputError, match="does not bundle"):
        analyse(tmp_path / "d.zip", tmp_path / "theirs")
    assert not (tmp_path / "theirs").exists()
    theirs = analyse(tmp_path / "d.zip", tmp_path / "theirs", reference=earlier, report=False).result
    stored = json.loads((unsigned / "result.json").read_bytes())["conclusion"]
    assert theirs.conclusion.unbounded_log10_lr == pytest.approx(stored["unbounded_log10_lr"])


@pytest.mark.parametrize("lost", ["result.json", ".TextGrid"])
def test_a_damaged_archive_leaves_nothing_behind(unsigned, tmp_path, lost):
    disclose(unsigned, tmp_path / "d.zip")
    with zipfile.ZipFile(tmp_path / "damaged.zip", "w") as damaged:
        for name, content in contents(unpacked(tmp_path / "d.zip")).items():
            damaged.writestr(name, b"" if name.endswith(lost) else content)
    with pytest.raises(InputError, match="damaged"):
        open_disclosure(tmp_path / "damaged.zip", tmp_path / "theirs")
    assert not (tmp_path / "theirs").exists()
