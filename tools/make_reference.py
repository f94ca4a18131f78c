"""Build the bundled reference from ../shared/data, as `forensic-l1 reference build` does."""

import subprocess
import sys
from pathlib import Path

from forensic_l1.reference.store import bundled_path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SAMPLE_SPEAKERS = ("spanish100", "mandarin10")
"""Left out, so that the sample reports are on speakers whom the reference never saw."""
CREDIT = (
    "Measured from the Speech Accent Archive (Steven Weinberger, George Mason University), under CC BY-NC-SA, with "
    "alignments by the Montreal Forced Aligner from arcman7/montreal-forced-alignment."
)

if __name__ == "__main__":
    folders = [DATA / "archive", DATA / "archive-other"]
    options = [
        "--name",
        "Speech Accent Archive reference",
        "--credit",
        CREDIT,
        "--where",
        f"speaker!={','.join(SAMPLE_SPEAKERS)}",
    ]
    sys.exit(
        subprocess.call(
            [sys.executable, "-m", "forensic_l1", "reference", "build", *folders, "--out", bundled_path(), *options]
        )
    )
