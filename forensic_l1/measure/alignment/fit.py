"""Whether an alignment belongs to its audio, judged from loudness and hiss alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import ndimage

from forensic_l1.errors import Mismatch
from forensic_l1.inputs.phones import SIBILANTS, VOWELS
from forensic_l1.measure.acoustics.quality import frames_within
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S
from forensic_l1.measure.acoustics.tokens import held_vowels
from forensic_l1.measure.acoustics.tracks import Tracks
from forensic_l1.storage import Array

MISFIT = "this stretch does not fit the audio"
_MAX_OFFSET_FRAMES = 150
_MIN_OFFSET_FRAMES = 2
"""Aligners differ by a frame, so smaller offsets are left alone."""
_TREND_FRAMES = 61
_STRETCH_FRAMES = 301
_MIN_AGREEMENT = 0.4
"""Archive TextGrids reach 0.54 or more on their own audio, even as noisy calls, and 0.25 at most on another's."""
_OVERRUN_S = 0.1
_MAX_OUTSIDE = 0.1
_MIN_STRETCH_AGREEMENT = 0.25
_LOUDNESS = dict.fromkeys(VOWELS, 1.0) | dict.fromkeys(("L", "R", "W", "Y"), 0.8) | dict.fromkeys(("M", "N", "NG"), 0.6)


@dataclass(frozen=True)
class Fit:
    late_s: float
    """How late the alignment runs. Zero unless it is worth correcting."""
    agreement: float
    """The correlation between what the labels predict and the audio, once the offset is removed."""
    misfits: Array
    """The tokens in stretches where that correlation is lost."""


def _expected(tokens: pd.DataFrame, values: dict[str, float], count: int) -> Array:
    track = np.zeros(count)
    for value in set(values.values()):
        rows = tokens[tokens.sound.map(values) == value]
        track[frames_within(rows.start_s.to_numpy(), rows.end_s.to_numpy(), count)] = value
    return track


def _detail(track: Array) -> Array:
    """Keep the rise and fall of single sounds, which a mere match of speech and pauses does not supply."""
    return ndimage.uniform_filter1d(track, 3) - ndimage.uniform_filter1d(track, _TREND_FRAMES)


def check_fit(tracks: Tracks, tokens: pd.DataFrame, *, narrowband: bool, find_offset: bool = True) -> Fit:
    low_db, high_db = (tracks.level_db(250, 1250).astype(float), tracks.level_db(2500 if narrowband else 3500, 8000))
    floor_db = np.percentile(low_db, 95) - 40
    low_db, high_db = np.maximum(low_db, floor_db), np.maximum(high_db, floor_db)
    count = len(low_db)
    spoken = ndimage.maximum_filter1d(frames_within(tokens.start_s.to_numpy(), tokens.end_s.to_numpy(), count), 11)
    heard = np.stack([_detail(low_db), _detail(high_db - low_db)])
    told = spoken * np.stack(
        [_detail(_expected(tokens, each, count)) for each in (_LOUDNESS, dict.fromkeys(SIBILANTS, 1.0))]
    )
    for pair in (heard, told):
        pair /= np.sqrt((pair[:, spoken] ** 2).sum(axis=1, keepdims=True)) + 1e-9
        pair[1] *= 0.6

    reach = _MAX_OFFSET_FRAMES if find_offset else 0
    padded = np.pad(heard, ((0, 0), (reach, reach)))
    match = sum(np.correlate(a, b, "valid") for a, b in zip(padded, told))
    late = reach - int(np.argmax(match))
    late = late if abs(late) >= _MIN_OFFSET_FRAMES else 0
    heard = padded[:, reach - late : reach - late + count] * spoken

    products = [(a * b).sum(axis=0) for a, b in ((heard, told), (heard, heard), (told, told))]
    cross, first, second = (ndimage.uniform_filter1d(each, _STRETCH_FRAMES) for each in products)
    local = cross / np.sqrt(np.maximum(first * second, 1e-20))
    middles = ((tokens.start_s + tokens.end_s).to_numpy() / 2 * FRAMES_PER_S).astype(int).clip(0, count - 1)
    agreement = products[0].sum() / np.sqrt(max(products[1].sum() * products[2].sum(), 1e-20))
    # The middle of a held vowel has no rise or fall to agree with.
    misfits = (local[middles] < _MIN_STRETCH_AGREEMENT) & ~held_vowels(tokens)
    return Fit(late / FRAMES_PER_S, float(agreement), misfits)


def fitted(tracks: Tracks, tokens: pd.DataFrame, *, narrowband: bool, find_offset: bool) -> tuple[pd.DataFrame, float]:
    """Remove a constant offset and exclude what does not fit. Return the tokens and how late they were."""
    duration_s = len(tracks.mel) / FRAMES_PER_S
    fit = check_fit(tracks, tokens, narrowband=narrowband, find_offset=find_offset)
    if fit.late_s:
        shifted = {name: (tokens[name] - fit.late_s).round(6) for name in ("start_s", "end_s")}
        tokens = tokens.assign(**shifted)
        misfits = check_fit(tracks, tokens, narrowband=narrowband, find_offset=False).misfits
    else:
        misfits = fit.misfits
    outside = (tokens.start_s < -_OVERRUN_S) | (tokens.end_s > duration_s + _OVERRUN_S)
    if outside.mean() > _MAX_OUTSIDE:
        raise Mismatch(
            f"the phones do not fit the audio: they run to {tokens.end_s.max():.1f} s, and the recording ends at "
            f"{duration_s:.1f} s. Check that the alignment is this recording's, and that the recording is whole."
        )
    if fit.agreement < _MIN_AGREEMENT:
        raise Mismatch(
            f"the phones do not fit the audio (agreement {fit.agreement:.2f}, where {_MIN_AGREEMENT} is needed). "
            "Check that the alignment or transcript is this recording's."
        )
    reasons = [tokens.excluded, "outside the recording", MISFIT]
    return tokens.assign(excluded=np.select([tokens.excluded != "", outside, misfits], reasons, "")), fit.late_s
