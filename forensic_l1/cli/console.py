"""What the commands share: options, progress, messages and exit statuses."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

FAILED = 1
BAD_INPUT = 2
NO_RESULT = 3

OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for the outputs.")]
ReferenceFile = Annotated[
    Path | None, typer.Option("--reference", metavar="R", help="A reference file, or 'bundled' (the default).")
]
Systems = Annotated[
    str,
    typer.Option(metavar="A,B", help="From vowels, cues, accdist, gmm, encoder, phonetic, automatic. Default: all."),
]
Where = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Select speakers; also != < > <= >=. Repeatable.")
]
Force = Annotated[
    bool,
    typer.Option(
        "--force", help="Also replace files that are not this command's own. A signed report is never replaced."
    ),
]
Jobs = Annotated[int | None, typer.Option(min=1, help="Processes to use. Default: one per core.")]
Dask = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler, or 'local' to start one.")]


def reference_path(option: Path | None) -> Path | None:
    if option == Path("bundled") and not option.exists():
        from forensic_l1.reference.store import bundled_path

        return bundled_path()
    return option


def names(option: str) -> tuple[str, ...]:
    return tuple(each.strip() for each in option.split(",") if each.strip())


def complain(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A bar on a terminal. Elsewhere, a line for each stage and for each tenth of a long one."""
    if not sys.stderr.isatty():
        last = [("", 0)]

        def log(stage: str, share: float) -> None:
            if (stage, int(share * 10)) != last[0]:
                last[0] = (stage, int(share * 10))
                print(f"{stage}: {share:.0%}" if share else stage, file=sys.stderr, flush=True)

        yield log
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("")

        def show(stage: str, share: float) -> None:
            if stage != bar.tasks[0].description:
                bar.reset(task, total=1, description=stage)
            bar.update(task, completed=share)

        yield show
