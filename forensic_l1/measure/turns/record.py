"""What is known of a recording's turns once they have been looked for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from forensic_l1.inputs.turns import Identification, Turn, Utterance
from forensic_l1.measure.acoustics.quality import frames_within
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S
from forensic_l1.measure.exhibit import Spoken
from forensic_l1.measure.phones import Phones
from forensic_l1.measure.voices import Voices
from forensic_l1.storage import Array

ONLY_VOICE = "Voice 1"
"""What a lone voice is called when nothing names it."""


@dataclass(frozen=True)
class Turns:
    in_ranges: Array
    """The frames inside the chosen ranges."""
    own: Array
    """Those of them that hold nobody but the questioned speaker."""
    everyone: tuple[Spoken, ...] = ()
    source: str = ""
    """Where `everyone` came from, for the report."""
    voice: str = ONLY_VOICE
    identified_by: Identification = "alone"
    question: str = ""
    """If the analyst has yet to choose a voice, the message that asks them. `own` and `voice` then mean nothing."""
    given: Phones | None = None
    """The speaker's phones, from a TextGrid."""
    loose_text: tuple[Utterance, ...] = ()
    """A transcript of the speaker alone, which is not shared out among turns."""
    voices: Voices | None = None
    """What listening found, if it was asked."""

    def __post_init__(self) -> None:
        if (self.own & ~self.in_ranges).any():
            raise ValueError("the speaker's frames reach outside the chosen ranges")

    @property
    def own_turns(self) -> list[Spoken]:
        return [each for each in self.everyone if each.voice == self.voice]

    @property
    def has_text(self) -> bool:
        return bool(self.loose_text) or any(each.text for each in self.own_turns)


def frames_in(spans_s: Iterable[tuple[float, float]], frame_count: int) -> Array:
    starts_s, ends_s = np.array(list(spans_s), float).reshape(-1, 2).T
    return frames_within(starts_s, ends_s, frame_count)


def spans_in(frames: Array) -> list[tuple[float, float]]:
    edges_s = np.flatnonzero(np.diff(frames, prepend=False, append=False)) / FRAMES_PER_S
    return list(zip(edges_s[::2].tolist(), edges_s[1::2].tolist()))


def frames_of(turns: Iterable[Turn], frame_count: int) -> Array:
    return frames_in(((each.start_s, each.end_s) for each in turns), frame_count)


def seconds_by_voice(turns: Sequence[Turn]) -> dict[str, float]:
    """In the order in which they first speak."""
    seconds: dict[str, float] = {}
    for turn in turns:
        seconds[turn.voice] = seconds.get(turn.voice, 0.0) + turn.end_s - turn.start_s
    return {voice: round(total_s, 2) for voice, total_s in seconds.items()}
