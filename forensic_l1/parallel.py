"""Spreading work over the cores with joblib, or over a Dask cluster."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from forensic_l1.errors import InputError

Progress = Callable[[str, float], None]
"""Told what is being done, and the share of it that is finished."""

_WATCH_EVERY_S = 0.2

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def no_progress(stage: str, share: float) -> None:
    """Ignore progress."""


def spread(
    work: Callable[[Item], Outcome],
    items: Sequence[Item],
    stage: str,
    progress: Progress = no_progress,
    *,
    serial: bool = False,
) -> Iterator[Outcome]:
    """Yield `work(item)` for each item, in order. `joblib.parallel_config` can choose the back end."""
    import joblib

    jobs = (
        1
        if serial or len(items) < 2
        else joblib.parallel.get_active_backend()[1] or min(len(items), joblib.cpu_count())
    )
    progress(stage, 0)
    parallel = joblib.Parallel(
        jobs,
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,
        initializer=die_with,
        initargs=(os.getpid(),),
    )
    outcomes = parallel(joblib.delayed(_numbered)(work, number, item) for number, item in enumerate(items))
    waiting: dict[int, Outcome] = {}
    due = 0
    for done, (number, outcome) in enumerate(outcomes, 1):
        progress(stage, done / len(items))
        waiting[number] = outcome
        while due in waiting:
            yield waiting.pop(due)
            due += 1


def die_with(parent_id: int) -> None:
    """End this process as soon as its parent has ended. A killed parent cannot tell its workers to stop."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_WATCH_EVERY_S)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _numbered(work: Callable[[Item], Outcome], number: int, item: Item) -> tuple[int, Outcome]:
    return number, work(item)


@contextmanager
def workers(jobs: int | None = None, dask: str | None = None) -> Iterator[None]:
    """Limit the number of processes, or use the Dask scheduler at an address (`local` starts one)."""
    import joblib

    if dask is None:
        with joblib.parallel_config(n_jobs=jobs):
            yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("Dask is not installed. Install the product with its [dask] extra.") from error
    local: dict[str, Any] = {"threads_per_worker": 1, "n_workers": jobs, "dashboard_address": None}
    with Client(**local) if dask == "local" else Client(dask), joblib.parallel_config("dask", n_jobs=-1):
        yield
