"""A reference speaker's own recordings, joined and cut to length, before any channel."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from forensic_l1.errors import InputError
from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.inputs.files import companion
from forensic_l1.inputs.textgrids import Alignment
from forensic_l1.inputs.turns import Utterance
from forensic_l1.measure.acoustics import tokens, tracks
from forensic_l1.measure.alignment import aligner
from forensic_l1.measure.alignment.fit import MISFIT
from forensic_l1.measure.exhibit import Choices, Exhibit, NamedFile, read_exhibit
from forensic_l1.measure.phones import PhoneSource
from forensic_l1.measure.pipeline import find_phones
from forensic_l1.measure.selection import select
from forensic_l1.measure.signal import Signal
from forensic_l1.storage import Array, content_key, sha256

VERSION = 3
MAX_WORDS = 140
MAX_TOKENS = 520
"""A speaker contributes about 45 s of speech at most, so that no one outweighs the others."""
MIN_TOKENS = 40
_CHOICES = Choices()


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
        bare = Exhibit("the copy", signal, self.format, _CHOICES, text_name="the speaker's text")
        if phones == "none":
            return bare
        if phones == "aligned" and self.words:
            return replace(bare, utterances=(Utterance(" ".join(self.words)),))
        unchecked = self.tokens.assign(excluded=self.tokens.excluded.replace(MISFIT, ""))
        return replace(bare, alignment=Alignment(unchecked))


def source_key(files: tuple[Path, ...]) -> str:
    texts = [each.path for file in files for each in _texts_beside(file).values() if each]
    return content_key(*map(sha256, [*files, *texts]), VERSION, tracks.VERSION, tokens.VERSION, aligner.VERSION)


def _texts_beside(file: Path) -> dict[str, NamedFile | None]:
    textgrid = companion(file, ".TextGrid")
    transcript = None if textgrid else companion(file, ".txt")
    found = {"textgrid": textgrid, "transcript": transcript}
    return {role: NamedFile(path, path.name) if path else None for role, path in found.items()}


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
    texts = _texts_beside(file)
    if not any(texts.values()):
        raise InputError(f"{file.name} has no TextGrid or transcript beside it.")
    audio = NamedFile(file, file.name)
    exhibit = read_exhibit(audio, _CHOICES, textgrid=texts["textgrid"], transcript=texts["transcript"], cache=cache)
    return exhibit, find_phones(select(exhibit)).tokens
