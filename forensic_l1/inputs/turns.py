"""Who speaks when, and what they say, wherever that came from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Turn:
    """A stretch of one voice. Turns of different voices may overlap."""

    start_s: float
    end_s: float
    voice: str


@dataclass(frozen=True)
class Utterance:
    """A piece of a transcript, as it was written. It has a speaker and times only if its source gave them."""

    text: str
    speaker: str = ""
    start_s: float | None = None
    end_s: float | None = None
