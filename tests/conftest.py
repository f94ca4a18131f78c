import os
import shutil
import sys
from pathlib import Path

import pytest
import synth
from hypothesis import settings

from forensic_l1 import InputError, api, cli, storage
from forensic_l1.building.build import Recipe, build_reference
from forensic_l1.measure.extractors import encoder_model
from forensic_l1.parallel import workers

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
NO_ENCODER = "vowels,cues,accdist,gmm"


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("user")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FORENSIC_L1_CACHE", str(root / "cache"))
        patch.setenv("FORENSIC_L1_CONFIG", str(root / "config"))
        yield


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the recordings in ../shared/data are not here")
    return SHARED


@pytest.fixture(scope="session")
def model():
    try:
        return encoder_model.find_model() or encoder_model.download_model()
    except InputError:
        pytest.skip("the encoder's model cannot be fetched")


@pytest.fixture
def command(monkeypatch, capsys):
    """Run the command line, and return its exit status and everything it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["forensic-l1", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def recording(tmp_path):
    """A copy of the synthetic demo recording, with its TextGrid and transcript beside it."""
    for source in storage.resource("demo").glob("synthetic.*"):
        shutil.copy(source, tmp_path)
    return tmp_path / "synthetic.ogg"


@pytest.fixture(scope="session")
def drafted(tmp_path_factory):
    out = tmp_path_factory.mktemp("drafted") / "out"
    api.analyse(storage.resource("demo", "synthetic.ogg"), out, h1="english", h2="spanish", systems=NO_ENCODER)
    return out


@pytest.fixture
def outputs(drafted, tmp_path):
    return Path(shutil.copytree(drafted, tmp_path / "out"))


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return synth.write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def small_reference(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("reference") / "synthetic.l1ref"
    with workers(1):
        build_reference([corpus], path, Recipe(systems=NO_ENCODER.split(","), min_speakers=8).quick())
    return path
