"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import io
import os
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from forensic_l1.cli import cases, phones, references, settings, signatures
from forensic_l1.cli.console import BAD_INPUT, complain
from forensic_l1.errors import InputError, message_of

app = typer.Typer(
    help=(
        "How strongly does English speech support one first language (L1) over another? With no command, or with a "
        "case folder or recording, the window opens."
    ),
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS = (
    cases.demo,
    cases.analyse,
    cases.batch,
    phones.measure,
    phones.align,
    phones.transcribe,
    references.validate,
    signatures.sign,
    signatures.verify,
    signatures.reproduce,
    signatures.disclose,
    settings.laboratory,
)
for _command in _COMMANDS:
    app.command()(_command)
app.add_typer(references.app, name="reference")
app.add_typer(signatures.key_app, name="key")
app.add_typer(settings.model_app, name="model")
app.add_typer(settings.cache_app, name="cache")


@app.command()
def window(case: Annotated[Path | None, typer.Argument(help="A case folder or a recording.")] = None) -> None:
    """Open the window."""
    from forensic_l1.gui.app import run

    raise typer.Exit(run(case))


@app.command()
def version() -> None:
    """Print the version."""
    from importlib import metadata

    print(metadata.version("forensic-l1"))


def main() -> None:
    # Cores are shared out by process and by the encoder; BLAS threads would only compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    warnings.filterwarnings("ignore", module="pyhanko")
    # joblib replaces a worker whose memory has grown, as it does on meeting a long recording, and loses no work.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = ["version"] if sys.argv[1:] == ["--version"] else sys.argv[1:]
    names = {
        "window",
        "version",
        *(each.__name__ for each in _COMMANDS),
        *(each.name for each in app.registered_groups),
    }
    if not arguments or (arguments[0] not in names and Path(arguments[0]).exists()):
        arguments = ["window", *arguments]
    try:
        app(arguments, prog_name="forensic-l1")
    except (InputError, OSError) as error:
        complain(message_of(error))
        sys.exit(BAD_INPUT)
