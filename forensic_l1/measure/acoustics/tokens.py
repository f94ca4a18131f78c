"""Measurements of each phone that need nothing but its own stretch of audio."""

import numpy as np
import pandas as pd

from forensic_l1.inputs.phones import VOWELS
from forensic_l1.measure.acoustics.formants import Setting, candidate_settings, measure_formants, speaker_ceiling
from forensic_l1.measure.acoustics.spectra import decibels, frame_of, span_means
from forensic_l1.measure.acoustics.stops import STOPS, measure_stops
from forensic_l1.measure.acoustics.tracks import BAND_HZ, Tracks
from forensic_l1.storage import Array, Arrays

VERSION = 2
APPROXIMANTS = ("L", "R", "W", "Y", "V")
FORMANT_SOUNDS = (*VOWELS, *APPROXIMANTS)
NO_FORMANTS = "no F1 and F2 were found"
_MIN_DURATION_S = 0.015
_MAX_DURATION_S = 1.5
_HELD_S = 0.5
_MAX_APPROXIMANT_F1_HZ = 850


def choose_ceiling(samples: Array, tokens: pd.DataFrame, *, narrowband: bool) -> float:
    vowels = tokens[tokens.sound.isin(VOWELS) & (tokens.excluded == "")]
    return speaker_ceiling(samples, ((vowels.start_s + vowels.end_s) / 2).to_numpy(), narrowband=narrowband)


def measure_tokens(
    samples: Array, tracks: Tracks, tokens: pd.DataFrame, *, ceiling_hz: float, exactly: bool = False
) -> Arrays:
    """A column for each measurement, NaN where it does not apply. `exactly` forbids trying nearby ceilings."""
    start_s, end_s = tokens.start_s.to_numpy(), tokens.end_s.to_numpy()
    end_s = np.maximum(end_s, start_s)
    sound = tokens.sound.to_numpy(str)
    settings = candidate_settings(ceiling_hz)
    vowel_settings = [Setting(ceiling_hz, settings[0].formants)] if exactly else settings
    is_vowel, is_approximant, is_stop = (np.isin(sound, each) for each in (VOWELS, APPROXIMANTS, STOPS))
    columns = _from_tracks(tracks, start_s, end_s)
    approximants = measure_formants(samples, start_s[is_approximant], end_s[is_approximant], settings[:1])
    for rows, part in (
        (is_vowel, measure_formants(samples, start_s[is_vowel], end_s[is_vowel], vowel_settings)),
        (is_approximant, _without_missed_f1(approximants)),
        (is_stop, measure_stops(samples, start_s[is_stop], end_s[is_stop])),
    ):
        for name, values in part.items():
            blank = np.full(len(sound), "", "U40") if name == "doubt" else np.full(len(sound), np.nan)
            columns.setdefault(name, blank)[rows] = values
    return columns


def _without_missed_f1(formants: Arrays) -> Arrays:
    """An approximant's F1 is low and weak. Where Praat misses it, F2 and F3 take its place and would mislead."""
    kept = dict(formants)
    for point in ("_onset", "", "_offset"):
        missed = formants[f"f1{point}_hz"] > _MAX_APPROXIMANT_F1_HZ
        kept |= {name: np.where(missed, np.nan, formants[name]) for n in (1, 2, 3) for name in [f"f{n}{point}_hz"]}
    return kept | {"doubt": np.where(np.isnan(kept["f1_hz"]), "F1 was not found", formants["doubt"])}


def held_vowels(tokens: pd.DataFrame) -> Array:
    """Mark the vowels, if the recording is of vowels held on purpose. In speech a long phone is an aligner's error."""
    is_vowel = tokens.sound.isin(VOWELS).to_numpy()
    is_long = (tokens.end_s - tokens.start_s).to_numpy() > _HELD_S
    return is_vowel & (2 * (is_vowel & is_long).sum() > is_vowel.sum())


def unusable(tokens: pd.DataFrame) -> Array:
    """Give each measured token's reason for exclusion, keeping any that it has."""
    duration_s = tokens.end_s - tokens.start_s
    reasons = {
        f"shorter than {1000 * _MIN_DURATION_S:.0f} ms": duration_s < _MIN_DURATION_S,
        f"longer than {_MAX_DURATION_S} s": (duration_s > _MAX_DURATION_S) & ~held_vowels(tokens),
        NO_FORMANTS: tokens.sound.isin(VOWELS) & (tokens.f1_hz.isna() | tokens.f2_hz.isna()),
    }
    return np.where(tokens.excluded != "", tokens.excluded, np.select(list(reasons.values()), list(reasons), ""))


def part_of(track: Array, start_s: Array, end_s: Array, first: Array | float = 0, last: Array | float = 1) -> Array:
    """Average a frame track over the same part of each token."""
    length_s = end_s - start_s
    return span_means(track, frame_of(start_s + first * length_s), frame_of(start_s + last * length_s))


def _from_tracks(tracks: Tracks, start_s: Array, end_s: Array) -> Arrays:
    def part(track: Array, first: float = 0, last: float = 1) -> Array:
        return part_of(track, start_s, end_s, first, last)

    voiced = np.isfinite(tracks.pitch_hz).astype(float)
    semitones = 12 * np.log2(tracks.pitch_hz)
    level_db = tracks.level_db(0, 8000)
    bands = part(tracks.bands, 0.2, 0.8) + 1e-14
    # Moments of the amplitude spectrum above 500 Hz, so that voicing does not drag them down.
    centres_hz = (np.arange(2, bands.shape[1]) + 0.5) * BAND_HZ
    weights = np.sqrt(bands[:, 2:]) / np.sqrt(bands[:, 2:]).sum(axis=1, keepdims=True)
    centre_hz = weights @ centres_hz
    deviation_hz = centres_hz - centre_hz[:, None]
    spread_hz = np.sqrt((weights * deviation_hz**2).sum(axis=1))
    return {
        "duration_ms": 1000 * (end_s - start_s),
        "pitch_hz": 2 ** (part(semitones) / 12),
        "pitch_change_st": part(semitones, 0.5, 1) - part(semitones, 0, 0.5),
        "voiced_pct": 100 * part(voiced),
        "voiced_end_pct": 100 * part(voiced, 0.6, 1),
        "periodicity": part(tracks.periodicity),
        "level_db": part(level_db, 0.2, 0.8),
        "level_change_db": part(level_db, 0.6, 1) - part(level_db, 0, 0.4),
        "after_db": span_means(tracks.level_db(250, 1500), frame_of(end_s), frame_of(end_s + 0.05)),
        "centre_hz": centre_hz,
        "spread_hz": spread_hz,
        "skewness": (weights * deviation_hz**3).sum(axis=1) / spread_hz**3,
        "tilt_db": decibels(bands[:, 4:14].sum(axis=1) / bands[:, :4].sum(axis=1)),
        "murmur_db": decibels(bands[:, :2].sum(axis=1) / bands[:, 2:6].sum(axis=1)),
    }
