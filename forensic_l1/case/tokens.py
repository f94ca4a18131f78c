"""The token table that users get: `tokens.csv`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from forensic_l1.case.material import Material
from forensic_l1.case.measuring import Measured
from forensic_l1.measure.normalise import formant_scales
from forensic_l1.measure.speech import Speech, speech_of
from forensic_l1.reference.conditions import band_of
from forensic_l1.reference.store import Reference
from forensic_l1.storage import Array

FIRST_COLUMNS = ("recording", "word", "phone", "start_s", "end_s", "f1_hz", "f2_hz", "f3_hz", "excluded")


def table_of(materials: Sequence[Material]) -> pd.DataFrame:
    tables = [
        each.tokens.assign(recording=each.name, recording_index=number)
        for number, each in enumerate(materials)
    ]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return table.reindex(columns=[*FIRST_COLUMNS, *(name for name in table if name not in FIRST_COLUMNS)])


def token_rows(
    measured: Measured | None,
    reference: Reference,
    speech: Speech | None = None,
    shares: dict[str, Array] | None = None,
) -> pd.DataFrame:
    """Add normalised formants, and each token's share of each system's log LR."""
    table = table_of(measured.materials if measured else [])
    if measured and measured.channel and measured.phones != "none":
        norms = reference.group(f"population/{band_of(measured.channel)}")["norms"]
        scales = np.array(
            [formant_scales(speech_of(each.tokens, each.features), norms) for each in measured.materials]
        )
        table[["f1_normalised_hz", "f2_normalised_hz"]] = (
            table[["f1_hz", "f2_hz"]] / scales[table.recording_index, :2]
        )
    for name, values in (shares or {}).items():
        assert speech is not None
        table[f"log10_lr_{name}"] = pd.Series(values, speech["row"]).reindex(table.index, fill_value=0.0)
    return table


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A CSV file in which no cell is a formula to a spreadsheet."""
    table = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].fillna("").astype(str).str.replace(r"^(?=\s*[=+\-@])", "'", regex=True)
    return str(table.to_csv(index=False, float_format="%.8g", lineterminator="\n")).encode()
