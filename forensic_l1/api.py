"""The Python API. Its names can be imported from `forensic_l1` itself."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from forensic_l1.analysis.examination import Analysis, analyse_case
from forensic_l1.case.file import Details
from forensic_l1.case.folder import Case, new_case, open_case
from forensic_l1.case.layout import CASE_FILE
from forensic_l1.case.log import with_details
from forensic_l1.errors import InputError
from forensic_l1.parallel import Progress, no_progress
from forensic_l1.storage import resource
from forensic_l1.workflows.batch import Question, run_batch
from forensic_l1.workflows.choices import Choices, File, optional_path, recording_choices
from forensic_l1.workflows.measure import align_recording, measure_recording, transcribe_recording
from forensic_l1.workflows.outputs import claim_case
from forensic_l1.workflows.rerun import was_opened_from

Names = str | Sequence[str]
DEMO_MARKING = "DEMONSTRATION: synthetic speech, not a real person or case"


def _question(h1: Names, h2: Names, systems: Names, reference: File | None) -> Question:
    first, second, names = (each if isinstance(each, str) else ",".join(each) for each in (h1, h2, systems))
    return Question(first, second, tuple(filter(str.strip, names.split(","))), optional_path(reference))


def analyse(
    source: File | Sequence[File],
    out: File | None = None,
    *,
    h1: Names = "",
    h2: Names = "",
    textgrid: File | None = None,
    transcript: File | None = None,
    automatic_words: bool = True,
    systems: Names = (),
    reference: File | None = None,
    details: dict[str, str] | None = None,
    report: bool = True,
    clips: bool = False,
    force: bool = False,
    progress: Progress = no_progress,
    **choices: Unpack[Choices],
) -> Analysis:
    """Analyse a recording, several recordings of one speaker, a case folder or a disclosure archive.

    Outputs are written only if `out` is given. Bad input raises `InputError`; material that supports no
    result gives `result.status == "no_result"`.
    """
    sources = [Path(source)] if isinstance(source, str | os.PathLike) else [Path(each) for each in source]
    if not sources:
        raise InputError("Name a recording.")
    for name, text in (details or {}).items():
        if name not in Details.model_fields or not isinstance(text, str):
            raise InputError(f"Cannot set {name!r}. The details are texts named: {', '.join(Details.model_fields)}.")
    options = recording_choices(textgrid=textgrid, transcript=transcript, automatic_words=automatic_words, **choices)
    with _opening(sources, optional_path(out), options) as opened:
        case = _question(h1, h2, systems, reference).put_to(opened)
        case = replace(case, file=with_details(case.file, details or {}))
        return _run(case, optional_path(out), report=report, clips=clips, force=force, progress=progress)


@contextmanager
def _opening(sources: list[Path], out: Path | None, options: dict[str, Any]) -> Iterator[Case]:
    first = sources[0]
    if not (first.is_dir() or first.name == CASE_FILE or first.suffix.lower() == ".zip"):
        yield new_case(sources, **options)
    elif len(sources) > 1 or options:
        raise InputError("A case already names its recordings, speaker and alignment. Change those in the window.")
    elif first.is_dir() or first.name == CASE_FILE:
        yield replace(open_case(first), cache=None)
    elif out is None:
        raise InputError("A disclosure archive opens as a new case. Name a folder for it.")
    elif was_opened_from(first, out):
        yield replace(open_case(out), cache=None)
    else:
        from forensic_l1.workflows.disclosure import opening_disclosure

        with opening_disclosure(first, out) as case:
            yield replace(case, cache=None)


def _run(
    case: Case, out: Path | None, *, report: bool = True, clips: bool = False, force: bool, progress: Progress
) -> Analysis:
    if out is None:
        return analyse_case(case, progress=progress)
    with claim_case(out, case, report=report, force=force) as claimed:
        with ThreadPoolExecutor(1) as spare:
            if report:
                # Importing matplotlib overlaps with the encoder, which needs no GIL.
                spare.submit(import_module, "forensic_l1.report.plotting")
            analysis = analyse_case(claimed.case, progress=progress)
        progress("Writing the outputs", 0)
        claimed.write(analysis, clips=clips)
    return analysis


def demo_case() -> Case:
    details = Details(
        reference="Demonstration",
        marking=DEMO_MARKING,
        notes=(
            "The interview was made by a speech synthesiser (Piper, voices en_US-john-medium and "
            "en_US-ljspeech-medium), with American English accents. It shows how the product works, and says nothing "
            "about how well."
        ),
    )
    case = new_case([resource("demo", "interview.ogg")], voice_at_s=9.0)
    return case.changed(details=details, h1="english", h2="spanish")


def demo(out: File, *, force: bool = False, progress: Progress = no_progress) -> Analysis:
    """Analyse the synthetic interview that ships with the product."""
    return _run(demo_case(), Path(out), force=force, progress=progress)


def batch(
    folder: File,
    out: File,
    *,
    h1: Names = "",
    h2: Names = "",
    systems: Names = (),
    reference: File | None = None,
    one_voice: bool = False,
    automatic_words: bool = True,
    report: bool = True,
    force: bool = False,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Analyse each recording in a folder by itself, and return the rows of `summary.csv`."""
    options = recording_choices(one_voice=one_voice, automatic_words=automatic_words)
    question = _question(h1, h2, systems, reference)
    return run_batch(Path(folder), Path(out), question, report=report, force=force, progress=progress, **options)


def measure_phones(
    recording: File,
    *,
    textgrid: File | None = None,
    transcript: File | None = None,
    **choices: Unpack[Choices],
) -> pd.DataFrame:
    """Measure every phone of a recording, and return the rows of `tokens.csv`."""
    options = recording_choices(textgrid=textgrid, transcript=transcript, **choices)
    return measure_recording(Path(recording), **options)[0]


def align(
    recording: File,
    transcript: File,
    out: File,
    *,
    force: bool = False,
    progress: Progress = no_progress,
    **choices: Unpack[Choices],
) -> pd.DataFrame:
    """Align a transcript, write the TextGrid, and return its phones."""
    options = recording_choices(transcript=transcript, **choices)
    return align_recording(Path(recording), Path(out), force=force, progress=progress, **options)[0]


def transcribe(
    recording: File,
    out: File,
    *,
    transcript: File | None = None,
    force: bool = False,
    progress: Progress = no_progress,
    **choices: Unpack[Choices],
) -> list[str]:
    """Write turns, words and phones as a TextGrid or an ELAN file, and return a summary of each voice."""
    options = recording_choices(transcript=transcript, **choices)
    return transcribe_recording(Path(recording), Path(out), force=force, progress=progress, **options)
