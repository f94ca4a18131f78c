"""One writer at a time in a folder. The operating system releases the lock of a process that dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from forensic_l1.errors import InputError
from forensic_l1.storage.housekeeping import housekeeping
from forensic_l1.storage.together import undo_unfinished

_PATIENCE_S = 0.3
"""Long enough for a holder that is just leaving."""


class Busy(InputError):
    """Another command or window is using the folder."""


@contextmanager
def locked(folder: Path, *, only: str = "") -> Iterator[None]:
    """Hold a folder, or `only` one file in it, and first undo whatever a killed holder left unfinished.

    It is not re-entrant. A folder that it had to make is removed again if nothing was written there.
    """
    import filelock

    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file. Name a folder for the outputs.")
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    path = housekeeping(folder, "lock", only)
    lock = filelock.FileLock(path, thread_local=False)
    try:
        lock.acquire(timeout=_PATIENCE_S)
    except filelock.Timeout as error:
        raise Busy(
            f"{folder / only}: another command or window is using this. Wait for it, close it, or choose another name."
        ) from error
    try:
        undo_unfinished(folder, only=only)
        yield
    finally:
        # Removing the file while it is held is safe, since filelock does not accept a lock on a removed file.
        with suppress(OSError):
            path.unlink()
        lock.release()
        # Windows removes only a file that nobody has open, so there it is safe afterwards.
        if os.name == "nt":
            with suppress(OSError):
                path.unlink()
        with suppress(OSError):
            for each in made:
                each.rmdir()


def settle(folder: Path) -> None:
    """Before reading a folder, undo a change that was killed. Otherwise this writes nothing."""
    if housekeeping(folder, "changing").exists():
        with suppress(Busy), locked(folder):
            pass
