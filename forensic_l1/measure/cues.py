"""Named phonetic measurements, each a value per token, relative to the speaker where that matters."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forensic_l1.inputs.phones import IPA, SOUNDS, VOWELS
from forensic_l1.measure.acoustics.tokens import FORMANT_SOUNDS
from forensic_l1.measure.normalise import Norms, formant_scales, tempo
from forensic_l1.measure.speech import PAUSE, SOUND_NAMES, Speech
from forensic_l1.storage import Array

VOICELESS_STOPS = ("P", "T", "K")
VOICED_STOPS = ("B", "D", "G")
RELEASED = (*VOICELESS_STOPS, *VOICED_STOPS, "CH", "JH", "DH", "TH")
FRICATIVES = ("F", "V", "TH", "DH", "S", "Z", "SH", "ZH", "HH", "CH", "JH")
OBSTRUENTS = (*VOICELESS_STOPS, *VOICED_STOPS, *FRICATIVES)
APPROXIMANTS = ("L", "R", "W", "Y")
NASALS = ("M", "N", "NG")
CONSONANTS = (*OBSTRUENTS, *APPROXIMANTS, *NASALS)
_TENSE_OF = {"IH": "IY", "UH": "UW", "EH": "EY"}
_PAUSE_CAP_S = 0.5


def _member(sounds: tuple[str, ...]) -> Array:
    """A look-up by sound number, with a last entry for `PAUSE`."""
    return np.array([name in sounds for name in (*SOUND_NAMES, "")])


_IS_VOWEL, _IS_CONSONANT = _member(VOWELS), _member(CONSONANTS)
_IS_SONORANT = _member((*VOWELS, *APPROXIMANTS))


def _mean(values: Array) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) else np.nan


class Speaker:
    """Selected speech, with the speaker's own averages that cues are measured against."""

    def __init__(self, speech: Speech, norms: Norms) -> None:
        self.speech, self.norms = speech, norms
        self.vowel = _IS_VOWEL[speech["sound"]]
        self.scales = formant_scales(speech, norms)

    def __getitem__(self, name: str) -> Array:
        return self.speech[name]

    def where(self, condition: Array, values: Array) -> Array:
        return np.where(condition, values, np.nan)

    def formant(self, number: int, point: str = "") -> Array:
        return self[f"f{number}{point}_hz"] / self.scales[number - 1]

    def movement(self, number: int) -> Array:
        return self.formant(number, "_offset") - self.formant(number, "_onset")

    @cached_property
    def duration_ms(self) -> Array:
        return self["duration_ms"] / tempo(self.speech, self.norms)

    @cached_property
    def pitch_st(self) -> Array:
        semitones = 12 * np.log2(self["pitch_hz"])
        known = semitones[self.vowel & np.isfinite(semitones)]
        relative = semitones - (np.median(known) if len(known) else np.nan)
        # An octave away from the median is a tracking error or creak, not intonation.
        return self.where(np.abs(relative) < 10, relative)

    def against_vowels(self, name: str) -> Array:
        return self[name] - _mean(self[name][self.vowel])

    def against_fricatives(self, name: str) -> Array:
        return self[name] - _mean(self[name][np.isin(self["sound"], [SOUNDS.index("S"), SOUNDS.index("Z")])])

    def step(self, values: Array) -> Array:
        """Each vowel's value minus the previous vowel's."""
        steps = np.full(len(values), np.nan)
        steps[np.flatnonzero(self.vowel)[1:]] = np.diff(values[self.vowel])
        return steps

    @cached_property
    def quality(self) -> Array:
        return 12 * np.log2(np.stack([self["f1_hz"], self["f2_hz"]], axis=1))

    def from_centre(self) -> Array:
        return np.linalg.norm(self.quality - [_mean(each[self.vowel]) for each in self.quality.T], axis=1)

    def from_tense(self, values: Array) -> Array:
        """Each lax vowel's value minus the mean of the speaker's matching tense vowel."""
        tense = np.full(len(SOUND_NAMES), np.nan)
        for lax, partner in _TENSE_OF.items():
            tense[SOUNDS.index(lax)] = _mean(values[self["sound"] == SOUNDS.index(partner)])
        return values - tense[self["sound"]]

    def variability(self) -> Array:
        step = self.step(self["duration_ms"])
        return 100 * np.abs(step) / (self["duration_ms"] - step / 2)

    def in_cluster(self) -> Array:
        return _IS_CONSONANT[self["after"]] & ~self["ends_word"]


