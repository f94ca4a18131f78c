"""The first stage: a decoded recording, the text that came with it, and the analyst's choices."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from forensic_l1.inputs.audio import read_audio
from forensic_l1.inputs.files import read_text
from forensic_l1.inputs.spelling import MAX_BYTES
from forensic_l1.inputs.textgrids import Alignment, read_textgrid
from forensic_l1.inputs.turns import Utterance
from forensic_l1.measure.signal import Signal


class NamedFile(NamedTuple):
    """A case stores its evidence under other names than those that the analyst knows."""

    path: Path
    name: str


@dataclass(frozen=True)
class Choices:
    track: int | None = None
    channel: int | None = None
    ranges_s: tuple[tuple[float, float], ...] = ()
    speaker: str | None = None


@dataclass(frozen=True)
class Exhibit:
    file_name: str
    signal: Signal
    format: str
    choices: Choices
    alignment: Alignment | None = None
    """Phones from a TextGrid."""
    utterances: tuple[Utterance, ...] = ()
    text_name: str = ""
    """Where the alignment or the utterances came from."""

    def __post_init__(self) -> None:
        if self.alignment is not None and self.utterances:
            raise ValueError("an exhibit has an alignment or a transcript, not both")

    @property
    def name(self) -> str:
        return Path(self.file_name).stem


def read_exhibit(
    audio: NamedFile,
    choices: Choices,
    *,
    textgrid: NamedFile | None = None,
    transcript: NamedFile | None = None,
    typed: str = "",
    cache: Path | None = None,
) -> Exhibit:
    """Typed words stand in for a TextGrid, and a TextGrid for a transcript."""
    alignment, utterances, text_name = None, tuple[Utterance, ...](), ""
    if typed:
        utterances, text_name = (Utterance(typed),), "a typed transcript"
    elif textgrid:
        alignment, text_name = read_textgrid(textgrid.path, speaker=choices.speaker, name=textgrid.name), textgrid.name
    elif transcript:
        utterances, text_name = (Utterance(read_text(transcript.path, max_bytes=MAX_BYTES)),), transcript.name
    decoded = read_audio(audio.path, channel=choices.channel, name=audio.name)
    channels = f"{decoded.channels} channel{'s' * (decoded.channels > 1)}"
    described = f"{decoded.codec}, {decoded.source_rate_hz} Hz, {channels}"
    return Exhibit(audio.name, Signal(decoded.samples, cache), described, choices, alignment, utterances, text_name)
