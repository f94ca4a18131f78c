"""What was heard in one voice."""

from dataclasses import dataclass

from forensic_l1.inputs.turns import Utterance

UNRECOGNISABLE = "not recognisable speech"


@dataclass(frozen=True)
class Foreign:
    """A stretch that is not English."""

    start_s: float
    end_s: float
    description: str
    """The English name of the language that it sounds like, or `UNRECOGNISABLE`."""


@dataclass(frozen=True)
class Hearing:
    utterances: tuple[Utterance, ...]
    """The English words, in order. An unsure one is written `word(?)`."""
    not_english: tuple[Foreign, ...]
