import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from folders import contents

from forensic_l1 import InputError
from forensic_l1.case.layout import case_lock
from forensic_l1.storage import Busy, locked, settle, write_together
from forensic_l1.workflows.claims import claim_file, source_of

BEFORE = {"report.pdf": b"old", "same": b"same", "gone/a": b"a", "mine": b"mine"}
CHANGE = {"evidence/b": b"b", "same": b"same", "gone/a": None, "absent": None, "report.pdf": b"new", "last": b"z"}
AFTER = {"evidence/b": b"b", "same": b"same", "report.pdf": b"new", "last": b"z", "mine": b"mine"}


def filled(folder):
    for name, content in BEFORE.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def dies_at(count, work):
    """Run `work` in a child that dies, with no cleaning up, at its `count`th step on disk."""
    if (child := os.fork()) == 0:
        steps = itertools.count()

        def die(event, _):
            if (event == "open" or event.startswith("os.")) and next(steps) == count:
                os._exit(9)

        try:
            sys.addaudithook(die)
            work()
        finally:
            os._exit(0)
    return os.waitpid(child, 0)[1] != 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_any_step_of_a_change_or_its_undoing_leaves_the_old_files_or_the_new(tmp_path):
    outcomes = []
    for count in itertools.count():
        folder = filled(tmp_path / str(count))
        died = dies_at(count, lambda folder=folder: write_together(folder, CHANGE))
        dies_at(count % 17, lambda folder=folder: settle(folder))
        with locked(folder):
            pass
        outcomes.append([BEFORE, AFTER].index(contents(folder)))
        if not died:
            break
    assert outcomes == sorted(outcomes) and outcomes.count(0) > 20 and outcomes[-1] == 1


@pytest.mark.parametrize("held", ["report.pdf", "a", "last"])
def test_a_file_that_a_viewer_holds_is_named_and_nothing_changes(tmp_path, monkeypatch, held):
    replace = os.replace

    def like_windows(source, target):
        if held in (Path(source).name, Path(target).name):
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", like_windows)
    with pytest.raises(InputError, match=f"{held}: the file cannot be replaced"):
        write_together(filled(tmp_path), CHANGE)
    assert contents(tmp_path) == BEFORE and not (tmp_path / "evidence").exists()


def test_a_lock_is_refused_to_a_second_holder_and_freed_by_a_kill(tmp_path):
    hold = "import sys, pathlib, forensic_l1.storage as s\nwith s.locked(pathlib.Path(sys.argv[1])): input('held\\n')"
    with subprocess.Popen([sys.executable, "-c", hold, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as one:
        one.stdout.readline()
        with pytest.raises(Busy, match="another command or window"), locked(tmp_path):
            pass
        one.kill()
    with locked(tmp_path), locked(tmp_path / "new" / "er"):
        pass
    assert not list(tmp_path.iterdir())


def test_a_plan_that_reaches_outside_its_folder_is_refused(tmp_path):
    work = tmp_path / "received" / ".forensic-l1.changing"
    work.mkdir(parents=True)
    (work / "old-0").write_text("planted")
    (work / "plan").write_text(json.dumps({"steps": [{"name": "../x", "number": 0, "existed": True, "sha256": None}]}))
    with pytest.raises(InputError, match="damaged"):
        settle(work.parent)
    assert not (tmp_path / "x").exists()


@pytest.mark.parametrize("signed", [False, True])
def test_scratch_files_are_cleared_from_a_case_unless_they_were_signed(tmp_path, signed):
    write_together(
        tmp_path, dict.fromkeys(["case.json", "evidence/.partial-1.wav", *["manifest.json.p7s"] * signed], b"")
    )
    with case_lock(tmp_path):
        assert (tmp_path / "evidence" / ".partial-1.wav").exists() == signed


def test_a_file_is_replaced_only_if_it_is_unchanged_output_for_the_same_input(tmp_path):
    out, (first, second) = tmp_path / "out.csv", (filled(tmp_path) / "mine", tmp_path / "same")

    def write(file, content, **options):
        with claim_file(out, source_of("measure", [file]), **options) as save:
            save(content)

    write(first, b"1")
    write(first, b"2")
    with pytest.raises(InputError, match="other input"):
        write(second, b"3")
    out.write_bytes(b"edited")
    with pytest.raises(InputError, match="has been changed"):
        write(first, b"4")
    with pytest.raises(InputError, match="one of the inputs"):
        write(first, b"5", force=True, inputs=[out])
    assert out.read_bytes() == b"edited"
    write(second, b"6", force=True)
    assert out.read_bytes() == b"6"
