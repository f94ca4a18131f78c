"""Keeping computed arrays, under a key made from what they were computed from."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forensic_l1.storage.files import replacing

Array = NDArray[Any]
Arrays = dict[str, Array]


def content_key(*parts: object) -> str:
    """Hash arrays by their bytes and everything else by its text."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else str(part).encode())
        digest.update(b"\0")
    return digest.hexdigest()[:32]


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
