"""The analyst's corrections: recording them honestly, and applying them to measured tokens."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from forensic_l1.case.file import CaseFile, Correction
from forensic_l1.case.material import Material
from forensic_l1.case.measuring import Measured
from forensic_l1.errors import InputError
from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.inputs.phones import sound_name
from forensic_l1.measure.tokens import FORMANT_SOUNDS, NO_FORMANTS, measure_tokens, unusable

ANALYST = "analyst: "
_MIN_LENGTH_S = 0.005
_FORMANT_RANGE_HZ = (100, 6000)
_CEILING_RANGE_HZ = (2500, RATE_HZ / 2)


def propose(tokens: pd.DataFrame, recording: int, row: int, values: dict[str, float], reason: str) -> Correction:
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
    fields = {"recording": recording, "row": row, "token": f"{name} at {token.start_s:.2f} s", "values": values}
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
    """Take a correction back. One that shaped a result already seen stays on record."""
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


def corrected(measured: Measured, corrections: Sequence[Correction]) -> Measured:
    materials = list(measured.materials)
    for correction in corrections:
        if correction.recording >= len(materials) or correction.row >= len(materials[correction.recording].tokens):
            raise InputError(f"The correction of {correction.token} fits no token. Restore the case from a copy.")
    for number, material in enumerate(materials):
        if mine := [each for each in corrections if each.recording == number]:
            materials[number] = _apply(material, mine, measured)
    return replace(measured, materials=materials)


def _apply(material: Material, corrections: list[Correction], measured: Measured) -> Material:
    tokens = material.tokens.copy()
    moved: set[int] = set()
    ceilings: dict[int, float] = {}
    formants: dict[tuple[int, str], float] = {}
    for correction in corrections:
        row = correction.row
        for name, value in correction.values.items():
            if name in ("start_s", "end_s"):
                moved |= _move(tokens, row, name, value)
            elif name == "ceiling_hz":
                ceilings[row] = value
                formants = {key: hz for key, hz in formants.items() if key[0] != row}
            else:
                formants[row, name] = value
    if "speaker_ceiling_hz" in tokens:
        for row in moved | ceilings.keys():
            ceiling_hz = ceilings.get(row, tokens.speaker_ceiling_hz.iloc[row])
            take, token = material.take, tokens.iloc[[row]]
            columns = measure_tokens(take.samples, take.tracks, token, ceiling_hz=ceiling_hz, exactly=row in ceilings)
            for column, values in columns.items():
                tokens.at[row, column] = values[0].item()
        for (row, column), value in formants.items():
            tokens.at[row, column], tokens.at[row, "doubt"] = value, ""
        tokens["excluded"] = unusable(tokens.assign(excluded=tokens.excluded.replace(NO_FORMANTS, "")))
    for correction in corrections:
        if not correction.values:
            tokens.at[correction.row, "excluded"] = ANALYST + correction.reason
    states = material.states
    if moved and states is not None and measured.model:
        rows, states = sorted(moved), states.copy()
        states[rows] = material.take.states(
            material.chunks, tokens.iloc[rows], model=measured.model, threads=measured.threads
        )
    return replace(material, tokens=tokens, states=states)


def _move(tokens: pd.DataFrame, row: int, edge: str, time_s: float) -> set[int]:
    """A boundary that is shared with a neighbour, or pushed into one, moves for both."""
    step, facing = (-1, "end_s") if edge == "start_s" else (1, "start_s")
    rows = {row}
    if 0 <= row + step < len(tokens):
        other_s = tokens.at[row + step, facing]
        if abs(other_s - tokens.at[row, edge]) < 1e-4 or step * (time_s - other_s) > 0:
            tokens.at[row + step, facing] = time_s
            rows.add(row + step)
    tokens.at[row, edge] = time_s
    return rows
