"""Real processes: what a killed run leaves behind, and what a whole run touches."""

import json
import os
import subprocess
import sys

import psutil
import pytest

from forensic_l1 import storage

WORKING = """
import time
from forensic_l1.parallel import spread, workers

if __name__ == "__main__":
    with workers(3, {dask!r}):
        for _ in spread(time.sleep, [0, 600], "Working"):
            print("working", flush=True)
"""

WATCHED = """
import json, os, sys

events = []
CHANGES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.link", "os.symlink", "os.truncate"}


def watch(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
    if (writes or event in CHANGES) and not isinstance(arguments[0], int):
        in_open_folder = event in ("os.remove", "os.rmdir") and arguments[1] != -1
        events.extend([] if in_open_folder else [("write", os.path.abspath(os.fsdecode(arguments[0])))])
    elif event.startswith(("socket.connect", "socket.send", "socket.getaddrinfo", "socket.gethostby")):
        events.append(("network", event))


sys.addaudithook(watch)
from forensic_l1.cli import main

try:
    main()
finally:
    print(json.dumps(events))
"""


@pytest.mark.parametrize("dask", [None, "local"])
def test_a_killed_run_leaves_no_worker_whether_busy_or_idle(tmp_path, dask):
    if dask:
        pytest.importorskip("distributed")
    (script := tmp_path / "run.py").write_text(WORKING.format(dask=dask))
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        assert run.stdout.readline().strip() == b"working"
        children = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        for _ in range(120):
            if not (alive := [each for each in psutil.wait_procs(children, 0.5)[1] if is_working(each)]):
                break
    for each in alive:
        each.kill()
    assert len(children) >= 3 and not alive


def is_working(process):
    """Where nothing reaps orphans, as in some containers, those that have ended stay listed."""
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_whole_analysis_writes_nothing_outside_its_folder_and_opens_no_connection(model, recording, tmp_path):
    (home := tmp_path / "home").mkdir()
    folders = "HOME USERPROFILE APPDATA LOCALAPPDATA TMPDIR TEMP TMP XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME"
    # Nothing else is passed on, so no setting of the test's own can hide a leak.
    environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "SYSTEMROOT") if name in os.environ}
    environment |= dict.fromkeys(folders.split(), str(home)) | {"FORENSIC_L1_MODELS": str(storage.models_folder())}
    out, before = tmp_path / "out", set(tmp_path.iterdir())
    arguments = ["analyse", recording, "--out", out, "--h1", "english", "--h2", "spanish"]
    run = subprocess.run(
        [sys.executable, "-B", "-c", WATCHED, *arguments], env=environment, cwd=home, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert "encoder" in json.loads((out / "result.json").read_text("utf-8"))["systems"]
    events = json.loads(run.stdout.splitlines()[-1])
    assert events and [each for each in events if not each[1].startswith((str(out), os.devnull))] == []
    # Native code is not audited, but whatever it wrote would still be here.
    assert not list(home.iterdir()) and set(tmp_path.iterdir()) == before | {out}
