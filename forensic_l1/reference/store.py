"""The reference file: JSON and arrays in one zip, sealed by a hash. Opening one runs no code."""

import hashlib
import io
import zipfile
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from forensic_l1.errors import InputError
from forensic_l1.inputs.files import require_file
from forensic_l1.measure.passage import Passage
from forensic_l1.reference.conditions import Condition
from forensic_l1.storage import Array, Arrays, resource, write_atomically

FORMAT = 1
MAX_BYTES = 2**30
_MAX_UNPACKED_BYTES = 2 * 2**30
_MAX_META_BYTES = 32 * 2**20
_META = "reference.json"
_SEAL = 64


class Member(BaseModel, frozen=True):
    name: str
    l1: str
    fold: int
    details: dict[str, str]


class Meta(BaseModel, frozen=True):
    format: int = FORMAT
    name: str
    credit: str
    software: str
    l1s: list[str]
    systems: list[str]
    speakers: list[Member]
    background: list[str]
    """Speakers who fitted the label-free models, and are never scored."""
    conditions: list[Condition]
    least_snr_db: dict[str, float]
    words: list[str]
    slots: list[str]
    cue_groups: list[str]
    notes: list[str]


def save_reference(path: Path, meta: Meta, arrays: Arrays) -> None:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        members = {_META: meta.model_dump_json().encode()}
        for name, array in arrays.items():
            np.save(content := io.BytesIO(), array, allow_pickle=False)
            members[f"{name}.npy"] = content.getvalue()
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        archive.comment = b" " * _SEAL
    body = buffer.getvalue()[:-_SEAL]
    write_atomically(path, body + hashlib.sha256(body).hexdigest().encode())


def bundled_path() -> Path:
    return resource("reference", "archive.l1ref")


class Reference:
    """Arrays are unpacked when first asked for."""

    def __init__(self, path: Path) -> None:
        require_file(path, max_bytes=MAX_BYTES)
        self.path = path
        content = path.read_bytes()
        digest = hashlib.sha256(memoryview(content)[:-_SEAL])
        if digest.hexdigest().encode() != content[-_SEAL:]:
            raise self._damaged()
        digest.update(content[-_SEAL:])
        self.sha256 = digest.hexdigest()
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(content))
            unpacked = sum(each.file_size for each in self._archive.infolist())
            if unpacked > _MAX_UNPACKED_BYTES or self._archive.getinfo(_META).file_size > _MAX_META_BYTES:
                raise InputError(f"{path.name}: the reference unpacks to more than the limit. Build a smaller one.")
            text = self._archive.read(_META)
            if Versioned.model_validate_json(text).format > FORMAT:
                raise InputError(f"{path.name}: a later version made this reference. Upgrade Forensic L1.")
            self.meta = Meta.model_validate_json(text)
            self.labels = np.array([self.meta.l1s.index(each.l1) for each in self.meta.speakers])
        except (zipfile.BadZipFile, KeyError, ValidationError, ValueError) as error:
            raise self._damaged() from error
        self.folds = np.array([each.fold for each in self.meta.speakers])
        self._groups: dict[str, Arrays] = {}

    def _damaged(self) -> InputError:
        return InputError(f"{self.path.name}: this is not a reference, or it is damaged. Copy or build it again.")

    def group(self, name: str) -> Arrays:
        """The arrays stored under `name/`."""
        if name not in self._groups:
            members = [each for each in self._archive.namelist() if each.rpartition("/")[0] == name]
            try:
                self._groups[name] = {
                    Path(each).stem: np.load(io.BytesIO(self._archive.read(each)), allow_pickle=False)
                    for each in members
                }
            except (zipfile.BadZipFile, ValueError, EOFError, MemoryError) as error:
                raise self._damaged() from error
        if not self._groups[name]:
            raise self._damaged()
        return self._groups[name]

    def scores(self, condition: Condition, methods: list[str]) -> Array:
        """Held-out scores: method by speaker by L1. NaN for a speaker who got no result in this condition."""
        stored = self.group(f"scores/{condition.key}")
        return np.array([stored[name] for name in methods], float)

    @cached_property
    def passage(self) -> Passage:
        return Passage(tuple(self.meta.words), tuple(self.meta.slots))

    @cached_property
    def fingerprints(self) -> list[Array]:
        """Of the scored speakers, then of the background speakers."""
        stored = self.group("fingerprints")
        return np.split(stored["levels"], np.cumsum(stored["lengths"])[:-1], axis=1)


class Versioned(BaseModel):
    """Just the format of a stored file, which is read first: a later one may not fit today's schema."""

    format: int


def load_reference(path: Path | None = None) -> Reference:
    """Open a reference, by default the bundled one. A file that has not changed is opened only once."""
    path = path or bundled_path()
    require_file(path, max_bytes=MAX_BYTES)
    status = path.stat()
    return _opened(path, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(2)
def _opened(path: Path, stamp: tuple[int, int, int]) -> Reference:
    return Reference(path)
