"""Working through windows in batches, on several threads, keeping each batch's outcome in the cache."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from math import ceil
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import joblib
import numpy as np
from pydantic import TypeAdapter

from forensic_l1.measure.transcription.model import MODEL
from forensic_l1.measure.transcription.pieces import Window
from forensic_l1.measure.transcription.whisper import Whisper
from forensic_l1.storage import Arrays, cached, content_key

STAGE = "heard"
"""The cache's subfolder."""
_VERSION = 2
_BATCH = 8
_MOST_WORKERS = 4
"""Each takes over half a gigabyte."""
_PROGRESS_EVERY_S = 0.5

Outcome = TypeVar("Outcome")
Work = Callable[[Whisper, Sequence[Window]], list[Outcome]]


class Batches:
    def __init__(self, model: Path, *, threads: int, cache: Path | None, progress: Callable[[float], None]) -> None:
        self._workers = min(threads or joblib.cpu_count(), _MOST_WORKERS)
        self._whisper = Whisper(model, workers=self._workers)
        self._cache = cache
        self._progress = progress
        self._done = 0.0

    def run(self, work: Work[Outcome], windows: Sequence[Window], *, until: float) -> list[Outcome]:
        """The outcomes in order. Progress goes on from where it stood to `until`."""
        # An even number of batches keeps two cores busy to the end. It must not depend on the machine.
        count = min(2 * ceil(len(windows) / (2 * _BATCH)), len(windows))
        batches = [windows[len(windows) * n // count : len(windows) * (n + 1) // count] for n in range(count)]
        with ThreadPoolExecutor(self._workers) as pool:
            try:
                futures = [pool.submit(self._cached, work, batch) for batch in batches]
                self._await(futures, until)
            except BaseException:
                self._whisper.stop()
                pool.shutdown(cancel_futures=True)
                raise
        return [each for future in futures for each in future.result()]

    def _await(self, futures: list[Future[Any]], until: float) -> None:
        waiting = set(futures)
        while waiting:
            self._progress(self._done + (until - self._done) * (1 - len(waiting) / len(futures)))
            finished, waiting = wait(waiting, _PROGRESS_EVERY_S, FIRST_EXCEPTION)
            for future in finished:
                future.result()
        self._done = until

    def _cached(self, work: Work[Outcome], batch: Sequence[Window]) -> list[Outcome]:
        stored = TypeAdapter(get_type_hints(work)["return"])

        def compute() -> Arrays:
            return {"json": np.frombuffer(stored.dump_json(work(self._whisper, batch)), np.uint8)}

        starts = [[piece.first for piece in window.pieces] for window in batch]
        sounds = [part for window in batch for piece in window.pieces for part in (piece.samples, piece.speech)]
        key = content_key(MODEL.sha256, _VERSION, work.__name__, starts, *sounds)
        return stored.validate_json(cached(self._cache, STAGE, key, compute)["json"].tobytes())
