"""The reference file: JSON and arrays in one zip, sealed by a hash. Opening one runs no code."""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ValidationError

from forensic_l1.errors import InputError
from forensic_l1.inputs.files import require_file
from forensic_l1.measure.normalise import Norms
from forensic_l1.measure.passage import Passage
from forensic_l1.reference.conditions import CHANNELS, Condition
from forensic_l1.reference.models import LabelCheck, ModelKey
from forensic_l1.storage import Array, Arrays, resource, write_atomically
from forensic_l1.systems import SYSTEMS, known_extractors

FORMAT = 2
MAX_BYTES = 2**30
_MAX_UNPACKED_BYTES = 2 * 2**30
_MAX_META_BYTES = 32 * 2**20
_META = "reference.json"
_LABEL_CHECK = "label-check"
_FINGERPRINTS = "fingerprints"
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
    extractors: dict[str, int]
    """The version of each extractor that measured the speakers, and that therefore measures a case."""
    speakers: list[Member]
    background: list[str]
    """Speakers who fitted the label-free models, and are never scored."""
    conditions: list[Condition]
    least_snr_db: dict[str, float]
    words: list[str]
    slots: list[str]
    cue_groups: list[str]
    notes: list[str]


class Overview(NamedTuple):
    """The speakers' means in one band, for plots and for the ranges in a report."""

    norms: Norms
    vowels: Array
    """Speaker by vowel by `VOWEL_COLUMNS`."""
    cues: Array
    """Speaker by `Meta.cue_groups`."""


@dataclass(frozen=True)
class Contents:
    models: Mapping[ModelKey, Arrays]
    scores: Mapping[Condition, Arrays]
    """Held out, by method: speaker by L1."""
    overviews: Mapping[str, Overview]
    """By band."""
    label_check: LabelCheck
    fingerprints: Sequence[Array]
    """Of the scored speakers, then of the background speakers."""


def _model_folder(key: ModelKey) -> str:
    return "/".join(("models", *key))


def _scores_folder(condition: Condition) -> str:
    return f"scores/{condition.key}"


def _overview_folder(band: str) -> str:
    return f"population/{band}"


def _folders(contents: Contents) -> dict[str, Arrays]:
    """Lay the contents out as the zip holds them."""
    folders = {_scores_folder(condition): scores for condition, scores in contents.scores.items()}
    folders |= {_model_folder(key): model for key, model in contents.models.items()}
    folders |= {_overview_folder(band): overview._asdict() for band, overview in contents.overviews.items()}
    folders[_LABEL_CHECK] = {
        f"{source}-{name}": values
        for source, recogniser in contents.label_check.recognisers.items()
        for name, values in recogniser.items()
    }
    lengths = np.array([each.shape[1] for each in contents.fingerprints])
    folders[_FINGERPRINTS] = {"levels": np.hstack(contents.fingerprints), "lengths": lengths}
    return folders


def save_reference(path: Path, meta: Meta, contents: Contents) -> None:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        members = {_META: meta.model_dump_json().encode()}
        for folder, arrays in _folders(contents).items():
            for name, array in arrays.items():
                content = io.BytesIO()
                np.save(content, array, allow_pickle=False)
                members[f"{folder}/{name}.npy"] = content.getvalue()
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
            self.meta = _read_meta(self._archive.read(_META), path.name)
            self.labels = np.array([self.meta.l1s.index(each.l1) for each in self.meta.speakers])
        except (zipfile.BadZipFile, KeyError, ValidationError, ValueError) as error:
            raise self._damaged() from error
        self.folds = np.array([each.fold for each in self.meta.speakers])
        self._unpacked: dict[str, Arrays] = {}

    def _damaged(self) -> InputError:
        return InputError(f"{self.path.name}: this is not a reference, or it is damaged. Copy or build it again.")

    def _folder(self, name: str) -> Arrays:
        if name not in self._unpacked:
            members = [each for each in self._archive.namelist() if each.rpartition("/")[0] == name]
            try:
                self._unpacked[name] = {
                    Path(each).stem: np.load(io.BytesIO(self._archive.read(each)), allow_pickle=False)
                    for each in members
                }
            except (zipfile.BadZipFile, ValueError, EOFError, MemoryError) as error:
                raise self._damaged() from error
        if not self._unpacked[name]:
            raise self._damaged()
        return self._unpacked[name]

    def model(self, key: ModelKey) -> Arrays:
        return self._folder(_model_folder(key))

    def overview(self, band: str) -> Overview:
        return Overview(**self._folder(_overview_folder(band)))

    def scores(self, condition: Condition, methods: list[str]) -> Array:
        """Held-out scores: method by speaker by L1. NaN for a speaker who got no result in this condition."""
        stored = self._folder(_scores_folder(condition))
        return np.array([stored[name] for name in methods], float)

    @cached_property
    def label_check(self) -> LabelCheck:
        recognisers: dict[str, Arrays] = {}
        for stored_name, values in self._folder(_LABEL_CHECK).items():
            source, _, name = stored_name.rpartition("-")
            recognisers.setdefault(source, {})[name] = values
        return LabelCheck(recognisers)

    @cached_property
    def passage(self) -> Passage:
        return Passage(tuple(self.meta.words), tuple(self.meta.slots))

    @cached_property
    def fingerprints(self) -> list[Array]:
        """Of the scored speakers, then of the background speakers."""
        stored = self._folder(_FINGERPRINTS)
        return np.split(stored["levels"], np.cumsum(stored["lengths"])[:-1], axis=1)


class Versioned(BaseModel):
    """Just the format of a stored file, which is read first: a later one may not fit today's schema."""

    format: int


def _read_meta(text: bytes, name: str) -> Meta:
    stored_format = Versioned.model_validate_json(text).format
    if stored_format > FORMAT:
        raise InputError(f"{name}: a later version made this reference. Upgrade Forensic L1.")
    content = json.loads(text)
    if stored_format == 1:
        # There was one version of everything, and the encoder ran only for the system of its name.
        content["extractors"] = {"acoustics": 1, "cepstra": 1} | (
            {"encoder": 1} if "encoder" in content["systems"] else {}
        )
    meta = Meta.model_validate(content)
    if unknown := _unknown_needs(meta):
        raise InputError(
            f"{name}: the reference needs {', '.join(unknown)}, which this version lacks. Version {meta.software} "
            "made it: upgrade Forensic L1, or build the reference again."
        )
    return meta


def _unknown_needs(meta: Meta) -> list[str]:
    known = {(each.name, each.version) for each in known_extractors(SYSTEMS.values())}
    extractors = [each for each in meta.extractors.items() if each not in known]
    return [
        *(f"the system {name!r}" for name in meta.systems if name not in SYSTEMS),
        *(f"version {version} of the extractor {name!r}" for name, version in extractors),
        *(f"the channel {name!r}" for name in meta.least_snr_db if name not in CHANNELS),
    ]


def load_reference(path: Path | None = None) -> Reference:
    """Open a reference, by default the bundled one. A file that has not changed is opened only once."""
    path = path or bundled_path()
    require_file(path, max_bytes=MAX_BYTES)
    status = path.stat()
    return _opened(path, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(2)
def _opened(path: Path, stamp: tuple[int, int, int]) -> Reference:
    return Reference(path)
