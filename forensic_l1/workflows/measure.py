"""Measuring and aligning by themselves, with no reference and no likelihood ratio."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from forensic_l1.analysis.alone import align_alone, measure_alone
from forensic_l1.analysis.token_table import table_of
from forensic_l1.case.folder import new_case
from forensic_l1.errors import InputError, message_of
from forensic_l1.inputs.textgrids import write_textgrid
from forensic_l1.parallel import Progress, no_progress, spread


def measure_recording(recording: Path, **options: Any) -> tuple[pd.DataFrame, list[str]]:
    """A row per phone, and what was noticed. `options` are those of `admit_recording`."""
    features = measure_alone(new_case([recording], **options))
    notes = [f"{recording.name}: {each}" for each in features.phones.notes]
    return table_of([features]).drop(columns="recording_index"), notes


def _attempt(options: dict[str, Any], recording: Path) -> tuple[pd.DataFrame | None, list[str]]:
    try:
        return measure_recording(recording, **options)
    except (InputError, OSError) as error:
        return None, [message_of(error)]


def measure_recordings(
    recordings: Sequence[Path], *, progress: Progress = no_progress, **options: Any
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The tokens of every recording that can be read, the notes on them, and the errors of the rest."""
    # Starting worker processes takes longer than measuring a dozen short recordings.
    small = sum(each.stat().st_size for each in recordings if each.is_file()) < 4e6 and len(recordings) <= 12
    outcomes = list(spread(partial(_attempt, options), recordings, "Measuring", progress, serial=small))
    tables = [table for table, _ in outcomes if table is not None]
    notes = [each for table, said in outcomes if table is not None for each in said]
    errors = [each for table, said in outcomes if table is None for each in said]
    return pd.concat(tables, ignore_index=True) if tables else table_of([]), notes, errors


def align_recording(recording: Path, out: Path, *, progress: Progress = no_progress, **options: Any) -> pd.DataFrame:
    """Write a TextGrid for a transcript, unless the words do not sound like the recording."""
    if out.exists():
        raise InputError(
            f"{out}: the file exists, and may hold someone's corrections. Delete it or choose another name."
        )
    features = align_alone(new_case([recording], **options), progress)
    write_textgrid(out, features.tokens, duration_s=features.selection.signal.duration_s)
    return features.tokens
