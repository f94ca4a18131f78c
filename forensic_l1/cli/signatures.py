"""Commands that sign, check and disclose a report."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from forensic_l1.cli.console import FAILED, Force, ReferenceFile, progress_bar, reference_path
from forensic_l1.errors import InputError

PASSPHRASE = "FORENSIC_L1_PASSPHRASE"
key_app = typer.Typer(help="Make a signing key.", no_args_is_help=True)
Outputs = Annotated[Path, typer.Argument(metavar="DIR", help="A folder of outputs.")]


def _passphrase(*, confirm: bool) -> str:
    if PASSPHRASE in os.environ:
        return os.environ[PASSPHRASE]
    if not sys.stdin.isatty():
        raise InputError(f"There is no terminal to ask for the passphrase. Set {PASSPHRASE}.")
    return str(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=confirm))


@key_app.command()
def create(
    name: Annotated[str, typer.Option(help="The signer's name.")],
    out: Annotated[Path, typer.Option(metavar="KEY.p12", help="The key file. KEY.pem is written beside it.")],
) -> None:
    """Make an encrypted key with a self-signed certificate."""
    from forensic_l1.signing import keys

    certificate = keys.create_key(out, name=name, passphrase=_passphrase(confirm=True))
    print(f"Keep {out} secret. Give {certificate} to those who verify your reports.")
    print(f"Certificate SHA-256: {keys.fingerprint(keys.load_certificates(certificate)[0])}")


def sign(
    folder: Outputs,
    key: Annotated[
        Path,
        typer.Option(
            metavar="KEY.p12", help=f"A PKCS#12 file. The passphrase is asked for, or read from {PASSPHRASE}."
        ),
    ],
    timestamp_url: Annotated[str | None, typer.Option(metavar="URL", help="An RFC 3161 timestamp server.")] = None,
) -> None:
    """Sign the PDF, the HTML and a manifest of the other outputs."""
    from forensic_l1.signing.sign import sign_folder

    fingerprint = sign_folder(folder, key=key, passphrase=_passphrase(confirm=False), timestamp_url=timestamp_url)
    print(f"Signed {folder}\nCertificate SHA-256: {fingerprint}")


def verify(
    path: Annotated[Path, typer.Argument(metavar="FILE|DIR")],
    trust: Annotated[
        list[Path] | None, typer.Option(metavar="CERT.pem", help="A signer or authority to trust. Repeatable.")
    ] = None,
    trust_timestamps: Annotated[
        list[Path] | None, typer.Option(metavar="CERT.pem", help="An authority to trust for time only.")
    ] = None,
) -> None:
    """Say who signed, whether they are trusted, and whether anything changed."""
    from forensic_l1.signing.verify import verify as verify_path

    verdict = verify_path(path, trust=trust or (), timestamp_trust=trust_timestamps or ())
    print(*verdict.lines(), sep="\n")
    raise typer.Exit(0 if verdict.ok else FAILED)


def reproduce(folder: Outputs, reference: ReferenceFile = None) -> None:
    """Recompute every figure from the evidence, and list the differences."""
    from forensic_l1.workflows.reproduction.reproduce import reproduce as reproduce_folder

    with progress_bar() as progress:
        outcome = reproduce_folder(folder, reference=reference_path(reference), progress=progress)
    print(*outcome.lines(), sep="\n")
    raise typer.Exit(0 if outcome.ok else FAILED)


def disclose(
    folder: Outputs,
    out: Annotated[Path, typer.Option(metavar="ARCHIVE.zip", help="The archive to write.")],
    audio: Annotated[bool, typer.Option("--audio", help="Include the recordings.")] = False,
    force: Force = False,
) -> None:
    """Pack a case for the other side, who can open it as a new case."""
    from forensic_l1.workflows import disclosure

    notes = disclosure.disclose(folder, out, audio=audio, force=force)
    print(f"Wrote {out}, {'with' if audio else 'without'} the audio.", *notes, sep="\n")
