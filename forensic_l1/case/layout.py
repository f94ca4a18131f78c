"""The names of the files in a case's folder. Signing and verifying need these, and none of the analysis."""

from pathlib import Path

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


def is_signed(folder: Path) -> bool:
    return (folder / (MANIFEST + SIGNATURE)).exists() or (folder / (HTML + SIGNATURE)).exists()
