"""The names of the files in a case's folder. Signing and verifying need these, and none of the analysis."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from forensic_l1.storage import locked
from forensic_l1.storage.housekeeping import PARTIAL

CASE_FILE = "case.json"
EVIDENCE = "evidence"
DISCLOSED = "disclosed"
RESULT = "result.json"
TOKENS = "tokens.csv"
DOCUMENT = "report.json"
HTML = "report.html"
PDF = "report.pdf"
MANIFEST = "manifest.json"
SIGNATURE = ".p7s"
SIGNED_FILES = (CASE_FILE, RESULT, TOKENS, DOCUMENT, HTML, PDF, MANIFEST, HTML + SIGNATURE, MANIFEST + SIGNATURE)


def is_signed(folder: Path) -> bool:
    return (folder / (MANIFEST + SIGNATURE)).exists() or (folder / (HTML + SIGNATURE)).exists()


@contextmanager
def case_lock(folder: Path) -> Iterator[None]:
    """Hold a case's folder, cleared of the scratch files that a killed writer left."""
    with locked(folder):
        # A manifest of format 1 may list scratch files, which then have to stay.
        if (folder / CASE_FILE).exists() and not is_signed(folder):
            for scratch in (*folder.glob(f"{PARTIAL}*"), *(folder / EVIDENCE).glob(f"{PARTIAL}*")):
                scratch.unlink()
        yield
