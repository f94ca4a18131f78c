"""A reference speaker's own recordings, joined and cut to length, before any channel."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from forensic_l1.errors import InputError
from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.inputs.files import companion, companion_transcript
from forensic_l1.inputs.textgrids import Alignment
from forensic_l1.inputs.turns import Utterance, speakers_of
from forensic_l1.measure.acoustics import tokens, tracks
from forensic_l1.measure.alignment import aligner, placing
from forensic_l1.measure.alignment.fit import MISFIT
from forensic_l1.measure.exhibit import Choices, Exhibit, Grid, NamedFile, Text, read_exhibit, read_text_file
from forensic_l1.measure.phones import COLUMNS, PhoneSource
from forensic_l1.measure.pipeline import find_phones
from forensic_l1.measure.pretrained import Runtime
from forensic_l1.measure.selection import select
from forensic_l1.measure.signal import Signal
from forensic_l1.measure.words import find_words
from forensic_l1.storage import Array, content_key, sha256

VERSION = 3
MAX_WORDS = 140
MAX_TOKENS = 520
"""A speaker contributes about 45 s of speech at most, so that no one outweighs the others."""
MIN_TOKENS = 40
_CHOICES = Choices(one_voice=True, automatic_words=False)
"""A speaker table vouches that each recording is one person's."""


@dataclass(frozen=True)
class Source:
    samples: Array
    tokens: pd.DataFrame
    """From the TextGrids, or else aligned on this audio. They stand for the TextGrid that an analyst would bring."""
    format: str

    @cached_property
    def words(self) -> list[str]:
        table = self.tokens
        return list(table.word[table.word != ""].groupby(table.word_index).first())

    def exhibit(self, signal: Signal, phones: PhoneSource) -> Exhibit:
        """A copy of this audio as a case would bring it: with a TextGrid, with a transcript, or with nothing."""
        text = Text()
        if phones == "aligned" and self.words:
            text = Text("the words", utterances=(Utterance(" ".join(self.words)),))
        elif phones != "none":
            unchecked = Alignment(self.tokens.assign(excluded=self.tokens.excluded.replace(MISFIT, "")))
            text = Text("the phones", Grid(("",), lambda _: unchecked))
        return Exhibit("the copy", signal, _CHOICES, text)


def source_key(files: tuple[Path, ...]) -> str:
    texts = filter(None, map(_text_beside, files))
    return content_key(
        *map(sha256, [*files, *texts]), VERSION, tracks.VERSION, tokens.VERSION, aligner.VERSION, placing.VERSION
    )


def _text_beside(file: Path) -> Path | None:
    return companion(file, ".TextGrid") or companion_transcript(file)


def read_source(files: tuple[Path, ...], cache: Path) -> Source:
    if not files:
        raise InputError("no recording has this speaker's name, as a file or as a folder.")
    pieces: list[Array] = []
    tables: list[pd.DataFrame] = []
    for file in files:
        exhibit, table = _read(file, cache)
        shift_s = sum(map(len, pieces)) / RATE_HZ
        earlier_words = tables[-1].word_index.max() + 1 if tables else 0
        index = table.word_index.where(table.word_index < 0, table.word_index + earlier_words)
        tables.append(table.assign(start_s=table.start_s + shift_s, end_s=table.end_s + shift_s, word_index=index))
        pieces.append(exhibit.signal.samples)
        if sum(map(len, tables)) >= MAX_TOKENS:
            break
    table, samples = pd.concat(tables, ignore_index=True), np.concatenate(pieces)
    kept = table[table.word_index.cummax() < MAX_WORDS].iloc[:MAX_TOKENS]
    if len(kept) < len(table):
        samples = samples[: round((kept.end_s.max() + 0.02) * RATE_HZ)]
    if len(kept) < MIN_TOKENS:
        raise InputError(f"there are only {len(kept)} phones, and {MIN_TOKENS} are needed.")
    codec, rate, _ = exhibit.format.split(", ")
    return Source(samples, kept, f"{codec} at {rate}")


def _read(file: Path, cache: Path) -> tuple[Exhibit, pd.DataFrame]:
    beside = _text_beside(file)
    if beside is None:
        raise InputError(f"{file.name} has no TextGrid or transcript beside it.")
    text = read_text_file(NamedFile(beside, beside.name), is_textgrid=beside.suffix.lower() == ".textgrid")
    if len(speakers_of(text.utterances)) > 1:
        raise InputError(f"{beside.name} has several speakers, and a reference needs recordings of one.")
    exhibit, runtime = read_exhibit(NamedFile(file, file.name), _CHOICES, text, cache), Runtime(threads=1)
    selection = select(exhibit, runtime)
    phones = find_phones(selection, find_words(selection, runtime), runtime)
    if phones.source == "none":
        raise InputError(f"{beside.name} holds no words.")
    return exhibit, phones.tokens[list(COLUMNS)]
