"""The Python API. Its names can be imported from `forensic_l1` itself."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pandas as pd

from forensic_l1.analysis.examination import Analysis, analyse_case
from forensic_l1.case.file import Details
from forensic_l1.case.folder import Case, new_case, open_case
from forensic_l1.case.layout import CASE_FILE
from forensic_l1.errors import InputError
from forensic_l1.parallel import Progress, no_progress
from forensic_l1.storage import resource
from forensic_l1.workflows.batch import Question, run_batch
from forensic_l1.workflows.measure import align_recording, measure_recording
from forensic_l1.workflows.outputs import claim, write_outputs

File = str | os.PathLike[str]
Names = str | Sequence[str]
DEMO_MARKING = "DEMONSTRATION: synthetic speech, not a real person or case"


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)


def _question(h1: Names, h2: Names, systems: Names, reference: File | None) -> Question:
    first, second, names = (each if isinstance(each, str) else ",".join(each) for each in (h1, h2, systems))
    return Question(first, second, tuple(filter(str.strip, names.split(","))), _path(reference))


def analyse(
    source: File | Sequence[File],
    out: File | None = None,
    *,
    h1: Names = "",
    h2: Names = "",
    textgrid: File | None = None,
    transcript: File | None = None,
    speaker: str | None = None,
    channel: int | None = None,
    ranges_s: Sequence[tuple[float, float]] = (),
    systems: Names = (),
    reference: File | None = None,
    details: dict[str, str] | None = None,
    report: bool = True,
    clips: bool = False,
    progress: Progress = no_progress,
) -> Analysis:
    """Analyse a recording, several recordings of one speaker, a case folder or a disclosure archive.

    Outputs are written only if `out` is given. Bad input raises `InputError`; material that supports no
    result gives `result.status == "no_result"`.
    """
    sources = [Path(source)] if isinstance(source, str | os.PathLike) else [Path(each) for each in source]
    if not sources or (channel is not None and channel < 1) or not all(0 <= a < b < 1e6 for a, b in ranges_s):
        raise InputError("Name a recording. Channels count from 1, and a range runs from 0 s or later to a later time.")
    choices = {"textgrid": _path(textgrid), "transcript": _path(transcript), "speaker": speaker, "channel": channel}
    case = _question(h1, h2, systems, reference).put_to(
        _case(sources, _path(out), choices | {"ranges_s": tuple(ranges_s)})
    )
    if details:
        case = case.changed(details=Details.model_validate(case.file.details.model_dump() | details))
    return _run(case, _path(out), report=report, clips=clips, progress=progress)


def _case(sources: list[Path], out: Path | None, choices: dict[str, object]) -> Case:
    first = sources[0]
    if not (first.is_dir() or first.name == CASE_FILE or first.suffix.lower() == ".zip"):
        return new_case(sources, **choices)
    if len(sources) > 1 or any(choices.values()):
        raise InputError("A case already names its recordings, speaker and alignment. Change those in the window.")
    if first.suffix.lower() != ".zip":
        return replace(open_case(first), cache=None)
    if out is None:
        raise InputError("A disclosure archive opens as a new case. Name a folder for it.")
    from forensic_l1.workflows.disclosure import open_disclosure

    return replace(open_disclosure(first, out), cache=None)


def _run(case: Case, out: Path | None, *, report: bool = True, clips: bool = False, progress: Progress) -> Analysis:
    if out is not None:
        case = claim(out, case)
    with ThreadPoolExecutor(1) as spare:
        if out is not None and report:
            # Importing matplotlib overlaps with the encoder, which needs no GIL.
            spare.submit(import_module, "forensic_l1.report.figures")
        analysis = analyse_case(case, progress=progress)
    if out is not None:
        progress("Writing the outputs", 0)
        write_outputs(case, analysis, out, report=report, clips=clips)
    return analysis


def demo_case() -> Case:
    details = Details(
        reference="Demonstration",
        marking=DEMO_MARKING,
        notes=(
            "The recording was made by a speech synthesiser (Piper, voice en_US-john-medium) with an American "
            "English accent. It shows how the product works, and says nothing about how well."
        ),
    )
    return new_case([resource("demo", "synthetic.ogg")]).changed(details=details, h1="english", h2="spanish")


def demo(out: File, *, progress: Progress = no_progress) -> Analysis:
    """Analyse the synthetic recording that ships with the product."""
    return _run(demo_case(), Path(out), progress=progress)


def batch(
    folder: File,
    out: File,
    *,
    h1: Names = "",
    h2: Names = "",
    systems: Names = (),
    reference: File | None = None,
    report: bool = True,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Analyse each recording in a folder by itself, and return the rows of `summary.csv`."""
    return run_batch(Path(folder), Path(out), _question(h1, h2, systems, reference), report=report, progress=progress)


def measure_phones(
    recording: File,
    *,
    textgrid: File | None = None,
    transcript: File | None = None,
    speaker: str | None = None,
    channel: int | None = None,
) -> pd.DataFrame:
    """Measure every phone of a recording, and return the rows of `tokens.csv`."""
    files = {"textgrid": _path(textgrid), "transcript": _path(transcript)}
    return measure_recording(Path(recording), speaker=speaker, channel=channel, **files)[0]


def align(recording: File, transcript: File, out: File, *, channel: int | None = None) -> pd.DataFrame:
    """Align a transcript, write the TextGrid, and return its phones."""
    return align_recording(Path(recording), Path(out), transcript=Path(transcript), channel=channel)
