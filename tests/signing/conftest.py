import shutil
from pathlib import Path

import pytest
from signing.certificates import certified

from forensic_l1 import api, storage


@pytest.fixture(scope="session")
def draft(tmp_path_factory):
    out = tmp_path_factory.mktemp("draft") / "out"
    api.analyse(storage.resource("demo", "synthetic.ogg"), out, h1="english", h2="spanish", systems="cues")
    return out


@pytest.fixture
def unsigned(draft, tmp_path):
    return Path(shutil.copytree(draft, tmp_path / "out"))


@pytest.fixture(scope="session")
def key(tmp_path_factory):
    """It has no passphrase, and its certificate is beside it."""
    return certified(tmp_path_factory.mktemp("key") / "Test key.p12")
