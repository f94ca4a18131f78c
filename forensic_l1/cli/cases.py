"""Commands that give likelihood ratios."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forensic_l1.cli.choices import (
    Channel,
    NoTranscribe,
    OneVoice,
    Pronunciations,
    Ranges,
    Speaker,
    TextGrid,
    Track,
    Transcript,
    VoiceAt,
    ranges_s,
    time_s,
)
from forensic_l1.cli.console import (
    BAD_INPUT,
    NO_RESULT,
    Dask,
    Force,
    Jobs,
    OutFolder,
    ReferenceFile,
    Systems,
    complain,
    progress_bar,
    reference_path,
)

if TYPE_CHECKING:
    import pandas as pd

    from forensic_l1.case.result import Result

H1 = Annotated[
    str, typer.Option("--h1", metavar="L1[,L1...]", help="The first proposition. Weights: mandarin:3,cantonese:1.")
]
H2 = Annotated[str, typer.Option("--h2", metavar="L1[,L1...]|rest", help="The second proposition.")]
Report = Annotated[bool, typer.Option("--report/--no-report", help="Whether to write the HTML and PDF reports.")]


def _announce(result: "Result", out: Path) -> None:
    from forensic_l1.analysis.examination import scale_of
    from forensic_l1.case.folder import open_case
    from forensic_l1.report.cautions import cautions_for
    from forensic_l1.report.conclusion import headline_of, qualifications_of

    case = open_case(out)
    headline = headline_of(result, scale_of(case.file))
    print(headline, file=sys.stdout if result.status == "ok" else sys.stderr)
    cautions = cautions_for(case.file, result, case.reference())
    for line in (*cautions, *qualifications_of(result), *result.notes):
        print(line)
    for name, system in result.systems.items():
        ranked = sorted(system.log10_likelihood, key=system.log10_likelihood.__getitem__, reverse=True)
        print(
            f"  {name:10} " + (", ".join(ranked[:3]) if system.log10_lr is None else f"log LR {system.log10_lr:+.2f}")
        )
    print(f"Outputs are in {out}")
    if result.status != "ok":
        raise typer.Exit(NO_RESULT)


def _announce_cautions(summary: "pd.DataFrame") -> None:
    """Each caution once, after the files that it applies to."""
    files: dict[str, list[str]] = {}
    for file, cautions in zip(summary.file, summary.cautions):
        for caution in cautions.splitlines():
            files.setdefault(caution, []).append(file)
    results = set(summary.file[summary.status == "ok"])
    for caution, names in files.items():
        print(f"{'Every result' if len(names) > 1 and set(names) == results else ', '.join(names)}: {caution}")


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
    voice_at: VoiceAt = None,
    one_voice: OneVoice = False,
    track: Track = None,
    channel: Channel = None,
    ranges: Ranges = None,
    pronunciations: Pronunciations = None,
    no_transcribe: NoTranscribe = False,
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
    force: Force = False,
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
            voice_at_s=time_s(voice_at),
            one_voice=one_voice,
            track=track,
            channel=channel,
            ranges_s=ranges_s(ranges),
            pronunciations=pronunciations,
            automatic_words=not no_transcribe,
            systems=systems,
            reference=reference_path(reference),
            report=report,
            clips=clips,
            force=force,
            details={name: text for name, text in details.items() if text},
            progress=progress,
        )
    _announce(analysis.result, out)


def demo(
    out: OutFolder = Path("forensic-l1-demo"),
    open_report: Annotated[bool, typer.Option("--open/--no-open", help="Whether to show the report.")] = True,
    force: Force = False,
) -> None:
    """Analyse a synthetic interview and show its report."""
    import webbrowser

    from forensic_l1 import api

    with progress_bar() as progress:
        analysis = api.demo(out, force=force, progress=progress)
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
    one_voice: OneVoice = False,
    no_transcribe: NoTranscribe = False,
    report: Report = True,
    jobs: Jobs = None,
    dask: Dask = None,
    force: Force = False,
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
            one_voice=one_voice,
            automatic_words=not no_transcribe,
            report=report,
            force=force,
            progress=progress,
        )
    _announce_cautions(table)
    errors = table.message[table.status == "error"]
    for message in errors:
        complain(message)
    print(
        ", ".join(f"{count} {status}" for status, count in table.status.value_counts().items())
        + f". See {out / 'summary.csv'}"
    )
    raise typer.Exit(BAD_INPUT if len(errors) else 0)
