"""The first stage: a decoded recording, the text that came with it, and the analyst's choices."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from forensic_l1.inputs.audio import read_audio
from forensic_l1.inputs.lexicon import Pronouncer
from forensic_l1.inputs.textgrids import Alignment, list_speakers, read_textgrid
from forensic_l1.inputs.transcripts import parse_transcript, read_transcript
from forensic_l1.inputs.turns import Turn, Utterance
from forensic_l1.measure.signal import Signal


class NamedFile(NamedTuple):
    """A case stores its evidence under other names than those that the analyst knows."""

    path: Path
    name: str


@dataclass(frozen=True)
class Spoken(Turn):
    text: str | None = None
    """`None` until the turn is transcribed."""
    automatic: bool = False


@dataclass(frozen=True)
class Choices:
    """As a case records them for each recording."""

    track: int | None = None
    channel: int | None = None
    ranges_s: tuple[tuple[float, float], ...] = ()
    speaker: str | None = None
    voice_at_s: float | None = None
    one_voice: bool = False
    turns: tuple[Spoken, ...] = ()
    pronouncer: Pronouncer = field(default_factory=Pronouncer)
    automatic_words: bool = True
    forced_alignment: bool = False


@dataclass(frozen=True)
class Grid:
    """A TextGrid with phones. Only the chosen speaker's have to be readable."""

    speakers: tuple[str, ...]
    alignment_of: Callable[[str], Alignment]


@dataclass(frozen=True)
class Text:
    name: str = ""
    grid: Grid | None = None
    utterances: tuple[Utterance, ...] = ()

    def __post_init__(self) -> None:
        if self.grid is not None and self.utterances:
            raise ValueError("a text is a grid or utterances, not both")


@dataclass(frozen=True)
class Exhibit:
    file_name: str
    signal: Signal
    choices: Choices = field(default_factory=Choices)
    text: Text = Text()
    format: str = ""
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return Path(self.file_name).stem


def typed_text(typed: str) -> Text:
    return Text("a typed transcript", utterances=parse_transcript(typed))


def read_text_file(file: NamedFile, *, is_textgrid: bool) -> Text:
    """A TextGrid without phones is read as a transcript."""
    speakers = list_speakers(file.path, name=file.name) if is_textgrid else []
    if not speakers:
        return Text(file.name, utterances=read_transcript(file.path, name=file.name))

    @cache
    def alignment_of(speaker: str) -> Alignment:
        return read_textgrid(file.path, speaker=speaker, name=file.name)

    return Text(file.name, Grid(tuple(speakers), alignment_of))


def read_exhibit(audio: NamedFile, choices: Choices, text: Text, cache_folder: Path | None) -> Exhibit:
    decoded = read_audio(audio.path, channel=choices.channel, track=choices.track, name=audio.name)
    channels = f"{decoded.channels} channel{'s' * (decoded.channels > 1)}"
    described = f"{decoded.codec}, {decoded.source_rate_hz} Hz, {channels}"
    return Exhibit(audio.name, Signal(decoded.samples, cache_folder), choices, text, described, decoded.notes)
