"""The lists of hashes: the signed manifest, and what a disclosure withholds."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from forensic_l1.case.layout import EVIDENCE

if TYPE_CHECKING:
    from forensic_l1.case.file import CaseFile

FOR_DISCLOSURE = "for-disclosure"
"""The subfolder of a signed folder that holds what a disclosure adds, or puts in the place of originals."""
WITHHELD = "withheld.json"
VALIDATION_SCORES = "validation_scores.csv"
DESKTOP_FILES = (".DS_Store", "Thumbs.db", "desktop.ini")
"""File managers write these into any folder that is looked at."""

Hashes = dict[str, str]
"""SHA-256 by path within the folder, with forward slashes."""


class Manifest(BaseModel, frozen=True):
    format: int = 2
    outputs: Hashes
    evidence: Hashes
    disclosure: Hashes | None = None
    """The files of `FOR_DISCLOSURE`, by their names in an archive. Format 1 signed none."""


class Withheld(BaseModel, frozen=True):
    """What a disclosure without audio leaves out, because it tells of other speech than the questioned speech."""

    format: int = 1
    originals: Hashes
    trimmed_copies: Hashes


def hashes_of(files: Mapping[str, bytes]) -> Hashes:
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def names_in_evidence(folder: Path) -> set[str]:
    """Everything but plain folders, at any depth."""
    found = (each for each in (folder / EVIDENCE).rglob("*") if each.is_symlink() or not each.is_dir())
    return {each.relative_to(folder).as_posix() for each in found if each.name not in DESKTOP_FILES}


def evidence_hashes(file: "CaseFile") -> Hashes:
    return {f"{EVIDENCE}/{each.stored_name}": each.sha256 for each in file.evidence()}
