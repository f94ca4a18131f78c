"""Whether labelled phones sound like their labels: the check that catches a wrong transcript.

A forced aligner fits any text to the rise and fall of any speech, so loudness alone cannot tell.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from forensic_l1.errors import Mismatch
from forensic_l1.measure.normalise import group_means
from forensic_l1.measure.speech import SOUND_NAMES, Speech
from forensic_l1.storage import Array, Arrays

UNRECOGNISED = "the sounds here are not those of the labels"
SOURCES = ("cepstra", "states")
"""The features that can be judged, weakest first."""
_CEPSTRA = 13
_SHRINKAGE = 0.5
_LIMITS = {"cepstra": (0.57, 31, 0.3), "states": (0.52, 15, 0.4)}
"""The least share recognised overall, the tokens in a stretch, and the least share in one. Shares are relative to
what the reference's speakers reach through the same channel."""


def _features(speech: Speech, source: str) -> Array:
    values = speech[source][..., :_CEPSTRA] if source == "cepstra" else speech[source]
    values = np.nan_to_num(values.reshape(len(speech), -1).astype(np.float32))
    return values - values.mean(axis=0)


def fit_recogniser(background: Sequence[Speech], source: str) -> Arrays:
    """A linear discriminant between the sounds."""
    features = np.concatenate([_features(speech, source) for speech in background])
    sounds = np.concatenate([speech["sound"] for speech in background])
    means = group_means(features, sounds, len(SOUND_NAMES))
    covariance = np.cov((features - means[sounds]).T)
    covariance += _SHRINKAGE * np.diag(np.diag(covariance) + 1e-9)
    weights = np.linalg.solve(covariance, np.nan_to_num(means).T)
    return {"weights": weights.astype(np.float32), "offsets": -np.einsum("kd,dk->k", means, weights) / 2}


def recognised(recogniser: Arrays, speech: Speech, source: str) -> Array:
    """1 for each token whose label is among the three likeliest sounds, else 0; NaN for unknown sounds."""
    scores = _features(speech, source) @ recogniser["weights"] + recogniser["offsets"]
    own = scores[np.arange(len(speech)), speech["sound"]]
    return np.where(np.isfinite(own), (scores > own[:, None]).sum(axis=1) < 3, np.nan)


def unrecognised(recogniser: Arrays, speech: Speech, source: str, *, typical: float, vouched: bool = False) -> Array:
    """Mark the tokens in stretches that do not sound like their labels.

    An alignment that mostly does not is refused, unless something else has `vouched` for its words.
    """
    overall, stretch, local = _LIMITS[source]
    hits = recognised(recogniser, speech, source)
    known = np.isfinite(hits)
    share = hits[known].mean() if known.any() else 1.0
    if share < overall * typical and not vouched:
        raise Mismatch(
            f"only {share:.0%} of the phones sound like their labels, where {overall * typical:.0%} is needed. Check "
            "that the words are what was said, and that the alignment has not gone astray."
        )
    return ndimage.uniform_filter1d(np.where(known, hits, share), stretch) < local * typical
