"""A speaker's measured speech: the rows that the evidence systems describe."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forensic_l1.inputs.phones import SOUNDS, UNLABELLED, VOWELS
from forensic_l1.measure.acoustics.spectra import frame_of, span_rows
from forensic_l1.storage import Array, Arrays

SOUND_NAMES = (*SOUNDS, UNLABELLED)
PAUSE = -1
COLUMNS = (
    "row",
    "start_s",
    "end_s",
    "sound",
    "before",
    "after",
    "ordinal",
    "stress",
    "word",
    "word_index",
    "ends_word",
    "pause_after_s",
)
"""`row` is the token's place in the token table. `sound`, `before` and `after` index `SOUND_NAMES` or are `PAUSE`.
`ordinal` counts, from 1, the word's vowels or its tokens of this consonant, excluded ones included."""
_PAUSE_S = 0.03
_FRAMES = "frames."


@dataclass(frozen=True)
class Speech:
    """Usable tokens in time order, and the 10 ms frames inside them."""

    columns: Arrays
    """`COLUMNS` and the extractors' features, each with a row per token."""
    frames: Arrays
    frame_counts: Array

    def __post_init__(self) -> None:
        if missing := set(COLUMNS) - set(self.columns):
            raise ValueError(f"the speech lacks the columns {sorted(missing)}")
        if any(len(values) != len(self) for values in self.columns.values()):
            raise ValueError("the columns are not a row per token")

    def __len__(self) -> int:
        return len(self.frame_counts)

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def select(self, keep: Array) -> "Speech":
        """Keep the tokens marked in a boolean mask."""
        return self._part(keep, np.repeat(keep, self.frame_counts))

    def runs(self, spans: Iterable[tuple[int, int]]) -> list["Speech"]:
        """The tokens from each first place up to each last, without copying."""
        frames = np.append(0, np.cumsum(self.frame_counts))
        return [self._part(slice(first, last), slice(frames[first], frames[last])) for first, last in spans]

    def _part(self, tokens: Array | slice, frames: Array | slice) -> "Speech":
        return Speech(
            {name: values[tokens] for name, values in self.columns.items()},
            {name: values[frames] for name, values in self.frames.items()},
            self.frame_counts[tokens],
        )

    def with_columns(self, **columns: Array) -> "Speech":
        return Speech(self.columns | columns, self.frames, self.frame_counts)

    @property
    def duration_s(self) -> float:
        return float((self["end_s"] - self["start_s"]).sum())

    def to_arrays(self) -> Arrays:
        frames = {_FRAMES + name: values for name, values in self.frames.items()}
        return self.columns | frames | {"frame_counts": self.frame_counts}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Speech":
        columns = dict(arrays)
        frame_counts = columns.pop("frame_counts")
        frames = {name.removeprefix(_FRAMES): columns.pop(name) for name in arrays if name.startswith(_FRAMES)}
        return cls(columns, frames, frame_counts)

    @classmethod
    def join(cls, parts: Sequence["Speech"]) -> "Speech":
        if len(parts) == 1:
            return parts[0]
        arrays = [part.to_arrays() for part in parts]
        return cls.from_arrays({name: np.concatenate([each[name] for each in arrays]) for name in arrays[0]})


def speech_of(tokens: pd.DataFrame, vectors: Arrays, frames: Arrays) -> Speech:
    """Collect the tokens that are not excluded. `frames` have a row for every 10 ms of the recording."""
    start_s, end_s = tokens.start_s.to_numpy(), tokens.end_s.to_numpy()
    sound = pd.Index(SOUND_NAMES).get_indexer(tokens.sound)
    word_index = tokens.word_index.to_numpy()
    gap_s = np.append(start_s[1:] - end_s[:-1], np.nan)
    joined = gap_s < _PAUSE_S
    kind = np.where((sound >= 0) & (sound < len(VOWELS)), 0, sound)
    columns = {name: tokens[name].to_numpy(np.float32) for name in tokens.select_dtypes("float")}
    columns |= vectors | {
        "row": np.arange(len(tokens)),
        "start_s": start_s,
        "end_s": end_s,
        "sound": sound,
        "before": np.where(np.roll(joined, 1), np.roll(sound, 1), PAUSE),
        "after": np.where(joined, np.roll(sound, -1), PAUSE),
        "ordinal": pd.Series(kind).groupby([word_index, kind]).cumcount().to_numpy() + 1,
        "stress": tokens.stress.to_numpy(),
        "word": tokens.word.to_numpy(str),
        "word_index": word_index,
        "ends_word": word_index != np.append(word_index[1:], -1),
        "pause_after_s": gap_s,
    }
    keep = (tokens.excluded == "").to_numpy()
    frame_count = min(map(len, frames.values()), default=0)
    first = np.clip(frame_of(start_s[keep]), 0, frame_count)
    counts = np.clip(frame_of(end_s[keep]), first, frame_count) - first
    rows = span_rows(first, counts)
    return Speech(
        {name: values[keep] for name, values in columns.items()},
        {name: track[rows] for name, track in frames.items()},
        counts,
    )
