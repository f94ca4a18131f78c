"""Measuring copies of one reference speaker, each as a case would be measured, into the cache."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from forensic_l1.building.channels import degrade
from forensic_l1.building.sources import MIN_TOKENS, Source, read_source
from forensic_l1.errors import Mismatch
from forensic_l1.measure.acoustics.fingerprint import fingerprint
from forensic_l1.measure.extractors.chunks import chunk_steps, gather, span_of
from forensic_l1.measure.features import Features, Toolkit, extract
from forensic_l1.measure.phones import PhoneSource
from forensic_l1.measure.pipeline import measure
from forensic_l1.measure.pretrained import Runtime
from forensic_l1.measure.selection import Selection, select
from forensic_l1.measure.signal import Signal
from forensic_l1.measure.speech import Speech
from forensic_l1.measure.words import Words, find_words
from forensic_l1.reference.conditions import band_of
from forensic_l1.storage import Array, Arrays, cache_folder, cached, content_key
from forensic_l1.systems import extractors_for


@dataclass(frozen=True)
class Copy:
    """A speaker's speech through one channel. In each part, no extractor has heard the words outside it."""

    whole: Speech
    halves: tuple[Speech, Speech]
    quarter: Speech
    snr_db: float

    def reduced_to(self, whole: Speech) -> "Copy":
        """Keep, in every part, only the tokens that this new whole has."""
        first, second, quarter = (
            part.select(np.isin(part["row"], whole["row"])) for part in (*self.halves, self.quarter)
        )
        return Copy(whole, (first, second), quarter, self.snr_db)


@dataclass(frozen=True)
class Speaker:
    """Where a speaker's files and measurements are. It is cheap to send to another process."""

    name: str
    files: tuple[Path, ...]
    fold: int
    cache: Path
    toolkit: Toolkit
    key: str = ""

    def copy(self, channel: str, phones: PhoneSource) -> Copy | None:
        """`None` if the aligner or the checks refused it."""
        return Studio(self).copy(channel, phones)

    @property
    def seed(self) -> int:
        return int(content_key(self.name), 16)

    @property
    def quarter_number(self) -> int:
        """Speakers differ in which quarter stands for short speech, so the effect of the text counts as error."""
        return self.seed % 4


def speakers_of(table: pd.DataFrame, toolkit: Toolkit | None = None) -> list[Speaker]:
    """From a corpus's table, with their keys once it has been screened."""
    toolkit = toolkit or Toolkit(extractors_for(()), threads=1)
    return [
        Speaker(row["speaker"], tuple(row["files"]), row["fold"], cache_folder(), toolkit, row.get("key", ""))
        for row in table.to_dict("records")
    ]


