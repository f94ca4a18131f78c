"""Measuring one reference speaker through every channel, into the cache."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from forensic_l1.building.channels import degrade
from forensic_l1.errors import InputError, Mismatch
from forensic_l1.inputs.audio import RATE_HZ, Audio, read_audio
from forensic_l1.inputs.files import companion
from forensic_l1.inputs.spelling import read_transcript, spoken_words
from forensic_l1.inputs.textgrids import read_textgrid
from forensic_l1.measure.acoustics import tokens, tracks
from forensic_l1.measure.acoustics.fingerprint import fingerprint
from forensic_l1.measure.alignment import aligner
from forensic_l1.measure.alignment.fit import fitted
from forensic_l1.measure.extractors import encoder
from forensic_l1.measure.extractors.chunks import chunk_steps, gather, span_of
from forensic_l1.measure.signal import Signal
from forensic_l1.measure.speech import Speech, frame_features, speech_of
from forensic_l1.reference.conditions import Phones, band_of
from forensic_l1.storage import Array, Arrays, cache_folder, cached, content_key, sha256

VERSION = 2
MAX_WORDS = 140
MAX_TOKENS = 520
"""A speaker contributes about 45 s of speech at most, so that no one outweighs the others."""
_MIN_TOKENS = 40


@dataclass(frozen=True)
class Speaker:
    """Where a speaker's files and measurements are. It is cheap to send to another process."""

    name: str
    files: tuple[Path, ...]
    fold: int
    cache: Path
    model: Path | None
    key: str = ""

    def speech(self, channel: str, phones: Phones) -> Speech | None:
        """The measured speech, or `None` if the aligner or the checks refused it."""
        arrays = Session(self).measured(channel, phones)
        whole = {name: values for name, values in arrays.items() if not name.startswith("quarter_")}
        return Speech.from_arrays(whole) if whole else None

    def quarter(self, speech: Speech, channel: str, phones: Phones) -> Speech:
        """The quarter of `speech` that stands for a short recording, as the encoder hears it with nothing around it."""
        alone = Session(self).measured(channel, phones)
        part = speech.select(np.isin(speech["row"], alone["quarter_rows"]))
        if "states" not in part.columns:
            return part
        return part.with_columns(states=alone["quarter_states"][np.searchsorted(alone["quarter_rows"], part["row"])])

    @property
    def seed(self) -> int:
        return int(content_key(self.name), 16)


def speakers_of(table: pd.DataFrame, model: Path | None = None) -> list[Speaker]:
    """From a corpus's table, with their keys once it has been screened."""
    rows = table.to_dict("records")
    return [
        Speaker(row["speaker"], tuple(row["files"]), row["fold"], cache_folder(), model, row.get("key", ""))
        for row in rows
    ]


def source_key(files: tuple[Path, ...]) -> str:
    sources = [path for file in files for path in (file, companion(file, ".TextGrid"), companion(file, ".txt")) if path]
    versions = (VERSION, tracks.VERSION, tokens.VERSION, aligner.VERSION, encoder.LAYERS)
    return content_key(*map(sha256, sources), versions)


