import json
import shutil
from pathlib import Path

import pytest
from folders import contents
from signing.edits import REPORT_EDITS, edit_json, rewrite_report

from forensic_l1 import InputError
from forensic_l1.case.layout import case_lock
from forensic_l1.signing import keys
from forensic_l1.signing.manifest import names_in_evidence
from forensic_l1.signing.sign import Signer, sign_folder
from forensic_l1.signing.verify import verify
from forensic_l1.storage import sha256


def sign(folder, key):
    return sign_folder(folder, key=key, passphrase="")


def check(folder, key):
    return verify(folder, trust=[key.with_suffix(".pem")])


def audio(folder):
    return next((folder / "evidence").glob("*.ogg"))


def add(folder, name):
    (folder / "evidence" / name).parent.mkdir(exist_ok=True)
    (folder / "evidence" / name).write_bytes(b"another")


DISTURBANCES = {
    "swapped": lambda folder: audio(folder).write_bytes(b"another"),
    "missing": lambda folder: audio(folder).unlink(),
    "added": lambda folder: add(folder, "confession.wav"),
    "added below": lambda folder: add(folder, "more/confession.wav"),
    "added and hidden": lambda folder: add(folder, ".confession.wav"),
}


@pytest.fixture(scope="module")
def signed_once(draft, key, tmp_path_factory):
    folder = Path(shutil.copytree(draft, tmp_path_factory.mktemp("signed") / "out"))
    for place in (folder, folder / "evidence"):
        (place / ".partial-left.wav").write_bytes(b"half")
    sign(folder, key)
    return folder


@pytest.fixture
def signed(signed_once, tmp_path):
    return Path(shutil.copytree(signed_once, tmp_path / "signed"))


@pytest.mark.parametrize("disturbance", DISTURBANCES)
def test_evidence_other_than_what_was_analysed_is_not_signed(unsigned, key, disturbance):
    DISTURBANCES[disturbance](unsigned)
    before = contents(unsigned)
    with pytest.raises(InputError, match="has changed|is missing|was not analysed"):
        sign(unsigned, key)
    assert contents(unsigned) == before


def test_no_scratch_file_is_signed(signed, key):
    assert b"partial" not in (signed / "manifest.json").read_bytes()
    assert check(signed, key).lines()[-2:] == ["Unchanged: yes", "Verification succeeded."]


@pytest.mark.parametrize("edit", ["paragraph at the end", "figure's shape", "heading at the top of every page"])
def test_a_report_that_says_more_than_the_result_is_not_signed(unsigned, key, edit):
    rewrite_report(unsigned, REPORT_EDITS[edit])
    with pytest.raises(InputError, match="the report was edited"):
        sign(unsigned, key)


def test_a_result_that_the_report_does_not_give_is_not_signed(unsigned, key):
    edit_json(unsigned, "result.json", lambda result: result["systems"]["combined"].update(log10_lr=2.5))
    with pytest.raises(InputError, match="the report was edited"):
        sign(unsigned, key)


def test_a_folder_in_use_is_not_signed(unsigned, key):
    with case_lock(unsigned), pytest.raises(InputError, match="another command or window"):
        sign(unsigned, key)


@pytest.mark.parametrize("held", ["report.pdf", "report.html"])
def test_a_file_that_a_viewer_holds_leaves_the_draft_whole(unsigned, key, monkeypatch, held):
    before, replace = contents(unsigned), Path.replace

    def refusing(source, target):
        if Path(target) == unsigned / held:
            raise PermissionError(13, "The file is in use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    with pytest.raises(InputError, match=held):
        sign(unsigned, key)
    assert contents(unsigned) == before


@pytest.mark.parametrize("disturbance", [each for each in DISTURBANCES if each != "missing"])
def test_evidence_that_is_swapped_or_added_after_signing_fails(signed, key, disturbance):
    DISTURBANCES[disturbance](signed)
    assert check(signed, key).changes


def test_a_report_may_travel_without_its_audio_and_through_a_file_manager(signed, key):
    audio(signed).unlink()
    add(signed, ".DS_Store")
    verdict = check(signed, key)
    assert verdict.ok and verdict.notes[0].startswith("Not here")


def sign_whatever_is_there(folder, key):
    """As format 1 did."""
    manifest = json.loads((folder / "manifest.json").read_bytes())
    evidence = {name: sha256(folder / name) for name in names_in_evidence(folder)}
    listed = json.dumps({"format": 1, "outputs": manifest["outputs"], "evidence": evidence}).encode()
    (folder / "manifest.json").write_bytes(listed)
    (folder / "manifest.json.p7s").write_bytes(Signer(keys.load_signer(key, "")).detached(listed))


@pytest.mark.parametrize("disturbance", DISTURBANCES)
def test_a_manifest_whose_evidence_is_not_the_cases_fails(signed, key, disturbance):
    DISTURBANCES[disturbance](signed)
    sign_whatever_is_there(signed, key)
    verdict = check(signed, key)
    assert (len(verdict.changes), verdict.distrust) == (1, [])


def test_a_scratch_file_that_format_1_signed_is_named_and_does_not_fail(signed, key):
    add(signed, ".partial-left.wav")
    sign_whatever_is_there(signed, key)
    verdict = check(signed, key)
    assert verdict.ok and "no part of the case: evidence/.partial-left.wav" in verdict.notes[0]
