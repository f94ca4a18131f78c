"""One channel of audio with its frame tracks."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar, cast

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from forensic_l1.inputs.alignment import unlabelled_table
from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.measure.acoustics import tracks
from forensic_l1.measure.acoustics.quality import Quality, detect_speech, frames_within, measure_quality, stretches
from forensic_l1.storage import Array, cached, content_key

Work = TypeVar("Work", bound=Callable[..., object])


def one_blas_thread(work: Work) -> Work:
    """BLAS rounds differently with more threads, and every interface must give the very same numbers."""
    return cast(Work, threadpool_limits.wrap(1, "blas")(work))


@dataclass(frozen=True)
class Signal:
    samples: Array
    cache: Path | None = None
    """Where slow work on this audio is kept, keyed by the audio and the settings."""

    @cached_property
    def key(self) -> str:
        return content_key(self.samples)

    @cached_property
    @one_blas_thread
    def tracks(self) -> tracks.Tracks:
        key = content_key(self.key, tracks.VERSION)
        return tracks.Tracks(**cached(self.cache, "tracks", key, lambda: asdict(tracks.measure_tracks(self.samples))))

    @property
    def duration_s(self) -> float:
        return len(self.samples) / RATE_HZ

    @property
    def frame_count(self) -> int:
        return len(self.tracks.mel)

    def frames_of(self, table: pd.DataFrame) -> Array:
        return frames_within(table.start_s.to_numpy(), table.end_s.to_numpy(), self.frame_count)

    def quality(self, table: pd.DataFrame) -> Quality:
        return measure_quality(self.samples, self.tracks, self.frames_of(table))

    def unlabelled(self, allowed: Array | None = None) -> pd.DataFrame:
        """The speech in these frames, or in all, as stand-in tokens of about 100 ms."""
        allowed = np.ones(self.frame_count, bool) if allowed is None else allowed
        return unlabelled_table(stretches(detect_speech(self.tracks, allowed)))
