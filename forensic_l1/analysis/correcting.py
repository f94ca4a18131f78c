"""Finding the tokens that the analyst's corrections name, and applying them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from forensic_l1.analysis.measuring import Measured
from forensic_l1.case.file import Anchor, CaseFile, Correction
from forensic_l1.measure.acoustics.tokens import NO_FORMANTS, unusable
from forensic_l1.measure.extractors.acoustics import Acoustics
from forensic_l1.measure.features import Features

ANALYST = "analyst: "
_SHARED_BOUNDARY_S = 1e-4


@dataclass(frozen=True)
class Corrected:
    measured: Measured
    lost: tuple[Correction, ...]
    """Those that found no token. They are never applied to another."""


def corrected(measured: Measured, file: CaseFile, corrections: Sequence[Correction]) -> Corrected:
    """Apply some of a case's corrections to its measurements."""
    audio = [each.audio.sha256 for each in file.recordings]
    lost = [each for each in corrections if each.anchor.audio_sha256 not in audio]
    recordings = []
    for sha256, features in zip(audio, measured.recordings):
        if own := [each for each in corrections if each.anchor.audio_sha256 == sha256]:
            editor = _Editor(features)
            lost += [each for each in own if not editor.apply(each)]
            features = editor.finished()
        recordings.append(features)
    return Corrected(replace(measured, recordings=tuple(recordings)), tuple(lost))


def find_token(tokens: pd.DataFrame, anchor: Anchor) -> int | None:
    """The row of the token that has the anchor's sound and word, and is being said at its time."""
    for row in np.flatnonzero((tokens.start_s.to_numpy() <= anchor.at_s) & (anchor.at_s <= tokens.end_s.to_numpy())):
        if (tokens.sound.iloc[row], tokens.word.iloc[row]) == (anchor.sound, anchor.word):
            return int(row)
    return None


class _Editor:
    """Collects one recording's changes, so that each token is measured again only once."""

    def __init__(self, features: Features) -> None:
        self.features, self.tokens = features, features.tokens.copy()
        self.moved: set[int] = set()
        self.ceilings_hz: dict[int, float] = {}
        self.formants_hz: dict[int, dict[str, float]] = {}
        self.exclusions: dict[int, str] = {}

    def apply(self, correction: Correction) -> bool:
        """Whether it found its token, among the tokens as they now stand or as they were."""
        row = find_token(self.tokens, correction.anchor)
        if row is None:
            row = find_token(self.features.tokens, correction.anchor)
        if row is None:
            return False
        if not correction.values:
            self.exclusions[row] = ANALYST + correction.reason
        for name, value in correction.values.items():
            if name in ("start_s", "end_s"):
                self._move(row, name, value)
            elif name == "ceiling_hz":
                self.ceilings_hz[row] = value
                self.formants_hz.pop(row, None)
            else:
                self.formants_hz.setdefault(row, {})[name] = value
        return True

    def _move(self, row: int, edge: str, time_s: float) -> None:
        """A boundary that is shared with a neighbour, or pushed into one, moves for both."""
        tokens = self.tokens
        step, facing = (-1, "end_s") if edge == "start_s" else (1, "start_s")
        if 0 <= row + step < len(tokens):
            other_s = tokens.at[row + step, facing]
            if abs(other_s - tokens.at[row, edge]) < _SHARED_BOUNDARY_S or step * (time_s - other_s) > 0:
                tokens.at[row + step, facing] = time_s
                self.moved.add(row + step)
        tokens.at[row, edge] = time_s
        self.moved.add(row)

    def finished(self) -> Features:
        vectors, moved = dict(self.features.vectors), sorted(self.moved)
        for extractor, listener in self.features.listeners.items():
            if isinstance(listener, Acoustics):
                self._measure_again(listener)
            elif moved:
                found = listener.describe(self.tokens.iloc[moved])
                for name in extractor.columns:
                    self.tokens.loc[moved, name] = found[name]
                for name in extractor.vectors:
                    vectors[name] = vectors[name].copy()
                    vectors[name][moved] = found[name]
        # Speech that is not the speaker's stays marked as such, whatever else is said of it.
        theirs = self.features.phones.heard.index
        for row, reason in self.exclusions.items():
            if row in theirs:
                self.tokens.at[row, "excluded"] = reason
        return replace(self.features, tokens=self.tokens, vectors=vectors)

    def _measure_again(self, acoustics: Acoustics) -> None:
        """The analyst can also set this extractor's ceiling, or overrule its formants."""
        tokens = self.tokens
        for row in self.moved | self.ceilings_hz.keys():
            for name, values in acoustics.measure(tokens.iloc[[row]], ceiling_hz=self.ceilings_hz.get(row)).items():
                tokens.at[row, name] = values[0].item()
        for row, formants_hz in self.formants_hz.items():
            tokens.at[row, "doubt"] = ""
            for name, value in formants_hz.items():
                tokens.at[row, name] = value
        tokens["excluded"] = unusable(tokens.assign(excluded=tokens.excluded.replace(NO_FORMANTS, "")))
