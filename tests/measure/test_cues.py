"""Every named cue is measured on a signal whose answer is known from how it was made."""

from functools import cache

import numpy as np
import pytest
import synth
from synth import hiss, silence, stop, vowel

from forensic_l1.measure.cues import CUES, measure_cues
from forensic_l1.measure.speech import SOUND_NAMES, speech_of

MID = (500, 1500, 2500)


def mid(seconds=0.2, **options):
    return ("AA1", vowel(MID, seconds, **{"pitch": 100} | options))


@cache
def scenes():
    ramp = np.geomspace(1, 0.1, 3200)
    tones = sum(a * np.sin(2 * np.pi * hz * np.arange(3200) / 16000) for a, hz in ((0.1, 375), (0.01, 1125)))
    even = 0.1 * sum(np.sin(2 * np.pi * hz * np.arange(3200) / 16000) for hz in (375, 1125))
    return {
        "steady": [("a", [mid()])],
        "glide": [("a", [("AY1", vowel((700, 1200, 2700), 0.3, pitch=100, end_formants=(400, 2000, 2400)))])],
        "quiet": [("a", [mid()]), ("b", [("N", vowel(MID, 0.2, pitch=100) / 10)])],
        "fade": [("a", [("AA1", vowel(MID, 0.2, pitch=100) * ramp)])],
        "tones": [("a", [("AA1", even)]), ("b", [("N", tones)])],
        "hiss": [("a", [mid()]), ("b", [("S", hiss(5000, 7000, 0.2))])],
        "two hisses": [("a", [mid(), ("S", hiss(5000, 7000, 0.2))]), ("b", [("SH", hiss(2000, 4000, 0.2))])],
        "lean": [("a", [mid(), ("S", hiss(1000, 5000, 0.2, 0.01) + hiss(5000, 7000, 0.2, 0.05))])],
        "tense": [
            ("a", [("IY1", vowel((300, 2300, 3000), 0.2, pitch=100))]),
            ("b", [("IH1", vowel((400, 2000, 2700), 0.12, pitch=100))]),
        ],
        "weak": [
            ("a", [("IY1", vowel((400, 2000, 2700), 0.2, pitch=100))]),
            ("b", [("AH0", vowel((600, 1200, 2500), 0.2, pitch=100))]),
        ],
        "aspirated": [("a", [("P", stop(0.07)), mid()])],
        "popped": [("a", [("P", stop(0.07) + np.pad(0.3 * np.hanning(480), (960, 640))), mid()])],
        "thumped": [("a", [("K", stop(0.07) + np.pad(hiss(250, 700, 0.008, 0.1), (960, 992))), mid()])],
        "plain": [("a", [("D", stop(0.016)), mid()])],
        "half voiced": [("a", [mid(), ("Z", np.concatenate([vowel(MID, 0.1, pitch=100) / 3, hiss(4000, 7000, 0.1)]))])],
        "released": [("a", [mid(), ("K", silence(0.1))]), ("", [("", vowel(MID, 0.1, pitch=100))])],
        "cluster": [("a", [("S", hiss(5000, 7000, 0.12)), ("T", stop(0.02)), mid()])],
        "rhythm": [("a", [mid(0.1)]), ("b", [mid(0.3)])],
        "tune": [("a", [mid()]), ("b", [mid()]), ("c", [mid(pitch=141.4)])],
        "rise": [("a", [mid(0.3, end_pitch=141.4)])],
    }


@cache
def measured(scene):
    samples, table = synth.utterance(scenes()[scene], pause_s=0 if scene == "released" else 0.15)
    features = synth.features_of(samples, table)
    speech = speech_of(features.tokens.assign(excluded=""), features.vectors, {})
    # With no norms, nothing is rescaled.
    return measure_cues(speech, np.full((len(SOUND_NAMES), 4), np.nan))


KNOWN = {
    "F1": ("steady", 0, 500, 25),
    "F2": ("steady", 0, 1500, 40),
    "F3": ("steady", 0, 2500, 60),
    "F1 movement": ("glide", 0, -180, 40),
    "F2 movement": ("glide", 0, 480, 50),
    "F3 movement": ("glide", 0, -180, 70),
    "duration": ("steady", 0, 200, 0.01),
    "loudness": ("quiet", 1, -20, 0.5),
    "loudness change": ("fade", 0, -12, 1.5),
    "spectral tilt": ("tones", 1, -20, 0.5),
    "low-frequency energy": ("tones", 1, 20, 0.5),
    "periodicity": ("hiss", 1, -1, 0.15),
    "tense-lax quality contrast": ("tense", 1, np.hypot(12 * np.log2(4 / 3), 12 * np.log2(2000 / 2300)), 1),
    "tense-lax length contrast": ("tense", 1, -80, 0.01),
    "fullness of unstressed vowels": ("weak", 1, np.hypot(12 * np.log2(1.5), 12 * np.log2(0.6)) / 2, 0.6),
    "voice onset time": ("aspirated", 0, 70, 6),
    "voicing lag": ("plain", 0, 16, 6),
    "burst strength": ("aspirated", 0, 46, 8),
    "burst frequency": ("aspirated", 0, 4000, 450),
    "voicing": ("half voiced", 1, 50, 12),
    "word-final voicing": ("half voiced", 1, 0, 13),
    "spectral centre": ("hiss", 1, 6000, 100),
    "spectral centre against /s z/": ("two hisses", 2, -3000, 120),
    "spectral spread": ("hiss", 1, 2000 / np.sqrt(12), 120),
    "spectral skewness": ("lean", 1, -1.3, 0.3),
    "vowel-like release": ("released", 1, -1.5, 2),
    "length in clusters": ("cluster", 0, 120, 0.01),
    "pause after words": ("rhythm", 0, 150, 0.01),
    "vowel length, unscaled": ("rhythm", 1, 300, 0.01),
    "consonant length, unscaled": ("cluster", 1, 80, 0.01),
    "rhythm (vocalic nPVI)": ("rhythm", 1, 100, 0.01),
    "pitch height": ("tune", 2, 6, 0.2),
    "pitch range": ("tune", 2, 6, 0.2),
    "pitch step": ("tune", 2, 6, 0.2),
    "pitch movement in vowels": ("rise", 0, 3, 0.3),
}


@pytest.mark.parametrize("cue", CUES, ids=lambda cue: cue.name)
def test_a_cue_gives_the_known_answer(cue):
    scene, token, expected, tolerance = KNOWN[cue.name]
    assert measured(scene)[token, CUES.index(cue)] == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("scene", ["popped", "thumped"])
def test_a_puff_of_breath_or_a_low_burst_is_not_taken_for_voicing(scene):
    assert measured(scene)[0, [cue.name for cue in CUES].index("voice onset time")] == pytest.approx(70, abs=6)


def test_voice_onset_time_is_not_measured_after_s():
    assert np.isnan(measured("cluster")[1, [cue.name for cue in CUES].index("voice onset time")])
