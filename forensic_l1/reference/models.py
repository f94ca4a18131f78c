"""Which fitted models serve which condition, and the check on labels that comes before any of them.

For the reference's own text there is one model. For other words there are two, each trained on one half of
every speaker's speech and validated on the half that it never saw.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forensic_l1.measure.label_check import SOURCES, fit_recogniser, recognised, unrecognised
from forensic_l1.measure.speech import Speech
from forensic_l1.reference.conditions import CHANNELS, Condition, band_of
from forensic_l1.storage import Array, Arrays
from forensic_l1.systems.base import Method, System

SAME = "same"
HALVES = ("first", "second")
UNLABELLED_HALVES = ("unlabelled-first", "unlabelled-second")
ANY_BAND = "any"


class ModelKey(NamedTuple):
    method: str
    band: str
    variant: str
    """What it was trained on: `SAME`, or one of `HALVES` or `UNLABELLED_HALVES`."""


def can_run(system: System, phones: str) -> bool:
    return phones != "none" or system.labels != "needed"


def model_keys(system: System, method: Method, condition: Condition) -> list[ModelKey]:
    variants: Sequence[str] = HALVES
    if condition.same_words:
        variants = (SAME,)
    elif condition.phones == "none" and system.labels == "optional":
        variants = UNLABELLED_HALVES
    band = band_of(condition.channel) if system.per_band else ANY_BAND
    return [ModelKey(method.name, band, variant) for variant in variants]


@dataclass(frozen=True)
class LabelCheck:
    recognisers: Mapping[str, Arrays]
    """By the features that they judge. `typical` is the share that they recognise in each of `CHANNELS`."""

    @classmethod
    def fit(cls, background: Mapping[str, Sequence[Speech]]) -> "LabelCheck":
        """From the background speakers' speech in each channel."""
        speeches = [speech for each in background.values() for speech in each]
        recognisers = {}
        for source in _sources_in(speeches[0]):
            recogniser = fit_recogniser(speeches, source)
            shares = {
                channel: np.median([np.nanmean(recognised(recogniser, speech, source)) for speech in each])
                for channel, each in background.items()
            }
            typical = np.array([shares.get(channel, np.nan) for channel in CHANNELS])
            recognisers[source] = recogniser | {"typical": typical}
        return cls(recognisers)

    def unrecognised(self, speech: Speech, channel: str, *, vouched: bool = False) -> Array:
        """Mark the tokens that do not sound like their labels, judged by the best features that there are."""
        source = [each for each in _sources_in(speech) if each in self.recognisers][-1]
        recogniser = self.recognisers[source]
        typical = recogniser["typical"][CHANNELS.index(channel)]
        return unrecognised(recogniser, speech, source, typical=typical, vouched=vouched)


def _sources_in(speech: Speech) -> list[str]:
    return [each for each in SOURCES if each in speech.columns]
