"""Measuring and aligning by themselves, with no reference and no likelihood ratio."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from forensic_l1.analysis.exhibits import exhibit_of
from forensic_l1.analysis.token_table import table_of
from forensic_l1.case.folder import new_case
from forensic_l1.errors import InputError, message_of
from forensic_l1.inputs.textgrids import write_textgrid
from forensic_l1.measure import pipeline
from forensic_l1.measure.extractors.acoustics import ACOUSTICS
from forensic_l1.measure.extractors.cepstra import CEPSTRA
from forensic_l1.measure.features import Toolkit
from forensic_l1.measure.phones import MIN_TOKENS_TO_CHECK, blaming
from forensic_l1.measure.selection import Selection, select
from forensic_l1.parallel import Progress, no_progress, spread
from forensic_l1.reference.store import load_reference


def _read(recording: Path, **options: Any) -> Selection:
    case = new_case([recording], **options)
    selection = select(exhibit_of(case, case.file.recordings[0]))
    if selection.source == "none":
        raise InputError(f"{recording.name}: there is no TextGrid or transcript beside it. Name one.")
    if not selection.quality.speech_s:
        raise InputError(f"{recording.name}: no speech was found. Check the file, channel and ranges.")
    return selection


def measure_recording(recording: Path, **options: Any) -> tuple[pd.DataFrame, list[str]]:
    """A row per phone, and what was noticed. `options` are those of `admit_recording`."""
    features = pipeline.measure(_read(recording, **options), Toolkit((ACOUSTICS,)))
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
    selection = _read(recording, **options)
    if selection.source != "aligned":
        raise InputError(f"{recording.name}: aligning needs a transcript. Name one with --transcript.")
    features = pipeline.measure(selection, Toolkit((CEPSTRA,)), progress)
    speech, quality = features.speech(), selection.quality
    if len(speech) >= MIN_TOKENS_TO_CHECK:
        reference = load_reference()
        noisy = quality.snr_db < reference.meta.least_snr_db["clean"]
        channel = (("clean", "noisy"), ("telephone", "call"))[quality.narrowband][noisy]
        with blaming(recording.name):
            reference.label_check.unrecognised(speech, channel)
    write_textgrid(out, features.tokens, duration_s=selection.signal.duration_s)
    return features.tokens
