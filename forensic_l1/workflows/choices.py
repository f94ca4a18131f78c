"""What a user says about how recordings are to be read, checked before any of them is opened."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from forensic_l1.errors import InputError

_LATEST_S = 1e6


def recording_choices(
    *,
    textgrid: Path | None = None,
    transcript: Path | None = None,
    speaker: str | None = None,
    voice_at_s: float | None = None,
    one_voice: bool = False,
    track: int | None = None,
    channel: int | None = None,
    ranges_s: Sequence[tuple[float, float]] = (),
    pronunciations: Path | None = None,
    automatic_words: bool = True,
) -> dict[str, Any]:
    """The options of `admit_recording`. Only those that differ from the defaults are there."""
    if any(each is not None and (not isinstance(each, int) or each < 1) for each in (track, channel)):
        raise InputError("Tracks and channels are whole numbers, counted from 1.")
    if not all(0 <= start < end < _LATEST_S for start, end in ranges_s):
        raise InputError("A range runs from 0 s or later to a later time.")
    speaker = (speaker or "").strip() or None
    if voice_at_s is not None:
        _check_voice_at(voice_at_s, speaker, one_voice)
    given = {
        "textgrid": textgrid,
        "transcript": transcript,
        "speaker": speaker,
        "voice_at_s": voice_at_s,
        "one_voice": True if one_voice else None,
        "track": track,
        "channel": channel,
        "ranges_s": tuple(ranges_s) or None,
        "pronunciations": None if pronunciations is None else _read(pronunciations),
        "automatic_words": None if automatic_words else False,
    }
    return {name: value for name, value in given.items() if value is not None}


def _check_voice_at(voice_at_s: float, speaker: str | None, one_voice: bool) -> None:
    if not isinstance(voice_at_s, int | float) or not 0 <= voice_at_s < _LATEST_S:
        raise InputError(f"{voice_at_s!r} is no time in a recording. Give the seconds at which the voice is speaking.")
    if speaker is not None:
        raise InputError("Choose the speaker by name (--speaker) or by a time (--voice-at), not both.")
    if one_voice:
        raise InputError("With --one-voice there is no voice to choose. Give either that or --voice-at.")


def _read(path: Path) -> dict[str, tuple[str, ...]]:
    from forensic_l1.inputs.pronunciations import read_pronunciations

    return read_pronunciations(path)
