"""Changing several files all together or not at all.

The new files and copies of the old ones go into a hidden folder, and then a plan that lists them. While the plan is
there the change can be undone, by this process or by the next. Deleting the plan commits the change.
"""

import shutil
import stat
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from forensic_l1.errors import InputError
from forensic_l1.storage.files import flush, sha256, write_atomically
from forensic_l1.storage.housekeeping import housekeeping

Content = bytes | Callable[[Path], object] | None
"""A file's bytes, a function that writes them to the path that it is given, or `None` to remove the file."""

_PLAN = "plan"


class _Step(BaseModel, frozen=True):
    name: str
    number: int
    existed: bool
    sha256: str | None
    """Of the new file. `None` if the step removes one."""


class _Plan(BaseModel, frozen=True):
    steps: list[_Step]


def write_together(folder: Path, files: Mapping[str, Content], *, only: str = "") -> None:
    """Write and remove files, in order. Names may hold a `/`. The caller holds `locked(folder, only=only)`."""
    undo_unfinished(folder, only=only)
    work = housekeeping(folder, "changing", only)
    work.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        steps = [_prepare(folder, work, number, name, files[name]) for number, name in enumerate(files)]
        write_atomically(work / _PLAN, _Plan(steps=steps).model_dump_json())
        for step in steps:
            _take(folder, work, step)
        (work / _PLAN).unlink()
    finally:
        undo_unfinished(folder, only=only)


def _new(work: Path, number: int) -> Path:
    return work / f"new-{number}"


def _old(work: Path, number: int) -> Path:
    return work / f"old-{number}"


def _prepare(folder: Path, work: Path, number: int, name: str, content: Content) -> _Step:
    target, new = folder / name, _new(work, number)
    if target.is_dir():
        raise InputError(f"{target}: a folder has this file's name, so nothing was changed. Move it away.")
    if content is None:
        return _Step(name=name, number=number, existed=target.exists(), sha256=None)
    new.touch(mode=0o600)
    if isinstance(content, bytes):
        new.write_bytes(content)
    else:
        content(new)
    flush(new)
    if existed := target.exists():
        old = _old(work, number)
        shutil.copyfile(target, old)
        flush(old)
        with suppress(OSError):
            shutil.copystat(target, old)
            # Windows could not clear away a copy that is read-only.
            old.chmod(old.stat().st_mode | stat.S_IWUSR)
    return _Step(name=name, number=number, existed=existed, sha256=sha256(new))


def _take(folder: Path, work: Path, step: _Step) -> None:
    target = folder / step.name
    try:
        if step.sha256 is not None:
            target.parent.mkdir(parents=True, exist_ok=True)
            _new(work, step.number).replace(target)
        elif step.existed:
            target.replace(_old(work, step.number))
    except OSError as error:
        raise InputError(
            f"{target}: the file cannot be replaced ({error.strerror or error}), so nothing was changed. Close any "
            "program that has it open, and try again."
        ) from error


def undo_unfinished(folder: Path, *, only: str = "") -> None:
    """Undo a change that was not committed, and clear its scratch files. This too can be killed and repeated."""
    work = housekeeping(folder, "changing", only)
    if (work / _PLAN).exists():
        for step in reversed(_read_plan(folder, work)):
            _undo(folder, work, step)
        (work / _PLAN).unlink()
    shutil.rmtree(work, ignore_errors=True)


def _read_plan(folder: Path, work: Path) -> list[_Step]:
    """A folder may have come from someone else, so its plan must reach nothing outside it."""
    with suppress(ValidationError):
        steps = _Plan.model_validate_json((work / _PLAN).read_bytes()).steps
        places = [work, *((folder / step.name).parent for step in steps)]
        if all(place.resolve().is_relative_to(folder.resolve()) for place in places):
            return steps
    raise InputError(f"{work}: this record of an unfinished change is damaged. Move it away, and check the outputs.")


def _undo(folder: Path, work: Path, step: _Step) -> None:
    target, old = folder / step.name, _old(work, step.number)
    was_taken = not _new(work, step.number).exists()
    edited_since = target.exists() and sha256(target) != step.sha256
    if was_taken and not edited_since:
        if step.existed and old.exists():
            old.replace(target)
        elif not step.existed:
            target.unlink(missing_ok=True)
    if not step.existed and target.parent != folder:
        with suppress(OSError):
            target.parent.rmdir()
