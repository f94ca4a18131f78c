"""`encoder`: speech-encoder states pooled per phone, with a linear back end."""

from collections.abc import Sequence

import numpy as np

from forensic_l1.measure.encoder import WIDTH
from forensic_l1.measure.normalise import group_means
from forensic_l1.measure.speech import Speech
from forensic_l1.storage import Array, Arrays
from forensic_l1.systems.base import System
from forensic_l1.systems.pooled import PooledMethod

_MIN_WORD_TOKENS = 10
_MAX_WORDS = 400
_DAMPING = 3.0


class States(PooledMethod):
    name = "encoder"
    measurements: tuple[str, ...] = ("encoder states",)
    strengths = (0.3, 2.0)
    limit = 3.0

    def features(self, prepared: Arrays, speech: Speech) -> Array:
        return speech["states"].astype(np.float32)

    def prepare(self, background: Sequence[Speech], slots: int) -> Arrays:
        """For other words, also find the directions in which a sound differs from word to word."""
        prepared = super().prepare(background, slots)
        keys = np.concatenate([np.char.add(speech["word"], speech["sound"].astype(str)) for speech in background])
        _, groups, counts = np.unique(keys, return_inverse=True, return_counts=True)
        common = np.flatnonzero(counts >= _MIN_WORD_TOKENS)[:_MAX_WORDS]
        if slots or len(common) < 2:
            return prepared
        standard = np.concatenate([self._parts(prepared, speech)[1] for speech in background])
        numbers = np.where(np.isin(groups, common), np.searchsorted(common, groups), -1)
        _, sizes, directions = np.linalg.svd(
            np.nan_to_num(group_means(standard, numbers, len(common))), full_matrices=False
        )
        kept = (1 + _DAMPING * sizes**2 / max((sizes**2).sum() / WIDTH, 1e-9)) ** -0.5
        return prepared | {"word_directions": (np.sqrt(1 - kept)[:, None] * directions).astype(np.float32)}

    def weigh(self, prepared: Arrays, rows: Array) -> Array:
        """Everyone in the reference says the same words, so training alone never learns to ignore those directions."""
        if "word_directions" not in prepared:
            return rows
        return rows - rows @ prepared["word_directions"].T @ prepared["word_directions"]


SYSTEM = System(
    name="encoder",
    family="automatic",
    title="Speech encoder",
    summary=(
        "A neural network trained to transcribe speech (Whisper small) describes each phone, and a linear model "
        "weighs those descriptions. A phone's description also reflects the speech around it. Whether the network "
        "was trained on the reference's recordings is unknown."
    ),
    methods=(States(),),
    labels="optional",
    per_band=False,
)