@dataclass(frozen=True)
class Cue:
    name: str
    unit: str
    description: str
    sounds: tuple[str, ...]
    value: Callable[[Speaker], Array]
    log_from: float | None = None
    """If set, the statistics use log(value + this), since the values are skewed."""
    pooled: bool = False
    """Whether it is reported for all its sounds together."""

    def group(self, sound: str) -> tuple[str, ...]:
        return self.sounds if self.pooled else (sound,)

    def title(self, sound: str) -> str:
        sounds = self.group(sound)
        if len(sounds) > 6:
            return self.name
        return f"{self.name} of /{' '.join(IPA[each] for each in sounds)}/"


_SCALED = "scaled to a standard vocal tract"
# fmt: off
CUES = (
    Cue("F1", "Hz", f"First formant at the midpoint, {_SCALED}; higher with a lower tongue.",
        FORMANT_SOUNDS, lambda s: s.formant(1), log_from=0),
    Cue("F2", "Hz", f"Second formant at the midpoint, {_SCALED}; low for back vowels, dark /l/ and /w/.",
        FORMANT_SOUNDS, lambda s: s.formant(2), log_from=0),
    Cue("F3", "Hz", f"Third formant at the midpoint, {_SCALED}; low for an English /ɹ/.",
        FORMANT_SOUNDS, lambda s: s.formant(3), log_from=0),
    Cue("F1 movement", "Hz", "F1 at 80% of the sound minus F1 at 20%; near zero for a steady vowel.",
        FORMANT_SOUNDS, lambda s: s.movement(1)),
    Cue("F2 movement", "Hz", "F2 at 80% of the sound minus F2 at 20%; near zero for a steady vowel.",
        FORMANT_SOUNDS, lambda s: s.movement(2)),
    Cue("F3 movement", "Hz", "F3 at 80% of the sound minus F3 at 20%; negative before an English /ɹ/.",
        FORMANT_SOUNDS, lambda s: s.movement(3)),
    Cue("duration", "ms", "Length of the sound, scaled to a standard speaking rate.",
        SOUNDS, lambda s: s.duration_ms, log_from=20),
    Cue("loudness", "dB", "Level of the sound against the speaker's vowels.",
        SOUNDS, lambda s: s.against_vowels("level_db")),
    Cue("loudness change", "dB", "Level at the end of the sound minus that at its start.",
        SOUNDS, lambda s: s["level_change_db"]),
    Cue("spectral tilt", "dB", "Energy from 1 to 3.5 kHz over that below, against the speaker's vowels.",
        SOUNDS, lambda s: s.against_vowels("tilt_db")),
    Cue("low-frequency energy", "dB", "Energy below 500 Hz over that up to 1.5 kHz, against the speaker's vowels.",
        SOUNDS, lambda s: s.against_vowels("murmur_db")),
    Cue("periodicity", "0 to 1", "How regularly the vocal folds vibrate, against the speaker's vowels.",
        SOUNDS, lambda s: s.against_vowels("periodicity")),
    Cue("tense-lax quality contrast", "semitones", "Distance in F1 and F2 from the speaker's matching tense vowel.",
        tuple(_TENSE_OF), lambda s: np.hypot(*map(s.from_tense, s.quality.T))),
    Cue("tense-lax length contrast", "ms", "Length minus that of the speaker's matching tense vowel.",
        tuple(_TENSE_OF), lambda s: s.from_tense(s.duration_ms)),
    Cue("fullness of unstressed vowels", "semitones", "Distance from the centre of the speaker's vowel space.",
        VOWELS, lambda s: s.where(s["stress"] == 0, s.from_centre()), pooled=True),
    Cue("voice onset time", "ms", "From the burst to voicing, before a vowel or approximant and not after /s/.",
        VOICELESS_STOPS, lambda s: s.where(_IS_SONORANT[s["after"]] & (s["before"] != SOUNDS.index("S")), s["vot_ms"]),
        log_from=30, pooled=True),
    Cue("voicing lag", "ms", "From the release to the full voicing of a following vowel or approximant.",
        RELEASED[3:], lambda s: s.where(_IS_SONORANT[s["after"]], s["vot_ms"]), log_from=30),
    Cue("burst strength", "dB", "The sharpest rise above 1.5 kHz; high when /θ ð/ are said as stops.",
        RELEASED, lambda s: s["burst_db"]),
    Cue("burst frequency", "Hz", "Spectral centre of the release; it follows the place of articulation.",
        RELEASED, lambda s: s["burst_centre_hz"], log_from=0),
    Cue("voicing", "%", "Share of the consonant in which the vocal folds vibrate.",
        (*OBSTRUENTS, *APPROXIMANTS), lambda s: s["voiced_pct"]),
    Cue("word-final voicing", "%", "Voiced share of the last part of an obstruent that ends a word.",
        OBSTRUENTS, lambda s: s.where(s["ends_word"], s["voiced_end_pct"])),
    Cue("spectral centre", "Hz", "Centre of gravity of the spectrum above 500 Hz.",
        OBSTRUENTS, lambda s: s["centre_hz"]),
    Cue("spectral centre against /s z/", "Hz", "Centre of gravity minus that of the speaker's /s z/.",
        FRICATIVES, lambda s: s.against_fricatives("centre_hz")),
    Cue("spectral spread", "Hz", "Standard deviation of the spectrum above 500 Hz; high for diffuse noise.",
        FRICATIVES, lambda s: s["spread_hz"]),
    Cue("spectral skewness", "no unit", "Lean of the spectrum above 500 Hz; negative when energy lies high.",
        FRICATIVES, lambda s: s["skewness"]),
    Cue("vowel-like release", "dB", "Level just after a consonant that precedes a pause; high with an added vowel.",
        CONSONANTS, lambda s: s.where(s["after"] == PAUSE, s["after_db"] - _mean(s["level_db"][s.vowel])),
        pooled=True),
    Cue("length in clusters", "ms", "Length of a consonant before another in its word, at a standard rate.",
        CONSONANTS, lambda s: s.where(s.in_cluster(), s.duration_ms), log_from=20, pooled=True),
    Cue("pause after words", "ms", "Silence after each word, counting at most 500 ms.",
        SOUNDS, lambda s: s.where(s["ends_word"], 1000 * s["pause_after_s"].clip(0, _PAUSE_CAP_S)),
        log_from=100, pooled=True),
    Cue("vowel length, unscaled", "ms", "Length of vowels as spoken; with the next, speaking rate and vocalic share.",
        VOWELS, lambda s: s["duration_ms"], log_from=20, pooled=True),
    Cue("consonant length, unscaled", "ms", "Length of consonants as spoken.",
        CONSONANTS, lambda s: s["duration_ms"], log_from=20, pooled=True),
    Cue("rhythm (vocalic nPVI)", "%", "Difference in length between successive vowels; high in stress-timed speech.",
        VOWELS, Speaker.variability, pooled=True),
    Cue("pitch height", "semitones", "Pitch against the speaker's median.",
        VOWELS, lambda s: s.pitch_st),
    Cue("pitch range", "semitones", "Distance of each vowel's pitch from the speaker's median.",
        VOWELS, lambda s: np.abs(s.pitch_st), log_from=1, pooled=True),
    Cue("pitch step", "semitones", "Pitch against that of the vowel before.",
        VOWELS, lambda s: s.step(s.pitch_st)),
    Cue("pitch movement in vowels", "semitones", "Pitch in a vowel's second half minus its first.",
        VOWELS, lambda s: s.where(np.abs(s["pitch_change_st"]) < 6, s["pitch_change_st"]), pooled=True),
)
# fmt: on
_APPLIES = np.stack([_member(cue.sounds) for cue in CUES], axis=1)
_LOG_FROM = np.array([np.nan if cue.log_from is None else cue.log_from for cue in CUES])


