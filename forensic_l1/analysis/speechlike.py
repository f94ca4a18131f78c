"""Telling speech from music and noise, when there are no labels to check against the audio."""

import numpy as np

from forensic_l1.analysis.material import Material
from forensic_l1.measure.speech import speech_of
from forensic_l1.reference.models import UNLABELLED_HALVES, model_name
from forensic_l1.reference.store import Reference
from forensic_l1.systems import encoder

_MIN_VOICED_PCT = 20
_MIN_PITCH_MOVEMENT_ST = 0.05
_MIN_SHAPE_SPREAD = 1.2
"""Speech keeps changing its spectral shape: about 3.5 when clean, and 1.7 as a noisy call."""
_MAX_STRANGENESS = 0.6
"""Speech from other corpora lies up to 0.45 from the reference's mean encoder state, and tunes and tones over 0.7."""


def sounds_like_speech(material: Material, reference: Reference) -> bool:
    quality, speech = material.quality, speech_of(material.tokens, material.features, material.states)
    if quality.voiced_pct < _MIN_VOICED_PCT or quality.pitch_movement_st < _MIN_PITCH_MOVEMENT_ST or not len(speech):
        return False
    if speech["cepstra"][:, 1, 1:7].astype(float).std(axis=0).mean() < _MIN_SHAPE_SPREAD:
        return False
    if material.states is None:
        return True
    model = reference.group(model_name(encoder.SYSTEM.methods[0], "any", UNLABELLED_HALVES[0]))
    standard = (np.nanmean(speech["states"].astype(np.float32), axis=0) - model["centre"]) / model["spread"]
    return bool(np.sqrt((standard**2).mean()) <= _MAX_STRANGENESS)
