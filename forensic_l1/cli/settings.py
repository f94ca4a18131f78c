"""Commands for what is set up once: the laboratory, the encoder's model and the cache."""

import shutil
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from forensic_l1.cli.console import progress_bar

model_app = typer.Typer(help="Get the encoder's model.", no_args_is_help=True)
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
    folder: Annotated[Path | None, typer.Argument(help="A folder with the model. Default: Hugging Face.")] = None,
) -> None:
    """Fetch the model, or copy it from a folder."""
    from forensic_l1.measure.extractors import encoder_model

    with progress_bar() as progress:
        report = partial(progress, "Fetching the model")
        path = encoder_model.install_model(folder) if folder else encoder_model.download_model(report)
    print(f"The model is {path}")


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