def measure_cues(speech: Speech, norms: Norms) -> Array:
    """Token by cue, in each cue's unit, NaN where it does not apply."""
    speaker = Speaker(speech, norms)
    return np.where(_APPLIES[speech["sound"]], np.stack([cue.value(speaker) for cue in CUES], axis=1), np.nan)


def unskewed(values: Array) -> Array:
    logged = np.isfinite(_LOG_FROM)
    result = values.copy()
    result[:, logged] = np.log(values[:, logged] + _LOG_FROM[logged])
    return result


GROUP_TITLES = tuple(dict.fromkeys(cue.title(sound) for cue in CUES for sound in cue.sounds))
"""What a report calls each measurement, such as "voice onset time of /p t k/"."""
_GROUP_NUMBERS = {title: number for number, title in enumerate(GROUP_TITLES)}
GROUP_OF = np.array(
    [[_GROUP_NUMBERS[cue.title(sound)] if sound in cue.sounds else -1 for cue in CUES] for sound in SOUND_NAMES]
)
"""Sound by cue."""


def group_values(speech: Speech, norms: Norms) -> Array:
    """The speaker's mean for each of `GROUP_TITLES`, NaN where there is no token."""
    values = measure_cues(speech, norms)
    known = np.isfinite(values)
    groups = GROUP_OF[speech["sound"]][known]
    sums, counts = (np.bincount(groups, each, len(GROUP_TITLES)) for each in (values[known], None))
    return np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)
