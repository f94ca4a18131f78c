"""Measuring, aligning and transcribing by themselves, with no reference and no likelihood ratio."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from forensic_l1.analysis.alone import align_alone, measure_alone
from forensic_l1.analysis.token_table import FIRST_COLUMNS, csv_bytes, table_of
from forensic_l1.analysis.transcripts import transcribe_case
from forensic_l1.building.corpus import find_recordings
from forensic_l1.case.folder import new_case
from forensic_l1.case.layout import is_signed
from forensic_l1.errors import InputError, message_of
from forensic_l1.inputs.textgrids import write_textgrid
from forensic_l1.parallel import Progress, no_progress, spread
from forensic_l1.workflows.claims import claim_file, source_of
from forensic_l1.workflows.recognition import our_table

_FOR_ONE_RECORDING = ("textgrid", "transcript", "ranges_s")


@dataclass(frozen=True)
class Measurements:
    table: pd.DataFrame
    notes: list[str]
    errors: list[str]
    """Of the recordings that could not be read."""


def measure_recording(
    recording: Path, progress: Progress = no_progress, **options: Any
) -> tuple[pd.DataFrame, list[str]]:
    """A row per phone, and what was noticed. `options` are those of `admit_recording`."""
    features = measure_alone(new_case([recording], **options), progress)
    notes = [f"{recording.name}: {each}" for each in features.phones.notes]
    return table_of([features]).drop(columns="recording_index"), notes


def _attempt(options: dict[str, Any], progress: Progress, recording: Path) -> tuple[pd.DataFrame | None, list[str]]:
    try:
        return measure_recording(recording, progress, **options)
    except (InputError, OSError) as error:
        return None, [message_of(error)]


def measure_recordings(recordings: Sequence[Path], *, progress: Progress = no_progress, **options: Any) -> Measurements:
    # Starting worker processes takes longer than measuring a dozen short recordings.
    small = sum(each.stat().st_size for each in recordings if each.is_file()) < 4e6 and len(recordings) <= 12
    attempt = partial(_attempt, options, progress if len(recordings) == 1 else no_progress)
    outcomes = list(spread(attempt, recordings, "Measuring", progress, serial=small))
    tables = [table for table, _ in outcomes if table is not None]
    notes = [each for table, said in outcomes if table is not None for each in said]
    errors = [each for table, said in outcomes if table is None for each in said]
    return Measurements(pd.concat(tables, ignore_index=True) if tables else table_of([]), notes, errors)


def measure_into(
    source: Path, out: Path, *, force: bool = False, progress: Progress = no_progress, **options: Any
) -> Measurements:
    """Measure a recording or a folder of them, and write the table if there is any row."""
    if out.suffix.lower() != ".csv" or out.name.lower() == "speakers.csv" or is_signed(out.parent):
        raise InputError(f"{out}: name a .csv file that is neither a speaker table nor part of a signed report.")
    if source.is_dir() and (any(map(options.get, _FOR_ONE_RECORDING)) or options.get("voice_at_s") is not None):
        raise InputError("With a folder, put each recording's TextGrid or transcript beside it, and give no times.")
    if not source.exists():
        raise InputError(f"{source}: there is no such file. Check the name and the folder.")
    files = find_recordings(source) if source.is_dir() else [source]
    made_from = source_of("measure", files, [source] if source.is_dir() else [])
    with claim_file(out, made_from, force=force, recognise=partial(_is_table_of, files)) as write:
        measured = measure_recordings(files, progress=progress, **options)
        if len(measured.table):
            write(csv_bytes(measured.table))
    return measured


def _is_table_of(recordings: Sequence[Path], path: Path) -> bool:
    rows = our_table(path, FIRST_COLUMNS)
    # Only a case's table numbers its recordings.
    if not rows or "recording_index" in rows[0] or "ceiling_hz" not in rows[0]:
        return False
    return {row["recording"] for row in rows} <= {each.stem for each in recordings}


def align_recording(
    recording: Path, out: Path, *, force: bool = False, progress: Progress = no_progress, **options: Any
) -> tuple[pd.DataFrame, list[str]]:
    """Write a TextGrid for a transcript, unless the words do not sound like the recording."""
    case = new_case([recording], **options)
    with claim_file(out, None, force=force, inputs=case.paths.values()) as write:
        features = align_alone(case, progress)
        tokens = features.tokens.loc[features.phones.heard.index]
        write(partial(write_textgrid, tokens=tokens, duration_s=features.selection.signal.duration_s))
    return tokens, list(features.phones.notes)


def transcribe_recording(
    recording: Path, out: Path, *, force: bool = False, progress: Progress = no_progress, **options: Any
) -> list[str]:
    """Write turns, words and phones, and return a summary. No file beside the recording is read unless it is named."""
    case = new_case([recording], look_beside=False, **options)
    with claim_file(out, None, force=force, inputs=case.paths.values()) as write:
        transcribed = transcribe_case(case, out.suffix, progress)
        write(transcribed.content)
    return transcribed.summary
