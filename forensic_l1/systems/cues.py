"""`cues`: named measurements of vowels, consonants and prosody."""

from collections.abc import Sequence

import numpy as np

from forensic_l1.measure.cues import CUES, measure_cues, unskewed
from forensic_l1.measure.extractors.acoustics import ACOUSTICS
from forensic_l1.measure.normalise import fit_norms
from forensic_l1.measure.speech import Speech
from forensic_l1.storage import Array, Arrays
from forensic_l1.systems.base import System
from forensic_l1.systems.pooled import PooledMethod


class NamedCues(PooledMethod):
    name = "cues"
    measurements = tuple(cue.name for cue in CUES)

    def learn(self, background: Sequence[Speech]) -> Arrays:
        return {"norms": fit_norms(background)}

    def features(self, prepared: Arrays, speech: Speech) -> Array:
        return unskewed(measure_cues(speech, prepared["norms"])).astype(np.float32)


SYSTEM = System(
    name="cues",
    family="phonetic",
    title="Named phonetic cues",
    summary=(
        f"{len(CUES)} named measurements of vowels, consonants and prosody are averaged for each sound, and weighted "
        "by how well they separate the L1s in the reference."
    ),
    extractors=(ACOUSTICS,),
    methods=(NamedCues(),),
)
