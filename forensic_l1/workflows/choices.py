"""What a user says about how recordings are to be read, checked before any of them is opened."""

import os
from collections.abc import Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypedDict, Unpack

from forensic_l1.errors import InputError
from forensic_l1.inputs.pronunciations import read_pronunciations

File = str | os.PathLike[str]
_LATEST_S = 1e6


class Choices(TypedDict, total=False):
    """Which speech of a recording to use, and how its words are said."""

    speaker: str | None
    voice_at_s: float | None
    one_voice: bool
    track: int | None
    channel: int | None
    ranges_s: Sequence[tuple[float, float]]
    pronunciations: File | None


def recording_choices(
    *,
    textgrid: File | None = None,
    transcript: File | None = None,
    automatic_words: bool = True,
    **choices: Unpack[Choices],
) -> dict[str, Any]:
    """The options of `admit_recording`. Only those that differ from the defaults are there."""
    if unknown := choices.keys() - Choices.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    speaker = (choices.get("speaker") or "").strip() or None
    ranges_s = tuple(choices.get("ranges_s", ()))
    pronunciations = choices.get("pronunciations")
    numbers = (choices.get("track"), choices.get("channel"))
    if any(each is not None and (not isinstance(each, Integral) or int(each) < 1) for each in numbers):
        raise InputError("Tracks and channels are whole numbers, counted from 1.")
    if not all(0 <= start < end < _LATEST_S for start, end in ranges_s):
        raise InputError("A range runs from 0 s or later to a later time.")
    if (voice_at_s := choices.get("voice_at_s")) is not None:
        _check_voice_at(voice_at_s, speaker, choices.get("one_voice", False))
    given = dict(choices) | {
        "textgrid": optional_path(textgrid),
        "transcript": optional_path(transcript),
        "speaker": speaker,
        "one_voice": True if choices.get("one_voice") else None,
        "ranges_s": ranges_s or None,
        "pronunciations": None if pronunciations is None else read_pronunciations(Path(pronunciations)),
        "automatic_words": None if automatic_words else False,
    }
    return {name: value for name, value in given.items() if value is not None}


def optional_path(file: File | None) -> Path | None:
    return None if file is None else Path(file)


def _check_voice_at(voice_at_s: float, speaker: str | None, one_voice: bool) -> None:
    if not isinstance(voice_at_s, Real) or not 0 <= float(voice_at_s) < _LATEST_S:
        raise InputError(f"{voice_at_s!r} is no time in a recording. Give the seconds at which the voice is speaking.")
    if speaker is not None:
        raise InputError("Choose the speaker by name (--speaker) or by a time (--voice-at), not both.")
    if one_voice:
        raise InputError("With --one-voice there is no voice to choose. Give either that or --voice-at.")