class Studio:
    """Decodes and degrades a speaker's audio at most once, and only if something is missing from the cache."""

    def __init__(self, speaker: Speaker) -> None:
        self.speaker = speaker
        self._signals: dict[str, Signal] = {}

    @cached_property
    def _source(self) -> Source:
        return read_source(self.speaker.files, self.speaker.cache)

    def _signal(self, channel: str) -> Signal:
        if channel not in self._signals:
            samples, speaker = self._source.samples, self.speaker
            speech = gather(samples, np.concatenate(chunk_steps(self._source.tokens)))
            degraded = degrade(samples, channel, fold=speaker.fold, seed=speaker.seed, speech=speech)
            self._signals[channel] = Signal(degraded, speaker.cache)
        return self._signals[channel]

    def survey(self) -> Arrays:
        """What the recording is like as it stands."""

        def compute() -> Arrays:
            source, signal = self._source, self._signal("clean")
            return {
                "bandwidth_hz": np.array(signal.quality(source.tokens).bandwidth_hz),
                "format": np.array(source.format),
                "fingerprint": fingerprint(signal.tracks),
                "audio_key": np.array(signal.key),
                "words": np.array(source.words),
            }

        return cached(self.speaker.cache, "survey", self.speaker.key, compute)

    def copy(self, channel: str, phones: PhoneSource) -> Copy | None:
        speaker = self.speaker
        key = content_key(speaker.key, speaker.name, speaker.fold, channel, phones, speaker.toolkit.versions)
        stored = cached(speaker.cache, "speech", key, lambda: self._measure(channel, phones))
        if not stored:
            return None
        whole = Speech.from_arrays(_unprefixed(stored, "whole"))
        first, second, quarter = (_part(whole, _unprefixed(stored, name)) for name in ("first", "second", "quarter"))
        return Copy(whole, (first, second), quarter, float(stored["snr_db"]))

    def _measure(self, channel: str, phones: PhoneSource) -> Arrays:
        toolkit, runtime = self.speaker.toolkit, Runtime(threads=1)
        try:
            selection = select(self._source.exhibit(self._signal(channel), phones), runtime)
            if band_of(channel) == "narrow":
                selection = selection.band_limited()
            # Only labelled speech is ever scored whole, so the rest is spared the costliest extractors.
            for_whole = toolkit.only(hearing_context=False) if phones == "none" else toolkit
            features = measure(selection, _words(selection, runtime), for_whole, runtime)
        except Mismatch:
            return {}
        if (features.tokens.excluded == "").sum() < MIN_TOKENS / 2:
            return {}
        stored = _prefixed(features.speech().to_arrays(), "whole") | {"snr_db": np.array(selection.quality.snr_db)}
        middle_s = ((features.tokens.start_s + features.tokens.end_s) / 2).to_numpy()
        for name, (start_s, end_s) in self._parts_s().items():
            rows = np.flatnonzero((start_s < middle_s) & (middle_s <= end_s))
            stored |= _prefixed(_heard_alone(features, rows, toolkit), name)
        return stored

    def _parts_s(self) -> dict[str, tuple[float, float]]:
        """The parts are cut at the source's words, so that readers of one text say the same in each."""
        halves = chunk_steps(self._source.tokens, multiple_of=2)
        middle_s = span_of(halves[len(halves) // 2])[0]
        quarters, number = chunk_steps(self._source.tokens, multiple_of=4), self.speaker.quarter_number
        start_s, end_s = span_of(quarters[number * len(quarters) // 4])
        quarter_s = (max(start_s, middle_s), end_s) if number >= 2 else (start_s, min(end_s, middle_s))
        return {"first": (-np.inf, middle_s), "second": (middle_s, np.inf), "quarter": quarter_s}


def _words(selection: Selection, runtime: Runtime) -> Words:
    """The speaker's own text shows that they speak English, so a copy with no text need not be listened to."""
    return Words((), selection.allowed, "") if selection.source == "none" else find_words(selection, runtime)


def _heard_alone(features: Features, rows: Array, toolkit: Toolkit) -> Arrays:
    """Which of these tokens are usable, and those of their features that change when nothing else is heard."""
    usable = (features.tokens.excluded.iloc[rows] == "").to_numpy()
    if not usable.any():
        return {"row": rows[usable]}
    part = replace(features.phones, tokens=features.tokens.iloc[rows])
    alone = extract(features.selection, features.words, part, toolkit.only(hearing_context=True))
    declared = [name for extractor in alone.listeners for name in (*extractor.columns, *extractor.vectors)]
    speech = alone.speech()
    return {"row": rows[usable]} | {name: speech[name] for name in declared}


def _part(whole: Speech, own_columns: Arrays) -> Speech:
    return whole.select(np.isin(whole["row"], own_columns["row"])).with_columns(**own_columns)


def _prefixed(arrays: Arrays, prefix: str) -> Arrays:
    return {f"{prefix}.{name}": values for name, values in arrays.items()}


def _unprefixed(arrays: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(f"{prefix}."): each for name, each in arrays.items() if name.startswith(f"{prefix}.")}
