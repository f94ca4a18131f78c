"""The worker's tasks that need no open case: signatures, references and the pretrained models."""

from contextlib import suppress
from pathlib import Path

from forensic_l1.analysis.models import MODELS
from forensic_l1.errors import InputError
from forensic_l1.parallel import Progress


def sign(progress: Progress, folder: Path, key: Path, passphrase: str, timestamp_url: str) -> str:
    from forensic_l1.signing.sign import sign_folder

    progress("Signing", 0)
    return (
        f"Signed {folder}. Certificate SHA-256: "
        f"{sign_folder(folder, key=key, passphrase=passphrase, timestamp_url=timestamp_url or None)}"
    )


def create_key(progress: Progress, path: Path, name: str, passphrase: str) -> str:
    from forensic_l1.signing import keys

    progress("Making the key", 0)
    return (
        f"Keep {path} secret. Give {keys.create_key(path, name=name, passphrase=passphrase)} to those who verify "
        "your reports."
    )


def verify(progress: Progress, path: Path, trust: list[Path]) -> tuple[bool, list[str]]:
    from forensic_l1.signing.verify import verify as verify_path

    progress("Checking the signatures", 0)
    verdict = verify_path(path, trust=trust)
    return verdict.ok, verdict.lines()


def disclose(progress: Progress, folder: Path, archive: Path, *, audio: bool, force: bool) -> str:
    from forensic_l1.workflows import disclosure

    progress("Packing the archive", 0)
    remarks = disclosure.disclose(folder, archive, audio=audio, force=force)
    return " ".join([f"Wrote {archive}, {'with' if audio else 'without'} the audio.", *remarks])


def build_reference(progress: Progress, folder: Path, out: Path, where: list[str], *, quick: bool, force: bool) -> Path:
    from forensic_l1.building.build import Recipe
    from forensic_l1.workflows import references

    recipe = Recipe(where=where)
    references.build([folder], out, recipe.quick() if quick else recipe, progress, force=force)
    return out


def validate_reference(progress: Progress, reference: Path | None, out: Path) -> Path:
    from forensic_l1.workflows import validation

    validation.validate([], out, reference=reference, progress=progress)
    return out / validation.VALIDATION_HTML


def install_models(progress: Progress, folder: Path) -> str:
    """Install every model whose files the folder holds."""
    installed = []
    for model in MODELS:
        progress(f"Looking for {model.title}", 0)
        with suppress(InputError):
            model.install(folder)
            installed.append(model.title)
    if not installed:
        names = ", ".join(dict.fromkeys(each.name for each in MODELS))
        raise InputError(f"{folder}: no model's exact files are there. Choose a download of one of these: {names}.")
    return f"Installed {' and '.join(installed)}. Press F5 to measure an open case with it."
