"""Checks and look-ups that every reader shares."""

from pathlib import Path

from forensic_l1.errors import InputError

TRANSCRIPT_SUFFIXES = (".eaf", ".cha", ".vtt", ".srt", ".tsv", ".txt", ".lab", ".docx", ".rttm")
"""Those with speakers and times come first, then plain words, then turns with no words."""


def require_file(path: Path, *, max_bytes: int) -> None:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the name and the folder.")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path.name}: the file is empty. Get a fresh copy.")
    if size > max_bytes:
        raise InputError(f"{path.name}: the file is larger than the limit of {max_bytes // 2**20} MB. Split it.")


def read_text(path: Path, *, max_bytes: int) -> str:
    import ftfy

    require_file(path, max_bytes=max_bytes)
    return ftfy.guess_bytes(path.read_bytes())[0].removeprefix("\ufeff")


def companion(recording: Path, suffix: str) -> Path | None:
    """Find the file beside a recording with its stem and this suffix, in any usual letter case."""
    spellings = (suffix, suffix.lower(), suffix.upper(), "." + suffix[1:].capitalize())
    return next((path for each in spellings if (path := recording.with_suffix(each)).is_file()), None)


def companion_transcript(recording: Path) -> Path | None:
    """Find the transcript beside a recording. Of several, the first in `TRANSCRIPT_SUFFIXES` is taken."""
    return next((path for suffix in TRANSCRIPT_SUFFIXES if (path := companion(recording, suffix))), None)
