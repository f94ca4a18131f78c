"""Applying the analyst's corrections to measured tokens."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from forensic_l1.analysis.material import Material
from forensic_l1.analysis.measuring import Measured
from forensic_l1.case.file import Correction
from forensic_l1.errors import InputError
from forensic_l1.measure.acoustics.tokens import NO_FORMANTS, measure_tokens, unusable

ANALYST = "analyst: "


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
