"""`cepstra`: the spectral shape of every frame, and of each third of a token."""

from functools import cached_property

import numpy as np
import pandas as pd

from forensic_l1.measure.acoustics.tokens import part_of
from forensic_l1.measure.acoustics.tracks import Tracks, cepstra
from forensic_l1.measure.extractors.base import Extractor, Listener, Report, no_report
from forensic_l1.storage import Array, Arrays

COUNT = 20
_FLOOR = 1e-5
_THIRDS = np.arange(4) / 3


def frame_features(tracks: Tracks, speech: Array) -> Array:
    """Cepstra (c0 replaced by log RMS) and deltas of every frame, the same at any recording level."""
    mel = tracks.mel / np.float32(max(tracks.mel[speech].mean(), 1e-20))
    static = cepstra(mel, count=COUNT, floor=_FLOOR)
    static[:, 0] = np.log(mel.mean(axis=1) + _FLOOR)
    padded = np.pad(static, ((2, 2), (0, 0)), "edge")
    deltas = (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
    return np.hstack([static, deltas]).astype(np.float16)


class Cepstra(Listener):
    @cached_property
    def _track(self) -> Array:
        signal = self.heard.signal
        return frame_features(signal.tracks, signal.frames_of(self.heard.tokens))

    @property
    def frames(self) -> Arrays:
        return {"cepstra": self._track}

    def describe(self, tokens: pd.DataFrame, report: Report = no_report) -> Arrays:
        start_s, end_s = tokens.start_s.to_numpy()[:, None], tokens.end_s.to_numpy()[:, None]
        thirds = part_of(self._track[:, :COUNT], start_s, end_s, _THIRDS[:-1], _THIRDS[1:])
        return {"cepstra": thirds.astype(np.float16)}


CEPSTRA = Extractor("cepstra", 1, "Measuring the sounds", Cepstra, vectors=("cepstra",))
