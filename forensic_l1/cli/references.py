"""Commands that build, show and validate references."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from forensic_l1.cli.console import (
    Dask,
    Force,
    Jobs,
    OutFolder,
    ReferenceFile,
    Systems,
    Where,
    names,
    progress_bar,
    reference_path,
)

app = typer.Typer(help="Build or show a reference population.", no_args_is_help=True)

MinSpeakers = Annotated[int, typer.Option(min=6, help="L1s with fewer speakers are pooled as 'other'.")]
Credit = Annotated[str, typer.Option(help="The corpus's credit and licence, for reports.")]


@app.command()
def build(
    folders: Annotated[
        list[Path], typer.Argument(metavar="FOLDER...", help="Corpus folders, each with a speakers.csv.")
    ],
    out: Annotated[Path, typer.Option(metavar="R", help="The reference file to write.")],
    systems: Systems = "",
    where: Where = None,
    channels: Annotated[str, typer.Option(help="The channels to validate.")] = "clean,telephone,noisy,call",
    quick: Annotated[
        bool, typer.Option("--quick", help="Validate only clean speech with TextGrids: about 6 times faster.")
    ] = False,
    min_speakers: MinSpeakers = 10,
    name: Annotated[str, typer.Option(help="What reports call it.")] = "",
    credit: Credit = "",
    jobs: Jobs = None,
    dask: Dask = None,
    force: Force = False,
) -> None:
    """Build a reference from a corpus. A second run resumes the first."""
    from forensic_l1.building.build import Recipe
    from forensic_l1.parallel import workers
    from forensic_l1.workflows import references

    recipe = Recipe(names(systems), where or (), names(channels), min_speakers=min_speakers, name=name, credit=credit)
    with workers(jobs, dask), progress_bar() as progress:
        references.build(folders, out, recipe.quick() if quick else recipe, progress, force=force)
    show(out)


@app.command()
def show(
    reference: Annotated[Path | None, typer.Argument(metavar="[R]", help="Default: the bundled one.")] = None,
) -> None:
    """List who is in a reference, and what it was validated for."""
    from forensic_l1.reference.populations import single
    from forensic_l1.reference.store import load_reference

    opened = load_reference(reference_path(reference))
    meta = opened.meta
    print(f"{meta.name}\n{meta.credit}".strip() + f"\nSHA-256 {opened.sha256}\nSystems: {', '.join(meta.systems)}")
    print(f"{len(meta.speakers)} speakers, and {len(meta.background)} more who only fitted the background models:")
    for l1 in meta.l1s:
        make_up = single(opened, "", l1).make_up()
        print(f"  {l1:12}{make_up['speakers']:>4}  {make_up['sex']}; {make_up['country']}")
    print("Validated conditions:")
    for (channel, phones), count in Counter((each.channel, each.phones) for each in meta.conditions).items():
        print(
            f"  {channel:10} phones: {phones:9} {count} kinds of text and length, SNR from "
            f"{meta.least_snr_db[channel]:.0f} dB"
        )
    print(*meta.notes, sep="\n")


def validate(
    out: OutFolder,
    folders: Annotated[list[Path] | None, typer.Argument(metavar="[FOLDER...]", help="A corpus.")] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="vowel-paper|gmm-paper", help="Run a paper's own recipe.")
    ] = None,
    reference: ReferenceFile = None,
    systems: Systems = "",
    where: Where = None,
    all_conditions: Annotated[
        bool, typer.Option("--all-conditions", help="Also degrade and realign the corpus.")
    ] = False,
    shuffle: Annotated[
        bool, typer.Option("--shuffle", help="Shuffle the corpus's labels: the result must be chance.")
    ] = False,
    min_speakers: MinSpeakers = 10,
    credit: Credit = "",
    jobs: Jobs = None,
    dask: Dask = None,
    force: Force = False,
) -> None:
    """Report error rates: a reference's own, a corpus's by cross-validation, or a reference's on a corpus."""
    from forensic_l1.building.build import Recipe
    from forensic_l1.errors import InputError
    from forensic_l1.parallel import workers
    from forensic_l1.workflows import validation

    if shuffle and (not folders or preset or reference):
        raise InputError("--shuffle trains on shuffled labels, so it needs a corpus folder and no preset or reference.")
    recipe = Recipe(
        names(systems), where or (), min_speakers=min_speakers, credit=credit, shuffle_seed=0 if shuffle else None
    )
    with workers(jobs, dask), progress_bar() as progress:
        document = validation.validate(
            folders or [],
            out,
            preset=preset,
            reference=reference_path(reference),
            recipe=recipe if all_conditions else recipe.quick(),
            force=force,
            progress=progress,
        )
    first_table = next(number for number, block in enumerate(document.blocks) if block.kind == "table")
    for block in document.blocks[: first_table + 1]:
        if block.kind == "paragraph":
            print(block.text)
        elif block.kind == "table":
            widths = [max(map(len, column)) for column in zip(block.header, *block.rows)]
            print(*("  ".join(map(str.ljust, row, widths)) for row in (block.header, *block.rows)), sep="\n")
    print(f"The report is {out / validation.VALIDATION_HTML}")
