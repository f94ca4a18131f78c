"""Matching a case's material to a reference: the channel that it resembles, and whether it is already in there."""

from collections.abc import Sequence
from dataclasses import replace

from forensic_l1.errors import NoResult
from forensic_l1.measure.acoustics.fingerprint import STEP_FRAMES, best_match
from forensic_l1.measure.phones import ANOTHER_VOICE, OUTSIDE, PhoneSource
from forensic_l1.measure.selection import Selection
from forensic_l1.reference.conditions import match_channel
from forensic_l1.reference.store import Reference

_MIN_SPEECH_S = 1.0
_IDENTICAL = 0.93
_SAME_LENGTH_FRAMES = 50


def matched_channel(selections: Sequence[Selection], reference: Reference, phones: PhoneSource) -> str:
    """The best validated channel that is no better than the worst of the recordings."""
    for each in selections:
        if each.quality.speech_s < _MIN_SPEECH_S:
            raise NoResult(
                f"{each.exhibit.name} holds too little speech to measure, or none. Check the file, channel and ranges."
            )
    validated = {each.channel for each in reference.meta.conditions if each.phones == phones}
    if not validated:
        raise NoResult("This reference was not validated without a TextGrid. Give one, or use a full reference.")
    qualities = [each.quality for each in selections]
    worst = replace(
        qualities[0],
        bandwidth_hz=min(each.bandwidth_hz for each in qualities),
        snr_db=min(each.snr_db for each in qualities),
        clipped_pct=max(each.clipped_pct for each in qualities),
    )
    return match_channel(worst, {name: snr for name, snr in reference.meta.least_snr_db.items() if name in validated})


def matched_member(selections: Sequence[Selection], reference: Reference, channel: str) -> int | None:
    """Find a reference speaker's own recording. Only an unaltered, whole one has held-out scores."""
    meta = reference.meta
    for selection in selections:
        match = best_match(selection.signal.tracks, reference.fingerprints)
        if match is None:
            continue
        number, likeness = match
        unaltered = likeness >= _IDENTICAL and channel == next(iter(meta.least_snr_db))
        is_scored = number < len(meta.speakers)
        stored_frames = reference.fingerprints[number].shape[1] * STEP_FRAMES
        if unaltered and is_scored and len(selections) == 1 and _is_whole(selection, stored_frames):
            return number
        name = [*(each.name for each in meta.speakers), *meta.background][number]
        raise NoResult(
            f"{selection.exhibit.name} is, or contains, the recording of {name} in the reference, so the models have "
            f"already heard it. A reference built without it would help (--where speaker!={name})."
        )
    return None


def _is_whole(selection: Selection, stored_frames: int) -> bool:
    if abs(stored_frames - selection.signal.frame_count) >= _SAME_LENGTH_FRAMES:
        return False
    if given := selection.turns.given:
        return not given.tokens.excluded.isin((OUTSIDE, ANOTHER_VOICE)).any()
    return bool(selection.allowed.all())
