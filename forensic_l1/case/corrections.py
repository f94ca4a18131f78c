"""The analyst's corrections: checking them and recording them honestly."""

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
            raise InputError(f"{name} must lie between {low:.0f} and {high:.0f} Hz.")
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
    name = f"{sound_name(token.sound)} in '{token.word}'" if token.word else sound_name(token.sound)
    middle_s = round((token.start_s + token.end_s) / 2, 4)
    anchor = Anchor(audio_sha256=audio.sha256, at_s=middle_s, sound=token.sound, word=token.word)
    fields = {"anchor": anchor, "token": f"{name} at {token.start_s:.2f} s", "values": values}
    return Correction.model_validate(fields | {"reason": reason.strip()})


def add_correction(file: CaseFile, correction: Correction) -> CaseFile:
    """Add a correction, or restore one that was withdrawn."""
    withdrawn = correction.model_copy(update={"withdrawn": True, "after_results": False})
    if withdrawn in file.corrections:
        corrections = _replacing(file, withdrawn, withdrawn.model_copy(update={"withdrawn": False}))
    else:
        corrections = (*file.corrections, correction.model_copy(update={"after_results": file.results_seen}))
    return file.logged(f"Corrected {correction.describe()} ({correction.reason})", corrections=corrections, edited=True)


def withdraw_correction(file: CaseFile, correction: Correction) -> CaseFile:
    """Signal a correction back. One that shaped a result already seen stays on record."""
    same = correction.model_dump(exclude={"after_results"})
    stored = next(each for each in reversed(file.corrections) if each.model_dump(exclude={"after_results"}) == same)
    kept = file.results_seen and not stored.after_results
    corrections = _replacing(file, stored, stored.model_copy(update={"withdrawn": True}) if kept else None)
    return file.logged(f"Withdrew the correction of {correction.describe()}", corrections=corrections)


def _replacing(file: CaseFile, old: Correction, new: Correction | None) -> tuple[Correction, ...]:
    place = len(file.corrections) - 1 - file.corrections[::-1].index(old)
    return (*file.corrections[:place], *([new] if new else []), *file.corrections[place + 1 :])


def blind(file: CaseFile) -> list[Correction]:
    """The corrections in force when a result was first seen. The conclusion rests on these."""
    return [each for each in file.corrections if not each.after_results]


def current(file: CaseFile) -> list[Correction]:
    return [each for each in file.corrections if not each.withdrawn]
