"""Telling speech from music and noise, when there are no labels to check against the audio."""

import numpy as np

from forensic_l1.measure.features import Features
from forensic_l1.reference.models import ANY_BAND, UNLABELLED_HALVES, ModelKey
from forensic_l1.reference.store import Reference
from forensic_l1.systems import encoder

_MIN_VOICED_PCT = 20
_MIN_PITCH_MOVEMENT_ST = 0.05
_MIN_SHAPE_SPREAD = 1.2
"""Speech keeps changing its spectral shape: about 3.5 when clean, and 1.7 as a noisy call."""
_MAX_STRANGENESS = 0.6
"""Speech from other corpora lies up to 0.45 from the reference's mean encoder state, and tunes and tones over 0.7."""


def sounds_like_speech(features: Features, reference: Reference) -> bool:
    quality, speech = features.selection.quality, features.speech()
    if quality.voiced_pct < _MIN_VOICED_PCT or quality.pitch_movement_st < _MIN_PITCH_MOVEMENT_ST or not len(speech):
        return False
    if speech["cepstra"][:, 1, 1:7].astype(float).std(axis=0).mean() < _MIN_SHAPE_SPREAD:
        return False
    if not features.has(encoder.ENCODER.name):
        return True
    model = reference.model(ModelKey(encoder.States.name, ANY_BAND, UNLABELLED_HALVES[0]))
    standard = (np.nanmean(speech["states"].astype(np.float32), axis=0) - model["centre"]) / model["spread"]
    return bool(np.sqrt((standard**2).mean()) <= _MAX_STRANGENESS)
