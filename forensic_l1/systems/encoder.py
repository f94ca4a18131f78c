"""`encoder`: speech-encoder states pooled per phone, with a linear back end."""

import numpy as np

from forensic_l1.measure.speech import Speech
from forensic_l1.storage import Array, Arrays
from forensic_l1.systems.base import System
from forensic_l1.systems.pooled import PooledMethod


class States(PooledMethod):
    name = "encoder"
    measurements: tuple[str, ...] = ("encoder states",)
    strength = 0.3
    limit = 3.0

    def features(self, prepared: Arrays, speech: Speech) -> Array:
        return speech["states"].astype(np.float32)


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
