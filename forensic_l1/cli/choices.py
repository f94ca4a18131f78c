"""The options that say how a recording is to be read."""

import re
from pathlib import Path
from typing import Annotated

import typer

from forensic_l1.errors import InputError

TextGrid = Annotated[Path | None, typer.Option(metavar="F", help="Default: the TextGrid with the recording's stem.")]
Transcript = Annotated[
    Path | None, typer.Option(metavar="F", help="What was said: text, Word, subtitles, ELAN, CHAT or a table.")
]
Speaker = Annotated[
    str | None, typer.Option(metavar="NAME", help="A TextGrid's or transcript's speaker, or a voice that was found.")
]
VoiceAt = Annotated[
    str | None, typer.Option(metavar="SECONDS", help="Use the voice that is speaking at this time: 83.5 or 1:23.5.")
]
OneVoice = Annotated[bool, typer.Option("--one-voice", help="State that all the chosen speech is one person's.")]
Track = Annotated[int | None, typer.Option(min=1, metavar="N", help="The audio track to use, counted from 1.")]
Channel = Annotated[int | None, typer.Option(min=1, metavar="N", help="The channel to use, counted from 1.")]
Ranges = Annotated[
    list[str] | None, typer.Option("--range", metavar="START-END", help="Use only these seconds. Repeatable.")
]
Pronunciations = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Your own pronunciations: a word and its phones on each line.")
]
NoTranscribe = Annotated[
    bool, typer.Option("--no-transcribe", help="Find no words for speech that has no transcript or TextGrid.")
]

_TIME = re.compile(r"(?:[0-9]{1,3}(?::[0-5][0-9]){1,2}|[0-9]{1,5})(?:\.[0-9]*)?|\.[0-9]+")


def _seconds(text: str) -> float | None:
    if not _TIME.fullmatch(text.strip()):
        return None
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))


def time_s(option: str | None) -> float | None:
    if option is None:
        return None
    if (seconds := _seconds(option.replace(",", ".").removesuffix("s"))) is None:
        raise InputError(f"Cannot read the time {option!r}. Write it as 83.5 or 1:23.5.")
    return seconds


def ranges_s(options: list[str] | None) -> tuple[tuple[float, float], ...]:
    found = []
    for text in (part for option in options or [] for part in option.split(",")):
        first, _, last = text.replace("–", "-").partition("-")
        start, end = _seconds(first), _seconds(last)
        if start is None or end is None:
            raise InputError(f"Cannot read the range {text!r}. Write it as 12.5-40 or 1:00-2:30.")
        found.append((start, end))
    return tuple(found)
