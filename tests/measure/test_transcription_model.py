import hashlib
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import huggingface_hub
import numpy as np
import pytest

from forensic_l1 import InputError
from forensic_l1.measure.transcription import MODEL, convert, model
from forensic_l1.measure.transcription.whisper import Whisper

FILES = {name: np.random.default_rng(0).bytes(3_000_000 if name == model.WEIGHTS else 99) for name in model.SOURCES}


@pytest.fixture
def models(tmp_path, monkeypatch):
    """An empty models folder, and small stand-ins for the hub's files and their conversion."""

    def write_stand_in(source, target):
        for name in ("model.bin", "config.json", "vocabulary.json"):
            (target / name).write_bytes((source / model.WEIGHTS).read_bytes())

    monkeypatch.setenv("FORENSIC_L1_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr(model, "SOURCES", {name: hashlib.sha256(data).hexdigest() for name, data in FILES.items()})
    monkeypatch.setattr(convert, "convert", write_stand_in)
    return tmp_path / "models"


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, name = self.server, self.path[1:]
        start = int(self.headers["Range"][len("bytes=") : -1]) if hub.resumes else 0
        hub.requests.append((name, start, dict(self.headers)))
        body = hub.files[name][start:]
        self.send_response(200 if not hub.resumes else 206 if body else 416)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: hub.drops_after])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(models, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.requests, server.resumes, server.drops_after = dict(FILES), [], True, None
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(huggingface_hub, "hf_hub_url", lambda _, name, revision: f"{address}/{name}")
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def copied(tmp_path):
    folder = tmp_path / "stick" / "whisper-small"
    folder.mkdir(parents=True)
    for name, data in FILES.items():
        (folder / name).write_bytes(data)
    return folder


def folders(models):
    return [path for path in models.iterdir() if path.is_dir()]


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_carries_on_and_leaves_only_the_model(hub, models, resumes):
    hub.resumes, hub.drops_after = resumes, 2_000_000
    with pytest.raises(InputError, match="could not be fetched"):
        MODEL.download(lambda _: None)
    assert MODEL.find() is None
    hub.drops_after, shares = None, []
    installed = MODEL.download(shares.append)
    assert hub.requests[-1][:2] == (model.WEIGHTS, 2_000_000 if resumes else 0)
    assert (installed / "model.bin").read_bytes() == FILES[model.WEIGHTS]
    assert folders(models) == [installed] == [MODEL.find()]
    assert shares[-1] > 0
    sent = {header for _, _, headers in hub.requests for header in headers}
    assert sent <= {"Accept-Encoding", "Connection", "Host", "Range", "User-Agent"}


def test_a_damaged_download_is_refused_and_fetched_afresh(hub):
    hub.files[model.WEIGHTS] = b"not the weights"
    with pytest.raises(InputError, match="damaged"):
        MODEL.download(lambda _: None)
    hub.files = FILES
    assert MODEL.download(lambda _: None) == MODEL.find()


def test_nothing_is_asked_of_the_hub_when_offline(hub, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="model install FOLDER"):
        MODEL.download(lambda _: None)
    assert not hub.requests


def test_it_installs_from_the_folder_or_its_parent(models, copied):
    assert MODEL.install(copied) == MODEL.install(copied.parent) == MODEL.find()


def test_a_missing_or_altered_file_is_named(models, copied):
    (copied / "tokenizer.json").write_text("{}")
    with pytest.raises(InputError, match="tokenizer.json: this is not the file"):
        MODEL.install(copied)
    (copied / "tokenizer.json").unlink()
    with pytest.raises(InputError, match="has no tokenizer.json"):
        MODEL.install(copied)
    assert MODEL.find() is None


def test_a_failed_conversion_keeps_the_installed_model(models, copied, monkeypatch):
    def fill_disk(source, target):
        (target / "model.bin").write_bytes(b"half")
        raise OSError(28, "No space left on device")

    installed = MODEL.install(copied)
    monkeypatch.setattr(convert, "convert", fill_disk)
    with pytest.raises(OSError, match="No space"):
        MODEL.install(copied)
    assert folders(models) == [installed]
    assert (installed / "model.bin").read_bytes() == FILES[model.WEIGHTS]


def test_a_damaged_model_gets_a_message(models, copied):
    installed = MODEL.install(copied)
    model.verify(installed)
    (installed / "model.bin").write_bytes(FILES[model.WEIGHTS][::-1])
    with pytest.raises(InputError, match="damaged"):
        Whisper(installed, workers=1)


def test_naming_the_model_imports_nothing_heavy():
    script = "import sys; from forensic_l1.measure.transcription import MODEL; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
