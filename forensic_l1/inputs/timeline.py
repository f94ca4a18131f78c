"""Where a stream's time stamps show that sound is missing."""

from typing import NamedTuple

import numpy as np

from forensic_l1.storage import Array

# Under the 20 ms of a speech codec's frame, and over the jitter that muxers leave in time stamps.
_MIN_GAP_S = 0.015
_SMOOTHING_FRAMES = 31
_RESTART_S = 0.5


class Gap(NamedTuple):
    place_s: float
    """In the decoded sound, before any gap is filled."""
    length_s: float


def find_gaps(stamps_s: Array, places_s: Array, *, max_gap_s: float) -> list[Gap]:
    """Compare each frame's time stamp with its place in the decoded sound.

    Only a lasting step counts: jitter and a drifting clock lose no sound. A step back, or one past `max_gap_s`,
    is a clock that was set again.
    """
    lags_s = stamps_s - places_s
    if len(lags_s) < 2 or np.ptp(lags_s) < _MIN_GAP_S:
        return []
    from scipy.ndimage import median_filter

    steps_s = np.diff(median_filter(lags_s, _SMOOTHING_FRAMES, mode="nearest"))
    # The last frame's stamp often allows for the encoder's padding.
    breaks = np.flatnonzero((steps_s[:-1] >= _MIN_GAP_S) | (steps_s[:-1] < -_RESTART_S)) + 1
    stretches = np.split(lags_s, breaks)
    level_s = float(np.median(stretches[0][-4 * _SMOOTHING_FRAMES :]))
    gaps = []
    for frame, stretch in zip(breaks, stretches[1:]):
        length_s = float(np.median(stretch[: 4 * _SMOOTHING_FRAMES])) - level_s
        if _MIN_GAP_S <= length_s <= max_gap_s:
            gaps.append(Gap(float(places_s[frame]), length_s))
        if length_s >= _MIN_GAP_S or length_s < -_RESTART_S:
            level_s += length_s
    return gaps


def with_silences(samples: Array, gaps: list[Gap], *, rate_hz: int) -> Array:
    if not gaps:
        return samples
    pieces = np.split(samples, [round(gap.place_s * rate_hz) for gap in gaps])
    silences = [np.zeros(round(gap.length_s * rate_hz), samples.dtype) for gap in gaps]
    return np.concatenate([part for pair in zip(pieces, silences) for part in pair] + pieces[-1:])


def describe(gaps: list[Gap]) -> str:
    lengths_s = np.array([gap.length_s for gap in gaps])
    starts_s = np.array([gap.place_s for gap in gaps]) + np.cumsum(lengths_s) - lengths_s
    listed = ", ".join(f"{length_s:.2f} s at {start_s:.2f} s" for start_s, length_s in zip(starts_s[:5], lengths_s))
    more = f", and {len(gaps) - 5} more ({lengths_s.sum():.2f} s in all)" if len(gaps) > 5 else ""
    return f"The time stamps show gaps in the sound, which were filled with silence: {listed}{more}."
