"""From one voice's speech to its English words and the stretches that are not English."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from math import ceil
from pathlib import Path

import joblib
import numpy as np
from pydantic import TypeAdapter

from forensic_l1.measure.transcription import language
from forensic_l1.measure.transcription.cues import BATCH, Cues, encode, gather_cues, look
from forensic_l1.measure.transcription.hearing import Hearing
from forensic_l1.measure.transcription.model import MODEL
from forensic_l1.measure.transcription.pieces import Window, cut_pieces, pack
from forensic_l1.measure.transcription.whisper import Whisper
from forensic_l1.measure.transcription.words import Word, utterances
from forensic_l1.storage import Array, Arrays, cached, content_key

STAGE = "heard"
"""The cache's subfolder."""
_VERSION = 1
_WINDOW_FRAMES = 1400
"""Attention costs the square of a window's length, so half of Whisper's 30 s is quicker, and it errs no more."""
_MOST_WORKERS = 4
"""Each takes half a gigabyte."""
_FIRST_PASS_SHARE = 0.95
_STORED = TypeAdapter(list[Cues])

Work = Callable[[Whisper, Sequence[Window]], list[Cues]]


def listen(
    samples: Array,
    speech: Array,
    breaks: Array,
    *,
    model: Path,
    threads: int,
    cache: Path | None,
    progress: Callable[[float], None],
    transcribe: bool = True,
) -> Hearing:
    """Hear the frames of 16 kHz `samples` that are marked in `speech`, and none that is marked in `breaks`.

    `threads` is 0 for all cores. `progress` is called on the caller's thread, and may raise to cancel.
    """
    pieces = cut_pieces(samples, speech, breaks)
    if not pieces:
        progress(1)
        return Hearing((), ())
    runner = _Runner(model, min(threads or joblib.cpu_count(), _MOST_WORKERS), cache)
    windows = pack(pieces, _WINDOW_FRAMES)
    cues = runner.run(gather_cues, windows, lambda share: progress(share * _FIRST_PASS_SHARE))
    descriptions = language.describe_foreign(pieces, cues)
    said: dict[int, list[Word]] = {}
    if transcribe:
        english = {piece.first: each for piece, each, foreign in zip(pieces, cues, descriptions) if not foreign}
        said = {first: _best_words(each) for first, each in english.items()}
        # Beside another language, Whisper skips English and mixes translation into it.
        mixed = [window for window in windows if any(piece.first not in english for piece in window.pieces)]
        again = [piece for window in mixed for piece in window.pieces if piece.first in english]
        heard = runner.run(_hear_once, pack(again, _WINDOW_FRAMES), lambda _: progress(_FIRST_PASS_SHARE))
        said |= {piece.first: each.first.words for piece, each in zip(again, heard) if each.first.words}
    progress(1)
    words = [said.get(piece.first, []) for piece in pieces]
    return Hearing(utterances(pieces, words), language.stretches(pieces, descriptions, breaks))


def _hear_once(whisper: Whisper, windows: Sequence[Window]) -> list[Cues]:
    return [Cues(each, None) for each in look(whisper, windows, encode(whisper, windows))]


def _best_words(cues: Cues) -> list[Word]:
    """Words are heard better in context, but Whisper sometimes skips a piece there."""
    if cues.first.words or cues.second is None:
        return cues.first.words
    return cues.second.alone.words


class _Runner:
    """Works through windows in batches, on several threads, keeping each batch's outcome in the cache."""

    def __init__(self, model: Path, workers: int, cache: Path | None) -> None:
        self._whisper = Whisper(model, workers=workers)
        self._workers = workers
        self._cache = cache

    def run(self, work: Work, windows: Sequence[Window], progress: Callable[[float], None]) -> list[Cues]:
        # An even number of batches keeps two cores busy to the end. It must not depend on the machine.
        count = min(2 * ceil(len(windows) / (2 * BATCH)), len(windows))
        batches = [windows[len(windows) * n // count : len(windows) * (n + 1) // count] for n in range(count)]
        with ThreadPoolExecutor(self._workers) as pool:
            futures = [pool.submit(self._cached, work, batch) for batch in batches]
            try:
                waiting = set(futures)
                while waiting:
                    progress(1 - len(waiting) / len(futures))
                    done, waiting = wait(waiting, timeout=0.5, return_when=FIRST_EXCEPTION)
                    for future in done:
                        future.result()
            except BaseException:
                self._whisper.stop()
                pool.shutdown(cancel_futures=True)
                raise
        return [each for future in futures for each in future.result()]

    def _cached(self, work: Work, batch: Sequence[Window]) -> list[Cues]:
        def compute() -> Arrays:
            return {"cues": np.frombuffer(_STORED.dump_json(work(self._whisper, batch)), np.uint8)}

        sounds = [part for window in batch for piece in window.pieces for part in (piece.samples, piece.speech)]
        key = content_key(MODEL.sha256, _VERSION, work.__name__, [window.offsets() for window in batch], *sounds)
        return _STORED.validate_json(cached(self._cache, STAGE, key, compute)["cues"].tobytes())
