"""Telling English speech from other languages, loops, music and noise, when no text vouches for it."""

import numpy as np

from forensic_l1.measure.features import Features
from forensic_l1.measure.selection import Selection
from forensic_l1.measure.words import Words
from forensic_l1.reference.models import ANY_BAND, UNLABELLED_HALVES, ModelKey
from forensic_l1.reference.store import Reference
from forensic_l1.systems import encoder

_MAX_FOREIGN_SHARE = 0.85
"""If nearly everything is another language, the rest is more likely a miss of the check than English."""
_MAX_FOREIGN_SHARE_WITHOUT_WORDS = 0.3
_MIN_LEFT_S = 4.0
_MIN_VOICED_PCT = 20
_MIN_PITCH_MOVEMENT_ST = 0.05
_MIN_SHAPE_SPREAD = 1.2
"""Speech keeps changing its spectral shape: about 3.5 when clean, and 1.7 as a noisy call."""
_MAX_STRANGENESS = 0.6
"""Speech from other corpora lies up to 0.45 from the reference's mean encoder state, and tunes and tones over 0.7."""


def why_not_english(selection: Selection, words: Words, *, with_words: bool) -> str:
    """Why what is left of the speech cannot be used, or nothing. Without words, less doubt is allowed."""
    if not words.left_out or selection.source != "none":
        return ""
    name, total_s = selection.exhibit.name, selection.quality.speech_s
    kept = selection.exhibit.signal.unlabelled(words.allowed)
    kept_s = float((kept.end_s - kept.start_s).sum())
    most_foreign = _MAX_FOREIGN_SHARE if with_words else _MAX_FOREIGN_SHARE_WITHOUT_WORDS
    too_little = kept_s < _MIN_LEFT_S
    if words.foreign_s > most_foreign * (words.foreign_s + kept_s) or (words.foreign_s and too_little):
        return (
            f"{name} does not sound like English: {words.foreign_s:.0f} s of its {total_s:.0f} s of speech are in "
            "another language or are not recognisable speech. If it has English stretches, choose their time ranges, "
            "or give a transcript."
        )
    if too_little:
        return (
            f"There is too little speech: all but {kept_s:.1f} s of {name} is a copy of earlier audio in it. More "
            "speech would help."
        )
    return ""


def why_not_speech(features: Features, reference: Reference) -> str:
    if _sounds_like_speech(features, reference):
        return ""
    return f"{features.name} does not sound like speech: it may be music, tones, noise or a whisper."


def _sounds_like_speech(features: Features, reference: Reference) -> bool:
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
