"""Commands that work on recordings."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forensic_l1.cli.console import (
    BAD_INPUT,
    NO_RESULT,
    Dask,
    Jobs,
    OutFolder,
    ReferenceFile,
    Systems,
    complain,
    progress_bar,
    reference_path,
)
from forensic_l1.errors import InputError

if TYPE_CHECKING:
    from forensic_l1.case.result import Result

H1 = Annotated[
    str, typer.Option("--h1", metavar="L1[,L1...]", help="The first proposition. Weights: mandarin:3,cantonese:1.")
]
H2 = Annotated[str, typer.Option("--h2", metavar="L1[,L1...]|rest", help="The second proposition.")]
TextGrid = Annotated[Path | None, typer.Option(metavar="F", help="Default: the TextGrid with the recording's stem.")]
Transcript = Annotated[Path | None, typer.Option(metavar="F", help="A text file of what was said.")]
Speaker = Annotated[str | None, typer.Option(metavar="NAME", help="Whose tiers to use, if the TextGrid has several.")]
Channel = Annotated[int | None, typer.Option(min=1, help="The channel to use, counted from 1.")]
Ranges = Annotated[
    list[str] | None, typer.Option("--range", metavar="START-END", help="Use only these seconds. Repeatable.")
]
Report = Annotated[bool, typer.Option("--report/--no-report", help="Whether to write the HTML and PDF reports.")]


def _ranges(options: list[str] | None) -> tuple[tuple[float, float], ...]:
    found = []
    for text in (part for option in options or [] for part in option.split(",")):
        match = re.fullmatch(r"\s*(\d{1,5}(?:\.\d*)?)\s*[-–]\s*(\d{1,5}(?:\.\d*)?)\s*", text)
        if not match:
            raise InputError(f"Cannot read the range {text!r}. Write it in seconds, as 12.5-40.")
        found.append((float(match[1]), float(match[2])))
    return tuple(found)


def _announce(result: "Result", out: Path) -> None:
    from forensic_l1.analysis.examination import scale_of
    from forensic_l1.case.folder import open_case
    from forensic_l1.report import wording

    case = open_case(out)
    headline = wording.headline(result, scale_of(case.file))
    print(headline, file=sys.stdout if result.status == "ok" else sys.stderr)
    cautions = wording.cautions(case.file, result, case.reference())
    for line in (*cautions, *wording.qualifications(result), *result.notes):
        print(line)
    for name, system in result.systems.items():
        ranked = sorted(system.log10_likelihood, key=system.log10_likelihood.__getitem__, reverse=True)
        print(
            f"  {name:10} " + (", ".join(ranked[:3]) if system.log10_lr is None else f"log LR {system.log10_lr:+.2f}")
        )
    print(f"Outputs are in {out}")
    if result.status != "ok":
        raise typer.Exit(NO_RESULT)


def analyse(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="RECORDING...|CASE", help="Recordings of one speaker, a case folder or a disclosure archive."
        ),
    ],
    out: OutFolder,
    textgrid: TextGrid = None,
    transcript: Transcript = None,
    speaker: Speaker = None,
    channel: Channel = None,
    ranges: Ranges = None,
    h1: H1 = "",
    h2: H2 = "",
    reference: ReferenceFile = None,
    systems: Systems = "",
    case_reference: Annotated[str, typer.Option(help="The case's own reference number, for the report.")] = "",
    analyst: Annotated[str, typer.Option(help="The analyst's name, for the report.")] = "",
    question: Annotated[str, typer.Option(help="The question that was asked.")] = "",
    notes: Annotated[str, typer.Option(help="Notes for the report.")] = "",
    opinion: Annotated[str, typer.Option(help="The analyst's opinion.")] = "",
    marking: Annotated[str, typer.Option(help="Words for the head of every page.")] = "",
    report: Report = True,
    clips: Annotated[
        bool, typer.Option("--clips", help="Embed short clips of the evidence audio in the HTML.")
    ] = False,
) -> None:
    """Analyse a recording and write a draft report."""
    from forensic_l1 import api

    details = {
        "reference": case_reference,
        "analyst": analyst,
        "question": question,
        "notes": notes,
        "opinion": opinion,
        "marking": marking,
    }
    with progress_bar() as progress:
        analysis = api.analyse(
            sources,
            out,
            h1=h1,
            h2=h2,
            textgrid=textgrid,
            transcript=transcript,
            speaker=speaker,
            channel=channel,
            ranges_s=_ranges(ranges),
            systems=systems,
            reference=reference_path(reference),
            report=report,
            clips=clips,
            details={name: text for name, text in details.items() if text},
            progress=progress,
        )
    _announce(analysis.result, out)


def demo(
    out: OutFolder = Path("forensic-l1-demo"),
    open_report: Annotated[bool, typer.Option("--open/--no-open", help="Whether to show the report.")] = True,
) -> None:
    """Analyse a synthetic recording and show its report."""
    import webbrowser

    from forensic_l1 import api

    with progress_bar() as progress:
        analysis = api.demo(out, progress=progress)
    _announce(analysis.result, out)
    if open_report:
        webbrowser.open((out / "report.html").resolve().as_uri())


def batch(
    folder: Path,
    out: OutFolder,
    h1: H1 = "",
    h2: H2 = "",
    reference: ReferenceFile = None,
    systems: Systems = "",
    report: Report = True,
    jobs: Jobs = None,
    dask: Dask = None,
) -> None:
    """Analyse each recording in a folder. A second run resumes the first."""
    from forensic_l1 import api
    from forensic_l1.parallel import workers

    with workers(jobs, dask), progress_bar() as progress:
        table = api.batch(
            folder,
            out,
            h1=h1,
            h2=h2,
            systems=systems,
            reference=reference_path(reference),
            report=report,
            progress=progress,
        )
    errors = table.message[table.status == "error"]
    for message in errors:
        complain(message)
    print(
        ", ".join(f"{count} {status}" for status, count in table.status.value_counts().items())
        + f". See {out / 'summary.csv'}"
    )
    raise typer.Exit(BAD_INPUT if len(errors) else 0)


def measure(
    source: Annotated[Path, typer.Argument(metavar="RECORDING|FOLDER")],
    out: Annotated[Path, typer.Option(metavar="tokens.csv", help="The table to write, a row per phone.")],
    textgrid: TextGrid = None,
    transcript: Transcript = None,
    speaker: Speaker = None,
    channel: Channel = None,
    jobs: Jobs = None,
) -> None:
    """Measure every phone, with no likelihood ratio."""
    from forensic_l1.analysis.token_table import csv_bytes
    from forensic_l1.building.corpus import find_recordings
    from forensic_l1.case.layout import is_signed
    from forensic_l1.parallel import workers
    from forensic_l1.storage import write_atomically
    from forensic_l1.workflows.measure import measure_recordings

    if out.suffix.lower() != ".csv" or out.name.lower() == "speakers.csv" or is_signed(out.parent):
        raise InputError(f"{out}: name a .csv file that is neither a speaker table nor part of a signed report.")
    if source.is_dir() and (textgrid or transcript):
        raise InputError("With a folder, put each recording's TextGrid or transcript beside it.")
    files = find_recordings(source) if source.is_dir() else [source]
    with workers(jobs), progress_bar() as progress:
        table, notes, errors = measure_recordings(
            files, textgrid=textgrid, transcript=transcript, speaker=speaker, channel=channel, progress=progress
        )
    for note in notes:
        print(note)
    for message in errors:
        complain(message)
    if len(table):
        write_atomically(out, csv_bytes(table))
        print(f"{len(table)} phones are in {out}")
    raise typer.Exit(BAD_INPUT if errors else 0)


def align(
    recording: Path,
    out: Annotated[Path, typer.Option(metavar="F.TextGrid", help="The TextGrid to write.")],
    transcript: Transcript = None,
    channel: Channel = None,
    ranges: Ranges = None,
) -> None:
    """Align a transcript and write a TextGrid."""
    from forensic_l1.inputs.files import companion
    from forensic_l1.workflows.measure import align_recording

    with progress_bar() as progress:
        text = transcript or companion(recording, ".txt")
        tokens = align_recording(
            recording, out, transcript=text, channel=channel, ranges_s=_ranges(ranges), progress=progress
        )
    if unknown := sorted(set(tokens.word[tokens.label == "spn"])):
        print(f"Not in the dictionary, so marked spn: {', '.join(unknown)}")
    print(f"{len(tokens)} phones are in {out}")