class Session:
    """Decodes and degrades a speaker's audio at most once, and only if something is missing from the cache."""

    def __init__(self, speaker: Speaker) -> None:
        self.speaker = speaker
        self._takes: dict[str, Signal] = {}

    def survey(self) -> Arrays:
        """What the recording is like as it stands."""

        def compute() -> Arrays:
            audio, table = self._source
            take = self._take("clean")
            facts = asdict(take.quality(table)) | {"format": f"{audio.codec} at {audio.source_rate_hz} Hz"}
            return {name: np.array(value) for name, value in facts.items()} | {
                "fingerprint": fingerprint(take.tracks),
                "audio_key": np.array(take.key),
                "words": np.array(self._words),
            }

        return cached(self.speaker.cache, "survey", self.speaker.key, compute)

    def measured(self, channel: str, phones: Phones) -> Arrays:
        speaker = self.speaker
        key = content_key(speaker.key, speaker.name, speaker.fold, channel, phones, speaker.model is not None)
        return cached(speaker.cache, "speech", key, lambda: self._measure(channel, phones))

    def _measure(self, channel: str, phones: Phones) -> Arrays:
        take, narrowband = self._take(channel), band_of(channel) == "narrow"
        try:
            table = self._tokens(take, phones, narrowband)
        except Mismatch:
            return {}
        if (table.excluded == "").sum() < _MIN_TOKENS / 2:
            return {}
        model = self.speaker.model
        states = take.states(self._chunks, table, model=model, threads=1) if model else None
        speech = speech_of(table, frame_features(take.tracks, take.frames_of(table)), states)
        middle_s = (speech["start_s"] + speech["end_s"]) / 2
        second_half = middle_s > span_of(self._chunks[len(self._chunks) // 2])[0]
        snr_db = np.full(len(speech), take.quality(table).snr_db, np.float32)
        arrays = speech.with_columns(second_half=second_half, snr_db=snr_db).to_arrays()

        # Speakers differ in which quarter is theirs, so the effect of the text counts as error.
        quarters, number = chunk_steps(self._source[1], multiple_of=4), self.speaker.seed % 4
        steps = quarters[number * len(quarters) // 4]
        first_s, last_s = span_of(steps)
        rows = speech["row"][(first_s < middle_s) & (middle_s < last_s) & (second_half == (number >= 2))]
        if model:
            arrays["quarter_states"] = take.states([steps], table.iloc[rows], model=model, threads=1)
        return arrays | {"quarter_rows": rows}

    def _tokens(self, take: Signal, phones: Phones, narrowband: bool) -> pd.DataFrame:
        if phones == "none":
            return take.unlabelled()
        table = self._source[1]
        if phones == "aligned":
            table = take.aligned(self._words, narrowband=narrowband) if self._words else table
            table = fitted(take.tracks, table, narrowband=narrowband, find_offset=False)[0]
        return take.measured(table, narrowband=narrowband)

    def _take(self, channel: str) -> Signal:
        if channel not in self._takes:
            samples = self._source[0].samples
            speech = gather(samples, np.concatenate(self._chunks))
            copy = degrade(samples, channel, fold=self.speaker.fold, seed=self.speaker.seed, speech=speech)
            self._takes[channel] = Signal(copy, self.speaker.cache)
        return self._takes[channel]

    @cached_property
    def _chunks(self) -> list[Array]:
        """An even number, so that the encoder never hears one half of the speech while describing the other."""
        return chunk_steps(self._source[1], multiple_of=2)

    @cached_property
    def _words(self) -> list[str]:
        table = self._source[1]
        return list(table.word[table.word != ""].groupby(table.word_index).first())

    @cached_property
    def _source(self) -> tuple[Audio, pd.DataFrame]:
        """The speaker's recordings end to end, up to the limit."""
        if not self.speaker.files:
            raise InputError("no recording has this speaker's name, as a file or as a folder.")
        pieces: list[Array] = []
        tables: list[pd.DataFrame] = []
        for file in self.speaker.files:
            audio = read_audio(file)
            table = _alignment(file, Signal(audio.samples, self.speaker.cache))
            shift_s, words = sum(map(len, pieces)) / RATE_HZ, tables[-1].word_index.max() + 1 if tables else 0
            index = table.word_index.where(table.word_index < 0, table.word_index + words)
            tables.append(table.assign(start_s=table.start_s + shift_s, end_s=table.end_s + shift_s, word_index=index))
            pieces.append(audio.samples)
            if sum(map(len, tables)) >= MAX_TOKENS:
                break
        table, samples = pd.concat(tables, ignore_index=True), np.concatenate(pieces)
        kept = table[table.word_index.cummax() < MAX_WORDS].iloc[:MAX_TOKENS]
        if len(kept) < len(table):
            samples = samples[: round((kept.end_s.max() + 0.02) * RATE_HZ)]
        if len(kept) < _MIN_TOKENS:
            raise InputError(f"there are only {len(kept)} phones, and {_MIN_TOKENS} are needed.")
        return Audio(samples, audio.source_rate_hz, audio.codec), kept


def _alignment(file: Path, take: Signal) -> pd.DataFrame:
    narrowband = take.quality(take.unlabelled()).narrowband
    if grid := companion(file, ".TextGrid"):
        table = read_textgrid(grid).tokens
    elif text := companion(file, ".txt"):
        table = take.aligned(spoken_words(read_transcript(text), name=text.name), narrowband=narrowband)
    else:
        raise InputError(f"{file.name} has no TextGrid or transcript beside it.")
    return fitted(take.tracks, table, narrowband=narrowband, find_offset=grid is not None)[0]
