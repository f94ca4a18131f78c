"""Which fitted models serve which condition, and the check on labels that comes before any of them.

For the reference's own text there is one model. For other words there are two, each trained on one half of
every speaker's speech: each is validated on the half that it never saw, and a case gets their mean.
"""

from collections.abc import Sequence

import numpy as np

from forensic_l1.measure.label_check import SOURCES, fit_recogniser, recognised, unrecognised
from forensic_l1.measure.speech import Speech
from forensic_l1.reference.conditions import CHANNELS, Condition, band_of
from forensic_l1.storage import Array, Arrays
from forensic_l1.systems.base import Method, System

SAME = "same"
HALVES = ("first", "second")
UNLABELLED_HALVES = ("unlabelled-first", "unlabelled-second")


def can_run(system: System, phones: str) -> bool:
    return phones != "none" or system.labels != "needed"


def model_name(method: Method, band: str, variant: str) -> str:
    return f"models/{method.name}/{band}/{variant}"


def model_names(system: System, method: Method, condition: Condition) -> list[str]:
    unlabelled = condition.phones == "none" and system.labels == "optional"
    variants = (SAME,) if condition.same_words else UNLABELLED_HALVES if unlabelled else HALVES
    return [model_name(method, band_of(condition.channel) if system.per_band else "any", each) for each in variants]


def fit_label_check(background: dict[str, Sequence[Speech]]) -> Arrays:
    """A recogniser for each source of features, and what it typically reaches in each channel."""
    speeches = [speech for each in background.values() for speech in each]
    arrays: Arrays = {}
    for source in (each for each in SOURCES if each in speeches[0].columns):
        recogniser = fit_recogniser(speeches, source)
        shares = {
            channel: np.median([np.nanmean(recognised(recogniser, speech, source)) for speech in each])
            for channel, each in background.items()
        }
        recogniser["typical"] = np.array([shares.get(channel, np.nan) for channel in CHANNELS])
        arrays |= {f"{source}-{name}": values for name, values in recogniser.items()}
    return arrays


def check_labels(check: Arrays, speech: Speech, channel: str) -> Array:
    """Mark the tokens that do not sound like their labels, using the encoder's states where there are any."""
    source = "states" if "states" in speech.columns and "states-weights" in check else "cepstra"
    recogniser = {name: check[f"{source}-{name}"] for name in ("weights", "offsets")}
    return unrecognised(recogniser, speech, source, typical=check[f"{source}-typical"][CHANNELS.index(channel)])
