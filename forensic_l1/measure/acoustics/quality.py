"""What state a recording is in, and where its speech is."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S, HOP, decibels, frame_of
from forensic_l1.measure.acoustics.tracks import BAND_HZ, Tracks
from forensic_l1.storage import Array

WIDEBAND_HZ = 5000
"""Speech with less bandwidth than this is treated as a telephone call."""
_DIGITAL_SILENCE_DB = 75
_HELD_PERIODICITY = 0.7
_HELD_SHARE = 0.9
"""Running speech has too many consonants to be clearly voiced for this share of its length."""
_DEAD_BAND_DB = 58
_PAUSE_REACH_FRAMES = 61
_STRETCH_FRAMES = 10


@dataclass(frozen=True)
class Quality:
    speech_s: float
    bandwidth_hz: float
    snr_db: float
    """Speech over noise between 250 and 3500 Hz, the noise taken from the quietest frames near the speech."""
    clipped_pct: float
    voiced_pct: float
    pitch_movement_st: float
    """The median change of pitch in 20 ms. Speech glides; notes and tones hold still."""

    @property
    def narrowband(self) -> bool:
        return self.bandwidth_hz < WIDEBAND_HZ


def frames_within(start_s: Array, end_s: Array, count: int) -> Array:
    """Mark the frames that lie in any of these spans."""
    edges = np.zeros(count + 1, int)
    np.add.at(edges, np.clip(frame_of(start_s), 0, count), 1)
    np.add.at(edges, np.clip(frame_of(end_s), 0, count), -1)
    return np.cumsum(edges[:-1]) > 0


def measure_quality(samples: Array, tracks: Tracks, speech: Array) -> Quality:
    """Measure the frames marked in `speech`."""
    if not speech.any():
        return Quality(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    power = tracks.power()
    near = ndimage.maximum_filter1d(speech, _PAUSE_REACH_FRAMES)
    noise = _noise_power(tracks, near)
    movement = np.abs(12 * np.log2(tracks.pitch_hz[2:] / tracks.pitch_hz[:-2]))[speech[2:]]
    movement = movement[np.isfinite(movement)]
    return Quality(
        speech_s=float(speech.sum() / FRAMES_PER_S),
        bandwidth_hz=_bandwidth(tracks.bands[speech]),
        snr_db=float(decibels(np.maximum(power[speech].mean() / noise - 1, 0.01))),
        clipped_pct=_clipped(samples, speech),
        voiced_pct=float(100 * np.isfinite(tracks.pitch_hz[speech]).mean()),
        pitch_movement_st=float(np.median(movement)) if len(movement) else 0.0,
    )


def _noise_power(tracks: Tracks, frames: Array) -> float:
    """Edited-in digital silence says nothing about the noise under the speech, so it is passed over.

    Between held vowels it is all there is: the quietest of the rest would be a vowel.
    """
    power = tracks.power()
    silence = power.max() * 10 ** (-_DIGITAL_SILENCE_DB / 10)
    live = ndimage.minimum_filter1d(power, 5) > silence
    voiced = np.isfinite(tracks.pitch_hz) & (tracks.periodicity > _HELD_PERIODICITY)
    if (frames & ~live).any() and (frames & live & voiced).sum() > _HELD_SHARE * (frames & live).sum():
        return float(silence)
    quiet = ndimage.uniform_filter1d(power.astype(float), 5)[frames & live]
    return float(np.percentile(quiet, 4)) if len(quiet) else 1e-20


def _bandwidth(bands: Array) -> float:
    """The top of the highest band that carries speech: not empty, and not just a faint steady hiss."""
    floor_db, peak_db = decibels(np.percentile(bands, (20, 98), axis=0))
    below_top_db = peak_db.max() - peak_db
    faint_hiss = (peak_db - floor_db < 8) & (below_top_db > 35)
    live = (below_top_db < _DEAD_BAND_DB) & ~faint_hiss
    # A lone whistle above a call's band is not speech: bands count only in runs of three.
    runs = np.flatnonzero(np.convolve(live, np.ones(3), "valid") == 3)
    return float((runs[-1] + 3) * BAND_HZ) if len(runs) else 0.0


def _clipped(samples: Array, speech: Array) -> float:
    """The share of speech samples piled up at the extreme, beyond what unclipped speech has there."""
    frames = np.flatnonzero(speech[: len(samples) // HOP])
    frames = frames[:: len(frames) // 20_000 + 1]
    size = np.abs(samples[: len(samples) // HOP * HOP].reshape(-1, HOP)[frames])
    if not size.any():
        return 0.0
    top = np.percentile(size, 99.9)
    return float(max(0.0, 100 * (2 * (size > 0.85 * top).mean() - (size > 0.7 * top).mean())))


def detect_speech(tracks: Tracks, allowed: Array) -> Array:
    """Mark the `allowed` frames that stand above the noise and lie near voicing, bridging closures."""
    power = tracks.power()
    if not power[allowed].any():
        return np.zeros(len(power), bool)
    level_db = decibels(ndimage.uniform_filter1d(power.astype(float), 3))
    noise_db, peak_db = decibels(np.array(_noise_power(tracks, allowed))), np.percentile(level_db[allowed], 97)
    loud = level_db > max(noise_db + np.clip(0.25 * (peak_db - noise_db), 4, 12), peak_db - 40)
    near_voicing = ndimage.maximum_filter1d(loud & np.isfinite(tracks.pitch_hz), 31)
    bridged = ndimage.binary_closing(loud & near_voicing, np.ones(15))
    return ndimage.maximum_filter1d(ndimage.binary_opening(bridged, np.ones(5)), 5) & allowed


def stretches(speech: Array) -> Array:
    """Cut marked frames into spans of about 100 ms, the length of a phone: rows of start and end seconds."""
    runs = np.flatnonzero(np.diff(np.concatenate([[0], speech, [0]]).astype(int))).reshape(-1, 2)
    cuts = [np.linspace(a, b, max(1, round((b - a) / _STRETCH_FRAMES)) + 1).round() for a, b in runs]
    return np.array([pair for each in cuts for pair in zip(each, each[1:])]).reshape(-1, 2) / FRAMES_PER_S
