"""The names of the hidden files that sit beside outputs. They are never signed or disclosed."""

import hashlib
import os
from pathlib import Path
from typing import Literal

PARTIAL = ".partial-"
_PREFIX = ".forensic-l1"


def housekeeping(folder: Path, kind: Literal["lock", "changing", "receipt"], only: str = "") -> Path:
    """`only` names a file that is looked after by itself, apart from the folder that it is in."""
    # A hash keeps the name short, however long the file's is.
    scope = f"-{hashlib.sha256(os.fsencode(only)).hexdigest()[:8]}" if only else ""
    return folder / f"{_PREFIX}{scope}.{kind}"


def is_housekeeping(name: str) -> bool:
    return name.startswith((_PREFIX, PARTIAL))


def is_empty(folder: Path) -> bool:
    """Whether nothing of the user's is at this path."""
    if not folder.is_dir():
        return not folder.exists()
    return all(is_housekeeping(each.name) for each in folder.iterdir())
