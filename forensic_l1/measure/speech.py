"""A speaker's measured speech: the rows that the evidence systems describe."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from forensic_l1.inputs.phones import SOUNDS, UNLABELLED
from forensic_l1.measure.acoustics.spectra import frame_of, span_rows
from forensic_l1.measure.acoustics.tokens import part_of
from forensic_l1.measure.acoustics.tracks import Tracks, cepstra
from forensic_l1.storage import Array, Arrays

CEPSTRA = 20
SOUND_NAMES = (*SOUNDS, UNLABELLED)
PAUSE = -1
_FLOOR = 1e-5
_PAUSE_S = 0.03
_THIRDS = np.arange(4) / 3


@dataclass(frozen=True)
class Speech:
    """Usable tokens in time order, and the 10 ms frames inside them.

    Every column has a row per token. `row` is its place in the token table; `sound`, `before` and
    `after` index `SOUND_NAMES` or are `PAUSE`; `cepstra` covers the token's three thirds.
    """

    columns: Arrays
    frames: Array
    """Cepstra (c0 replaced by log RMS) and their deltas."""
    frame_counts: Array

    def __len__(self) -> int:
        return len(self.frame_counts)

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def select(self, keep: Array) -> "Speech":
        """Keep the tokens marked in a boolean mask."""
        columns = {name: values[keep] for name, values in self.columns.items()}
        return Speech(columns, self.frames[np.repeat(keep, self.frame_counts)], self.frame_counts[keep])

    def split(self, edges: Array) -> list["Speech"]:
        """The runs of tokens between these places, without copying."""
        frames = np.append(0, np.cumsum(self.frame_counts))
        return [
            Speech(
                {name: values[first:last] for name, values in self.columns.items()},
                self.frames[frames[first] : frames[last]],
                self.frame_counts[first:last],
            )
            for first, last in pairwise(edges)
        ]

    def with_columns(self, **columns: Array) -> "Speech":
        return Speech(self.columns | columns, self.frames, self.frame_counts)

    @property
    def duration_s(self) -> float:
        return float((self["end_s"] - self["start_s"]).sum())

    def to_arrays(self) -> Arrays:
        return self.columns | {"frames": self.frames, "frame_counts": self.frame_counts}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Speech":
        columns = dict(arrays)
        return cls(columns, columns.pop("frames"), columns.pop("frame_counts"))

    @classmethod
    def join(cls, parts: list["Speech"]) -> "Speech":
        if len(parts) == 1:
            return parts[0]
        arrays = [part.to_arrays() for part in parts]
        shared = [name for name in arrays[0] if all(name in each for each in arrays)]
        return cls.from_arrays({name: np.concatenate([each[name] for each in arrays]) for name in shared})


def frame_features(tracks: Tracks, speech: Array) -> Array:
    """Cepstra and deltas of every frame, the same at any recording level."""
    mel = tracks.mel / np.float32(max(tracks.mel[speech].mean(), 1e-20))
    static = cepstra(mel, count=CEPSTRA, floor=_FLOOR)
    static[:, 0] = np.log(mel.mean(axis=1) + _FLOOR)
    padded = np.pad(static, ((2, 2), (0, 0)), "edge")
    deltas = (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
    return np.hstack([static, deltas]).astype(np.float16)


def speech_of(tokens: pd.DataFrame, features: Array, states: Array | None = None) -> Speech:
    """Collect the tokens that are not excluded. `features` comes from `frame_features`."""
    start_s, end_s = tokens.start_s.to_numpy(), tokens.end_s.to_numpy()
    sound = pd.Index(SOUND_NAMES).get_indexer(tokens.sound)
    word_index = tokens.word_index.to_numpy()
    gap_s = np.append(start_s[1:] - end_s[:-1], np.nan)
    joined = gap_s < _PAUSE_S
    thirds = part_of(features[:, :CEPSTRA], start_s[:, None], end_s[:, None], _THIRDS[:-1], _THIRDS[1:])
    columns = {name: tokens[name].to_numpy(np.float32) for name in tokens.select_dtypes("float")}
    columns |= {
        "start_s": start_s,
        "end_s": end_s,
        "row": np.arange(len(tokens)),
        "sound": sound,
        "before": np.where(np.roll(joined, 1), np.roll(sound, 1), PAUSE),
        "after": np.where(joined, np.roll(sound, -1), PAUSE),
        "pause_after_s": gap_s,
        "stress": tokens.stress.to_numpy(),
        "word": tokens.word.to_numpy(str),
        "word_index": word_index,
        "ends_word": word_index != np.append(word_index[1:], -1),
        "cepstra": thirds.astype(np.float16),
    }
    if states is not None:
        columns["states"] = states
    keep = (tokens.excluded == "").to_numpy()
    first = np.clip(frame_of(start_s[keep]), 0, len(features))
    counts = np.clip(frame_of(end_s[keep]), first, len(features)) - first
    return Speech({name: values[keep] for name, values in columns.items()}, features[span_rows(first, counts)], counts)
