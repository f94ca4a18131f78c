"""`encoder`: speech-encoder states pooled per phone, with a linear back end."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from forensic_l1.evidence.calibration import log_softmax
from forensic_l1.inputs.phones import UNLABELLED
from forensic_l1.measure.extractors.encoder import ENCODER, WIDTH
from forensic_l1.measure.normalise import group_means
from forensic_l1.measure.speech import SOUND_NAMES, Speech
from forensic_l1.storage import Array, Arrays
from forensic_l1.systems.base import System
from forensic_l1.systems.pooled import PooledMethod

_MIN_WORD_TOKENS = 10
_MAX_WORDS = 400
_DAMPING = 3.0
_WHITENED = 400
_WHITENING = 0.4
_VARIANCE_FLOOR = 0.3
_KINDS = 16
_SOFTNESS = 0.05
"""A fall of this much in the cosine to a kind divides a token's share in it by e."""
_WORDLIKE_CLUSTERS = 110
"""With no labels, this many clusters stand in for the sounds of particular words."""


class States(PooledMethod):
    name = "encoder"
    measurements: tuple[str, ...] = ("encoder states",)
    strengths = (0.05, 2.0)
    limit = 3.0

    def features(self, prepared: Arrays, speech: Speech) -> Array:
        return speech["states"].astype(np.float32)

    def prepare(self, background: Sequence[Speech], slots: int) -> Arrays:
        prepared = super().prepare(background, slots)
        standard = np.concatenate([self._parts(prepared, speech)[1] for speech in background])
        if slots:
            return prepared | _loud_directions(standard)
        if all((speech["sound"] == SOUND_NAMES.index(UNLABELLED)).all() for speech in background):
            prepared |= _find_kinds(standard)
            groups = _clusters(standard, _WORDLIKE_CLUSTERS).labels_
            standard = _sort_into_kinds(prepared, standard)[1]
        else:
            keys = np.concatenate([np.char.add(speech["word"], speech["sound"].astype(str)) for speech in background])
            groups = np.unique(keys, return_inverse=True)[1]
        return prepared | _word_directions(standard, groups)

    def place(self, prepared: Arrays, speech: Speech) -> tuple[Array, Array]:
        """Speech with no labels is compared within kinds of sound that the states themselves suggest."""
        shares, standard = super().place(prepared, speech)
        return _sort_into_kinds(prepared, standard) if "kinds" in prepared else (shares, standard)

    def weigh(self, prepared: Arrays, rows: Array) -> Array:
        return rows - rows @ prepared["damped"].T @ prepared["damped"] if "damped" in prepared else rows


def _clusters(standard: Array, count: int) -> Any:
    from sklearn.cluster import KMeans

    return KMeans(min(count, len(standard)), n_init=1, random_state=0).fit(standard)


def _shares(kinds: Array, standard: Array) -> Array:
    lengths = np.linalg.norm(standard, axis=1, keepdims=True)
    return np.exp(log_softmax(standard @ kinds.T / np.maximum(lengths, 1e-6) / _SOFTNESS)) * (lengths > 0)


def _find_kinds(standard: Array) -> Arrays:
    """Each kind's direction, and the state that it leads one to expect."""
    kinds = _clusters(standard, _KINDS).cluster_centers_
    kinds /= np.linalg.norm(kinds, axis=1, keepdims=True)
    shares = _shares(kinds, standard)
    expected = np.linalg.solve(shares.T @ shares + np.eye(len(kinds), dtype=np.float32), shares.T @ standard)
    return {"kinds": kinds, "expected": expected}


def _sort_into_kinds(prepared: Arrays, standard: Array) -> tuple[Array, Array]:
    """Each token's share in each kind, and how it departs from what those shares lead one to expect."""
    standard = np.nan_to_num(standard)
    shares = _shares(prepared["kinds"], standard)
    return shares, standard - shares @ prepared["expected"]


def _word_directions(standard: Array, groups: Array) -> Arrays:
    """Play down the directions in which a sound differs from word to word. `groups` numbers each word's sounds.

    Everyone in the reference says the same words, so training alone never learns to ignore them.
    """
    common = np.flatnonzero(np.bincount(groups) >= _MIN_WORD_TOKENS)[:_MAX_WORDS]
    if len(common) < 2:
        return {}
    numbers = np.where(np.isin(groups, common), np.searchsorted(common, groups), -1)
    _, sizes, directions = np.linalg.svd(group_means(standard, numbers, len(common)), full_matrices=False)
    kept = (1 + _DAMPING * sizes**2 / max((sizes**2).sum() / WIDTH, 1e-9)) ** -0.5
    return _damping(directions, kept)


def _loud_directions(standard: Array) -> Arrays:
    """Partly whiten the states, so that the few directions that vary most do not drown the rest."""
    variances, directions = np.linalg.eigh((standard.T @ standard).astype(float))
    gains = (variances[-_WHITENED:] + _VARIANCE_FLOOR * variances.mean()) ** -_WHITENING
    return _damping(directions.T[-_WHITENED:], gains / gains[0])


def _damping(directions: Array, kept: Array) -> Arrays:
    """What `weigh` needs to keep these shares of these orthonormal directions."""
    return {"damped": (np.sqrt(1 - kept)[:, None] * directions).astype(np.float32)}


SYSTEM = System(
    name="encoder",
    family="automatic",
    title="Speech encoder",
    summary=(
        "A neural network trained to transcribe speech (Whisper small) describes each phone, and a linear model "
        "weighs those descriptions. A phone's description also reflects the speech around it. Whether the network "
        "was trained on the reference's recordings is unknown."
    ),
    extractors=(ENCODER,),
    methods=(States(),),
    labels="optional",
    per_band=False,
)
