"""Getting the segmentation model: once from Hugging Face, or from a folder. It is pinned by hash."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from forensic_l1.errors import InputError
from forensic_l1.measure.pretrained import Model
from forensic_l1.storage import models_folder, sha256, write_atomically

NAME = "onnx-community/pyannote-segmentation-3.0"
SHA256 = "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25"
_OWN_FILE = "pyannote-segmentation-3.0.onnx"
_HUB_FILE = "onnx/model.onnx"


def read_model(path: Path) -> bytes:
    return _verified(path.read_bytes(), str(path))


def _verified(content: bytes, source: str) -> bytes:
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise InputError(f"{source}: this is not {NAME}, or it is damaged. Delete the file and fetch it again.")
    return content


def _find() -> Path | None:
    path = models_folder() / _OWN_FILE
    return path if path.is_file() else None


def _install(folder: Path) -> Path:
    """The folder may hold other models, whose files have the same name."""
    places = (_OWN_FILE, _HUB_FILE, Path(_HUB_FILE).name, f"*/{_HUB_FILE}")
    for path in (path for place in places for path in folder.glob(place)):
        if sha256(path) == SHA256:
            return _keep(path.read_bytes())
    raise InputError(f"{folder}: the folder has no {_HUB_FILE} of {NAME}. Copy it there from Hugging Face.")


def _download(progress: Callable[[float], None]) -> Path:
    from huggingface_hub import HfFileSystem

    progress(0)
    try:
        content = HfFileSystem(token=False).read_bytes(f"{NAME}/{_HUB_FILE}")
    # The hub's client and its HTTP library raise unrelated errors, and each means that there is no model.
    except Exception as error:
        raise InputError(
            f"The model that tells voices apart could not be fetched from Hugging Face ({type(error).__name__}). "
            "Without a network, copy it from a folder: forensic-l1 model install FOLDER."
        ) from error
    return _keep(_verified(content, "The download"))


def _keep(content: bytes) -> Path:
    path = models_folder() / _OWN_FILE
    write_atomically(path, content)
    return path


MODEL = Model(NAME, "the model that tells voices apart", SHA256, 6, _find, _download, _install)
