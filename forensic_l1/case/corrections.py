"""The analyst's corrections: checking them and recording them honestly."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from forensic_l1.case.file import Anchor, CaseFile, Correction, Evidence
from forensic_l1.errors import InputError
from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.inputs.phones import sound_name
from forensic_l1.measure.acoustics.tokens import FORMANT_SOUNDS

_MIN_LENGTH_S = 0.005
_FORMANT_RANGE_HZ = (100, 6000)
_CEILING_RANGE_HZ = (2500, RATE_HZ / 2)


def propose(tokens: pd.DataFrame, audio: Evidence, row: int, values: dict[str, float], reason: str) -> Correction:
    """Check a change against the recording's tokens as they stand. No `values` means exclusion."""
    token = tokens.iloc[row]
    if not reason.strip():
        raise InputError("Every correction needs a reason.")
    if any(name.endswith("_hz") for name in values) and token.sound not in FORMANT_SOUNDS:
        raise InputError("Only vowels and approximants have formants to correct.")
    for name, value in values.items():
        low, high = _CEILING_RANGE_HZ if name == "ceiling_hz" else _FORMANT_RANGE_HZ
        if name.endswith("_hz") and not low <= value <= high:
            subject = "The ceiling" if name == "ceiling_hz" else "A formant"
            raise InputError(f"{subject} must lie between {low:.0f} and {high:.0f} Hz.")
    formants = [values.get(name, token.get(name, np.nan)) for name in ("f1_hz", "f2_hz", "f3_hz")]
    if values.keys() & {"f1_hz", "f2_hz", "f3_hz"} and (np.diff(formants) <= 0).any():
        raise InputError("The formants must rise from F1 to F3.")
    earliest = tokens.start_s.iloc[row - 1] + _MIN_LENGTH_S if row else 0
    latest = tokens.end_s.iloc[row + 1] - _MIN_LENGTH_S if row + 1 < len(tokens) else np.inf
    start_s, end_s = values.get("start_s", token.start_s), values.get("end_s", token.end_s)
    if (
        values.keys() & {"start_s", "end_s"}
        and not earliest <= start_s <= end_s - _MIN_LENGTH_S <= latest - _MIN_LENGTH_S
    ):
        raise InputError("A boundary cannot pass the next one. Move that one first.")
    return _correction(token, audio, values, reason.strip())


def boundary_moves(
    tokens: pd.DataFrame, audio: Evidence, moves: Iterable[tuple[int, str, float]], reason: str
) -> tuple[Correction, ...]:
    """Corrections for boundaries that were moved together, each given as a row, an edge and a new time."""
    return tuple(_correction(tokens.iloc[row], audio, {edge: time_s}, reason) for row, edge, time_s in moves)


def _correction(token: pd.Series, audio: Evidence, values: dict[str, float], reason: str) -> Correction:
    name = f"{sound_name(token.sound)} in '{token.word}'" if token.word else sound_name(token.sound)
    middle_s = round((token.start_s + token.end_s) / 2, 4)
    anchor = Anchor(audio_sha256=audio.sha256, at_s=middle_s, sound=token.sound, word=token.word)
    fields = {"anchor": anchor, "token": f"{name} at {token.start_s:.2f} s", "values": values, "reason": reason}
    return Correction.model_validate(fields)


def add_correction(file: CaseFile, *made: Correction) -> CaseFile:
    """Add corrections, or restore those that were withdrawn."""
    file = in_force(file, [*current(file), *made])
    for each in made:
        file = file.logged(f"Corrected {each.describe()} ({each.reason})", edited=True)
    return file


def withdraw_correction(file: CaseFile, correction: Correction) -> CaseFile:
    others = [each for each in current(file) if _identity(each) != _identity(correction)]
    return in_force(file, others).logged(f"Withdrew the correction of {correction.describe()}")


def in_force(file: CaseFile, wanted: Sequence[Correction]) -> CaseFile:
    """Put exactly these corrections in force. One that shaped a result already seen stays on record."""
    was_late = {_identity(each): each.after_results for each in file.corrections}
    kept = [
        each.model_copy(update={"withdrawn": False, "after_results": was_late.get(_identity(each), file.results_seen)})
        for each in wanted
    ]
    still_wanted = set(map(_identity, wanted))
    for place, each in enumerate(file.corrections):
        if file.results_seen and not each.after_results and _identity(each) not in still_wanted:
            kept.insert(place, each.model_copy(update={"withdrawn": True}))
    return file.model_copy(update={"corrections": tuple(kept)})


def _identity(correction: Correction) -> tuple[object, ...]:
    return correction.anchor, tuple(correction.values.items()), correction.reason, correction.time


def blind(file: CaseFile) -> list[Correction]:
    """The corrections in force when a result was first seen. The conclusion rests on these."""
    return [each for each in file.corrections if not each.after_results]


def current(file: CaseFile) -> list[Correction]:
    return [each for each in file.corrections if not each.withdrawn]
