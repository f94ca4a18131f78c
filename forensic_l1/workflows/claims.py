"""The one rule for replacing files.

A command may replace only its own earlier output for the same input, unless it is forced. A signed report is never
replaced. A hidden receipt beside the outputs, which holds nothing but names and hashes, says what they were.
"""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from forensic_l1.case.layout import CASE_FILE, DISCLOSED, EVIDENCE, SIGNED_FILES, case_lock, is_signed
from forensic_l1.errors import InputError
from forensic_l1.signing.manifest import FOR_DISCLOSURE
from forensic_l1.storage import Content, locked, sha256, write_together
from forensic_l1.storage.housekeeping import housekeeping

Recognise = Callable[[Path], bool]
"""Whether a file that has no receipt shows by its content that it is this command's output for this input."""

REMEDY = "Choose another name, or replace it with --force."


class Source(BaseModel, frozen=True):
    """What a command was run on."""

    command: str
    contents: frozenset[str]
    """Hashes of the inputs."""
    place: str = ""
    """A hash of the paths of the folders that they were in."""

    def continues(self, earlier: "Source") -> bool:
        """The same inputs, perhaps with more, or the same folders with some of them."""
        same_folders = bool(self.place) and self.place == earlier.place and bool(self.contents & earlier.contents)
        return self.command == earlier.command and (same_folders or earlier.contents <= self.contents)


def source_of(command: str, files: Iterable[Path], folders: Sequence[Path] = ()) -> Source:
    contents = set()
    for file in files:
        # The command itself reports a file that cannot be read.
        with suppress(OSError):
            if file.is_file():
                contents.add(sha256(file))
    paths = b"\0".join(sorted(os.fsencode(each.resolve()) for each in folders))
    return Source(command=command, contents=frozenset(contents), place=hashlib.sha256(paths).hexdigest() * bool(paths))


class _Receipt(BaseModel, frozen=True):
    sha256: dict[str, str]
    source: Source


class _Receipts(BaseModel, frozen=True):
    """One for each command that wrote to the folder."""

    commands: dict[str, _Receipt] = {}


def _read_receipts(folder: Path, only: str) -> dict[str, _Receipt]:
    with suppress(OSError, ValueError):
        return _Receipts.model_validate_json(housekeeping(folder, "receipt", only).read_bytes()).commands
    return {}


def as_written(path: Path) -> bool | None:
    """Whether a folder's file is as a command left it. `None` if there is no receipt for it."""
    hashes = [each.sha256.get(path.name) for each in _read_receipts(path.parent, "").values()]
    return sha256(path) in hashes if any(hashes) else None


@dataclass(frozen=True)
class Claim:
    """The right to write some files, while the lock is held."""

    folder: Path
    names: Sequence[str]
    source: Source | None
    """`None` for a file that is meant to be edited, which is replaced only by force and needs no receipt."""
    force: bool = False
    recognise: Recognise | None = None
    only: str = ""
    keep_copies: bool = True
    """Whether to keep a copy of a file that was recognised by its form alone, which may hide an edit."""

    def check(self) -> None:
        for path in (self.folder / name for name in self.names):
            if path.is_dir():
                raise InputError(f"{path}: this is a folder, where a file is to be written. Choose another name.")
            if path.exists() and not self.force and (objection := self._objection(path)):
                raise InputError(f"{path}: {objection}. {REMEDY}")

    def _objection(self, path: Path) -> str:
        if self.source is None:
            return "the file exists, and may hold someone's corrections"
        receipt = _read_receipts(self.folder, self.only).get(self.source.command)
        if receipt is not None and receipt.sha256.get(path.name) == sha256(path):
            return "" if self.source.continues(receipt.source) else "the file was made from other input"
        if receipt is not None and path.name in receipt.sha256:
            return "the file has been changed since it was written"
        if self.recognise is not None and self.recognise(path):
            return ""
        return "the file exists, and is not this command's own, unchanged output for this input"

    def write(self, files: Mapping[str, Content]) -> None:
        """Make the changes all together. The long work may have given someone time to put a file there."""
        self.check()
        hashes: dict[str, str] = {}
        changes = {
            name: partial(_write_hashed, content, name, hashes)
            if name in self.names and content is not None
            else content
            for name, content in files.items()
        }
        changes |= self._copies(files)
        if self.source is not None:
            changes[housekeeping(self.folder, "receipt", self.only).name] = partial(self._write_receipt, hashes)
        write_together(self.folder, changes, only=self.only)

    def _copies(self, files: Mapping[str, Content]) -> dict[str, Content]:
        if self.force or not self.keep_copies or self.source is None:
            return {}
        receipt = _read_receipts(self.folder, self.only).get(self.source.command)
        unproven = [self.folder / name for name in self.names if receipt is None or name not in receipt.sha256]
        earlier = {path: path.read_bytes() for path in unproven if path.exists()}
        return {
            f"{path.stem}-earlier-{sha256(path)[:8]}{path.suffix}": content
            for path, content in earlier.items()
            if content != files.get(path.name)
        }

    def _write_receipt(self, hashes: dict[str, str], path: Path) -> None:
        assert self.source is not None
        own = {self.source.command: _Receipt(sha256=hashes, source=self.source)}
        path.write_bytes(_Receipts(commands=_read_receipts(self.folder, self.only) | own).model_dump_json().encode())


def _write_hashed(content: bytes | Callable[[Path], object], name: str, hashes: dict[str, str], path: Path) -> None:
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        content(path)
    hashes[name] = sha256(path)


def _refuse_inside_a_case(folder: Path) -> None:
    for place in (folder.resolve(), *folder.resolve().parents):
        if place.name in (EVIDENCE, DISCLOSED, FOR_DISCLOSURE) and (place.parent / CASE_FILE).exists():
            raise InputError(f"{place}: this is part of a case's record, and is never changed. Choose another folder.")


def refuse_signed(folder: Path) -> None:
    _refuse_inside_a_case(folder)
    if is_signed(folder):
        raise InputError(f"{folder}: a signed report is there, and is never overwritten. Choose another folder.")


@contextmanager
def claim_folder(
    folder: Path, names: Sequence[str], source: Source, *, force: bool = False, recognise: Recognise | None = None
) -> Iterator[Claim]:
    """Lock a folder, and refuse now if any of the named files may not be replaced."""
    with case_lock(folder):
        refuse_signed(folder)
        claim = Claim(folder, names, source, force, recognise)
        claim.check()
        yield claim


@contextmanager
def claim_file(
    path: Path,
    source: Source | None,
    *,
    force: bool = False,
    recognise: Recognise | None = None,
    inputs: Iterable[Path | None] = (),
) -> Iterator[Callable[[Content], None]]:
    """Lock one file, refuse now if it may not be replaced, and yield the function that writes it.

    Not even force replaces one of the `inputs`, or touches a case's evidence.
    """
    place = path.resolve().parent
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Name a file to write.")
    _refuse_inside_a_case(place)
    if path.exists():
        if path.name.lower() in SIGNED_FILES:
            refuse_signed(place)
        if any(each is not None and each.exists() and path.samefile(each) for each in inputs):
            raise InputError(f"{path}: this file is one of the inputs. Choose another name.")
    with locked(path.parent, only=path.name):
        claim = Claim(path.parent, [path.name], source, force, recognise, only=path.name)
        claim.check()
        yield lambda content: claim.write({path.name: content})
