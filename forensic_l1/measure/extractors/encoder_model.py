"""Getting the encoder's weights: once from Hugging Face, or from a folder. They are pinned by hash."""

import hashlib
import json
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from forensic_l1.errors import InputError
from forensic_l1.storage import Arrays, models_folder, replacing

NAME = "openai/whisper-small"
SHA256 = "7e41c67f750dd536612cd9efd1609afa90183396d0d4cb087556d0c3082a2c7d"
"""Of the tensors that are used, in the order of their names."""
_PREFIX = "model.encoder."
_USED = re.compile(re.escape(_PREFIX) + r"(conv|embed_positions|layers\.[0-8]\.)")
_OWN_FILE = "whisper-small-encoder.safetensors"
_HUB_FILE = "model.safetensors"


def find_model(folder: Path | None = None) -> Path | None:
    """Look for the product's own copy, or the file as Hugging Face publishes it."""
    folder = folder or models_folder()
    candidates = (folder / _OWN_FILE, folder / _HUB_FILE, folder / "whisper-small" / _HUB_FILE)
    return next((path for path in candidates if path.is_file()), None)


def load_weights(path: Path) -> Arrays:
    try:
        with safe_open(path, "np") as file:
            tensors = {name: file.get_tensor(name) for name in filter(_USED.match, file.keys())}
    except (SafetensorError, TypeError) as error:
        raise InputError(f"{path}: the encoder's model is damaged. Delete it and fetch it again.") from error
    _verify(tensors, str(path))
    return {name.removeprefix(_PREFIX): tensor for name, tensor in tensors.items()}


def _verify(tensors: Arrays, source: str) -> None:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].data)
    if digest.hexdigest() != SHA256:
        raise InputError(f"{source}: these are not the weights of {NAME}. Delete the file and fetch it again.")


def install_model(folder: Path) -> Path:
    """Copy the model from a folder, for a machine that is offline."""
    source = find_model(folder)
    if source is None:
        raise InputError(f"{folder}: the folder has no {_HUB_FILE} of {NAME}. Copy it there from Hugging Face.")
    return _keep({_PREFIX + name: tensor for name, tensor in load_weights(source).items()})


def download_model(progress: Callable[[float], None] = lambda _: None) -> Path:
    """Fetch only the encoder's lower layers: 270 MB of a 967 MB file."""
    from huggingface_hub import HfFileSystem

    tensors: Arrays = {}
    try:
        with HfFileSystem().open(f"{NAME}/{_HUB_FILE}", "rb", cache_type="none") as file:
            length = int.from_bytes(file.read(8), "little")
            header = {name: entry for name, entry in json.loads(file.read(length)).items() if _USED.match(name)}
            for layer in sorted({_USED.match(name)[0] for name in header}):  # type: ignore[index]
                progress(len(tensors) / len(header))
                spans = {name: entry["data_offsets"] for name, entry in header.items() if name.startswith(layer)}
                first, last = np.min(list(spans.values())), np.max(list(spans.values()))
                file.seek(8 + length + int(first))
                data = file.read(int(last - first))
                for name, (start, stop) in spans.items():
                    tensors[name] = np.frombuffer(data[start - first : stop - first], "<f4").reshape(
                        header[name]["shape"]
                    )
    # The hub's client and its HTTP library raise unrelated errors, and each means that there is no model.
    except Exception as error:
        raise InputError(
            f"The encoder's model could not be fetched from Hugging Face ({type(error).__name__}). Without a "
            "network, copy it from a folder: forensic-l1 model install FOLDER."
        ) from error
    _verify(tensors, "The download")
    return _keep(tensors)


def _keep(tensors: Arrays) -> Path:
    path = models_folder() / _OWN_FILE
    with replacing(path) as scratch:
        save_file(tensors, scratch)
    return path
