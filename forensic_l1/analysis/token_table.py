"""The token table that users get: `tokens.csv`."""

from collections.abc import Sequence

import pandas as pd

from forensic_l1.analysis.measuring import Measured
from forensic_l1.measure.features import Features
from forensic_l1.measure.normalise import Norms, formant_scales
from forensic_l1.measure.speech import SOUND_NAMES, Speech
from forensic_l1.reference.conditions import band_of
from forensic_l1.reference.store import Reference
from forensic_l1.storage import Array

FIRST_COLUMNS = ("recording", "word", "phone", "start_s", "end_s", "f1_hz", "f2_hz", "f3_hz", "excluded")


def table_of(recordings: Sequence[Features]) -> pd.DataFrame:
    tables = [each.tokens.assign(recording=each.name, recording_index=number) for number, each in enumerate(recordings)]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return table.reindex(columns=[*FIRST_COLUMNS, *(name for name in table if name not in FIRST_COLUMNS)])


def normalised(table: pd.DataFrame, norms: Norms) -> pd.DataFrame:
    """Add F1 and F2 as a speaker with the population's mean vocal tract would have them."""
    used = table[table.excluded == ""]
    columns = {name: used[name].to_numpy(float) for name in ("f1_hz", "f2_hz", "f3_hz", "duration_ms")}
    scales = formant_scales(columns | {"sound": pd.Index(SOUND_NAMES).get_indexer(used.sound)}, norms)
    return table.assign(f1_normalised_hz=table.f1_hz / scales[0], f2_normalised_hz=table.f2_hz / scales[1])


def token_rows(
    measured: Measured | None,
    reference: Reference,
    speech: Speech | None = None,
    shares: dict[str, Array] | None = None,
) -> pd.DataFrame:
    """Add normalised formants, and each token's share of each system's log LR."""
    table = table_of(measured.recordings if measured else [])
    if measured and measured.channel and measured.phones != "none":
        norms = reference.overview(band_of(measured.channel)).norms
        table = normalised(table, norms)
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
