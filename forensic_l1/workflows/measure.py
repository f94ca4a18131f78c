"""Measuring and aligning by themselves, with no reference and no likelihood ratio."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from forensic_l1.analysis.material import MIN_TOKENS_TO_CHECK, Material, aligned, blaming, read_material, with_phones
from forensic_l1.analysis.token_table import table_of
from forensic_l1.case.folder import new_case
from forensic_l1.errors import InputError, message_of
from forensic_l1.inputs.textgrids import write_textgrid
from forensic_l1.measure.speech import frame_features, speech_of
from forensic_l1.parallel import Progress, no_progress, spread
from forensic_l1.reference.models import check_labels
from forensic_l1.reference.store import load_reference


def _read(recording: Path, **options: Any) -> Material:
    case = new_case([recording], **options)
    material = read_material(case, case.file.recordings[0])
    if material.phones == "none":
        raise InputError(f"{recording.name}: there is no TextGrid or transcript beside it. Name one.")
    if not material.quality.speech_s:
        raise InputError(f"{recording.name}: no speech was found. Check the file, channel and ranges.")
    return material


def measure_recording(recording: Path, **options: Any) -> tuple[pd.DataFrame, list[str]]:
    """A row per phone, and what was noticed. `options` are those of `admit_recording`."""
    material = with_phones(_read(recording, **options))
    return table_of([material]).drop(columns="recording_index"), [
        f"{recording.name}: {each}" for each in material.notes
    ]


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
    material = _read(recording, **options)
    if not material.words:
        raise InputError(f"{recording.name}: aligning needs a transcript. Name one with --transcript.")
    material = aligned(material, progress)
    tokens, quality = material.tokens, material.quality
    speech = speech_of(tokens, frame_features(material.take.tracks, material.take.frames_of(tokens)))
    if len(speech) >= MIN_TOKENS_TO_CHECK:
        reference = load_reference()
        noisy = quality.snr_db < reference.meta.least_snr_db["clean"]
        channel = (("clean", "noisy"), ("telephone", "call"))[quality.narrowband][noisy]
        with blaming(recording.name):
            check_labels(reference.group("label-check"), speech, channel)
    write_textgrid(out, tokens, duration_s=material.duration_s)
    return tokens
