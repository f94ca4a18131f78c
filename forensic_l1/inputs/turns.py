"""Who speaks when, and what they say, wherever that came from."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from forensic_l1.errors import ChoiceNeeded

Identification = Literal["alone", "name", "time", "text", "match", "stated", "unchecked"]
"""How the questioned voice was settled: no other was found; the analyst named it; it speaks at the time that they
gave; only its words were transcribed; it matches the voice chosen in another recording; they stated that there is only
one; or nothing checked."""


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


def speakers_of(utterances: Iterable[Utterance]) -> list[str]:
    """The named speakers, in the order in which they first speak."""
    return list(dict.fromkeys(each.speaker for each in utterances if each.speaker))


def speaker_key(speaker: str) -> str:
    """What remains of a name without letter case, spaces and punctuation: `[SPEAKER_01]:` is `Speaker 01`."""
    folded = unicodedata.normalize("NFKC", speaker).casefold()
    return re.sub(r"[\s_.,:'’\"\[\]()-]", "", folded) or folded.strip()


def choose_speaker(speakers: Sequence[str], typed: str | None, *, name: str) -> str:
    """Find the speaker whose name the analyst typed. With no name, there must be only one speaker."""
    choices = ", ".join(repr(each) if each else "none (no speaker is named)" for each in speakers or [""])
    if typed is None:
        if len(speakers) > 1:
            raise ChoiceNeeded(f"{name}: there are several speakers. Choose one (--speaker): {choices}.")
        return speakers[0] if speakers else ""
    if typed in speakers:
        return typed
    matches = [each for each in speakers if speaker_key(each) == speaker_key(typed)]
    if len(matches) != 1:
        raise ChoiceNeeded(f"{name}: there is no speaker {typed!r}. Choose one of: {choices}.")
    return matches[0]
