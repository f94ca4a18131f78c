"""Commands for what is set up once: the laboratory, the pretrained models and the cache."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from forensic_l1.cli.console import BAD_INPUT, complain, progress_bar
from forensic_l1.errors import InputError

model_app = typer.Typer(help="Get the pretrained models.", no_args_is_help=True)
cache_app = typer.Typer(help="Show or clear the measurements kept for building references.", no_args_is_help=True)


def laboratory(
    name: Annotated[str | None, typer.Option(help="The laboratory's name.")] = None,
    logo: Annotated[Path | None, typer.Option(help="A PNG or JPEG picture.")] = None,
    declaration: Annotated[str | None, typer.Option(help="The declaration that ends each report.")] = None,
    scale: Annotated[str | None, typer.Option(help="The verbal scale: default, nfc or a JSON file.")] = None,
) -> None:
    """Show or set what every report says about the laboratory."""
    from forensic_l1.evidence.verbal import load_scale
    from forensic_l1.report.laboratory import load_laboratory, read_logo, save_laboratory

    given = {
        "name": name,
        "declaration": declaration,
        "logo": logo and read_logo(logo),
        "scale": load_scale(scale) if scale else None,
    }
    changes = {key: value for key, value in given.items() if value is not None}
    settings = load_laboratory().model_copy(update=changes)
    if changes:
        save_laboratory(settings)
    print(f"Name: {settings.name}\nLogo: {'set' if settings.logo else 'none'}\nDeclaration: {settings.declaration}")
    print(f"Scale: {(settings.scale or load_scale('default')).name}")


@model_app.command()
def install(
    folder: Annotated[Path | None, typer.Argument(help="A folder with the models. Default: Hugging Face.")] = None,
) -> None:
    """Fetch every model, or copy those that a folder holds."""
    from forensic_l1.analysis.models import MODELS

    if folder is not None and not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Name the folder that holds the models.")
    missing, installed = [], 0
    for model in MODELS:
        try:
            with progress_bar() as progress:
                path = model.install(folder) if folder else model.get(progress)
        except InputError as error:
            state = "stays as it was" if model.find() else "is missing"
            missing.append(f"{model.title.capitalize()} ({model.name}) {state}. {error}")
        else:
            installed += 1
            print(f"{model.title.capitalize()} is {path}")
    # A folder need not hold them all: each of the others is fetched when it is first needed.
    failed = not installed if folder else bool(missing)
    for message in missing:
        (complain if failed else print)(message)
    raise typer.Exit(BAD_INPUT if failed else 0)


@cache_app.command()
def show() -> None:
    """Print the cache's folder and size."""
    from forensic_l1.storage import cache_folder, cache_stages

    size = sum(each.stat().st_size for stage in cache_stages() for each in stage.iterdir())
    print(f"{cache_folder()}: {size / 2**20:,.0f} MB")


@cache_app.command()
def clear() -> None:
    """Delete the cached measurements, and nothing else in that folder."""
    from forensic_l1.storage import cache_folder, cache_stages

    for stage in cache_stages():
        shutil.rmtree(stage)
    print(f"Cleared {cache_folder()}")
