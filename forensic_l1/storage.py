"""Writing files safely, naming them by content, and finding the product's folders."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]


def resource(*parts: str) -> Path:
    return Path(str(resources.files("forensic_l1.resources").joinpath(*parts)))


def cache_folder() -> Path:
    return Path(os.environ.get("FORENSIC_L1_CACHE") or platformdirs.user_cache_path("forensic-l1", False))


def cache_stages() -> list[Path]:
    """The cache's own subfolders. The user may have pointed it at a folder that holds other things."""
    return [
        path
        for stage in ("survey", "tracks", "aligned", "tokens", "encoder", "speech")
        if (path := cache_folder() / stage).is_dir()
    ]


def models_folder() -> Path:
    default = platformdirs.user_data_path("forensic-l1", False) / "models"
    return Path(os.environ.get("FORENSIC_L1_MODELS") or default)


def config_folder() -> Path:
    return Path(os.environ.get("FORENSIC_L1_CONFIG") or platformdirs.user_config_path("forensic-l1", False))


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_key(*parts: object) -> str:
    """Hash arrays by their bytes and everything else by its text."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else str(part).encode())
        digest.update(b"\0")
    return digest.hexdigest()[:32]


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file, readable by its owner only, that replaces `path` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".partial-", suffix=path.suffix)
    os.close(handle)
    scratch = Path(name)
    try:
        yield scratch
        _flush(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def cached(folder: Path | None, stage: str, key: str, compute: Callable[[], Arrays]) -> Arrays:
    """Return the arrays kept under `key`, computing them if need be. `None` keeps nothing."""
    if folder is None:
        return compute()
    path = folder / stage / f"{key}.npz"
    if path.exists():
        with np.load(path, allow_pickle=False) as stored:
            return dict(stored)
    arrays = compute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as scratch:
        np.savez(scratch, allow_pickle=False, **arrays)
    return arrays


def write_together(folder: Path, files: dict[str, bytes]) -> None:
    """Replace several files, in order, only once all of them are safely on disk."""
    with ExitStack() as stack:
        for name, content in reversed(files.items()):
            scratch = stack.enter_context(replacing(folder / name))
            scratch.write_bytes(content)
            _flush(scratch)
