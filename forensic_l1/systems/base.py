"""The interface that every evidence system shares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from forensic_l1.measure.extractors.base import Extractor
from forensic_l1.measure.speech import Speech
from forensic_l1.storage import Array, Arrays


@dataclass(frozen=True)
class Training:
    """Described speakers, a row each for every copy of their speech."""

    descriptions: Array
    labels: Array
    folds: Array
    classes: int


Fit = Callable[[Array], Arrays]
"""Fits a model on the training rows marked in a mask."""


class Method(Protocol):
    """One way of turning speech into a score for each L1. Scores mean nothing until they are calibrated."""

    name: str
    measurements: tuple[str, ...]
    """What `explain` splits a score over. Empty if the score cannot be traced to sounds."""

    def prepare(self, background: Sequence[Speech], slots: int) -> Arrays:
        """Learn what needs no L1 labels, from speakers who are never scored.

        `slots` is the number of phones in a text that all speakers read, or 0 to compare by phoneme.
        """

    def describe(self, prepared: Arrays, speech: Speech) -> Array:
        """One vector for the selected tokens."""

    def trainer(self, prepared: Arrays, training: Training) -> Fit:
        """Do the work that all folds share."""

    def score(self, model: Arrays, description: Array) -> Array:
        """A score for each L1. `model` holds the prepared arrays too."""

    def explain(self, model: Arrays, speech: Speech, direction: Array) -> Array:
        """Token by measurement: the parts of `direction @ score` that the speech, not the model, supplies."""


@dataclass(frozen=True)
class System:
    name: str
    family: Literal["phonetic", "automatic"]
    title: str
    summary: str
    methods: tuple[Method, ...]
    extractors: tuple[Extractor, ...]
    """Every version that it can work with. A reference names the ones that its models were fitted on."""
    labels: Literal["needed", "optional", "unused"] = "needed"
    """What it does with phone labels."""
    per_band: bool = True
    """Whether telephone speech has models of its own."""
