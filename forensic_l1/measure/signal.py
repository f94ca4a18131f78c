"""One channel of audio with its frame tracks, from which any alignment's tokens can be measured."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from forensic_l1.inputs.alignment import unlabelled_table
from forensic_l1.measure.acoustics import tokens, tracks
from forensic_l1.measure.acoustics.quality import Quality, detect_speech, frames_within, measure_quality, stretches
from forensic_l1.measure.alignment import aligner
from forensic_l1.measure.extractors import encoder
from forensic_l1.measure.extractors.chunks import gather, pool_states
from forensic_l1.storage import Array, Arrays, cached, content_key


@dataclass(frozen=True)
class Signal:
    """Each slow stage is kept in `cache`, keyed by its audio and its settings."""

    samples: Array
    cache: Path | None = None

    @cached_property
    def key(self) -> str:
        return content_key(self.samples)

    @cached_property
    def tracks(self) -> tracks.Tracks:
        key = content_key(self.key, tracks.VERSION)
        return tracks.Tracks(**cached(self.cache, "tracks", key, lambda: asdict(tracks.measure_tracks(self.samples))))

    def frames_of(self, table: pd.DataFrame) -> Array:
        return frames_within(table.start_s.to_numpy(), table.end_s.to_numpy(), len(self.tracks.mel))

    def quality(self, table: pd.DataFrame) -> Quality:
        return measure_quality(self.samples, self.tracks, self.frames_of(table))

    def unlabelled(self, allowed: Array | None = None) -> pd.DataFrame:
        allowed = np.ones(len(self.tracks.mel), bool) if allowed is None else allowed
        return unlabelled_table(stretches(detect_speech(self.tracks, allowed)))

    def aligned(
        self, words: list[str], *, narrowband: bool, progress: Callable[[float], None] = lambda _: None
    ) -> pd.DataFrame:
        def compute() -> Arrays:
            table = aligner.align(self.samples, words, narrowband=narrowband, progress=progress)
            return {name: column.to_numpy(None if column.dtype.kind in "if" else str) for name, column in table.items()}

        key = content_key(self.key, words, narrowband, aligner.VERSION)
        return pd.DataFrame(cached(self.cache, "aligned", key, compute))

    def measured(self, table: pd.DataFrame, *, narrowband: bool) -> pd.DataFrame:
        """Add the phonetic measurements, and the reason wherever a token turns out unusable."""

        def compute() -> Arrays:
            ceiling_hz = tokens.choose_ceiling(self.samples, table, narrowband=narrowband)
            columns = tokens.measure_tokens(self.samples, self.tracks, table, ceiling_hz=ceiling_hz)
            return columns | {"speaker_ceiling_hz": np.full(len(table), float(ceiling_hz))}

        labels = table[["sound", "excluded"]].to_numpy(str)
        key = content_key(self.key, table[["start_s", "end_s"]].to_numpy(), labels, narrowband, tokens.VERSION)
        columns = pd.DataFrame(cached(self.cache, "tokens", key, compute), table.index)
        measured = pd.concat([table, columns], axis=1)
        return measured.assign(excluded=tokens.unusable(measured))

    def states(
        self,
        chunks: list[Array],
        table: pd.DataFrame,
        *,
        model: Path,
        threads: int,
        progress: Callable[[float], None] = lambda _: None,
    ) -> Array:
        """The encoder's mean state in each token, having heard only `chunks`."""

        def states_of(steps: Array) -> Array:
            progress(steps[0] / max(1, chunks[-1][-1]))
            return encoder.encode(gather(self.samples, steps), model=model, threads=threads, cache_folder=self.cache)

        return pool_states(chunks, states_of, table.start_s.to_numpy(), table.end_s.to_numpy())
