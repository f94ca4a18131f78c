"""Write sample_reports/, signed with a key whose private part is then thrown away.

Usage: python tools/make_samples.py [NAME...]
With no name it writes them all. The papers' recipes measure the whole archive in ../shared/data, which is slow.
"""

import secrets
import shutil
import sys
import tempfile
from pathlib import Path

from make_reference import CREDIT, DATA, SAMPLE_SPEAKERS

from forensic_l1 import analyse, demo
from forensic_l1.building.build import Recipe
from forensic_l1.signing import keys, sign
from forensic_l1.workflows import validation

OUT = Path(__file__).parents[1] / "sample_reports"
ARCHIVE = DATA / "archive"
CASES = {
    "clear": (ARCHIVE / f"{SAMPLE_SPEAKERS[0]}.ogg", "Spanish", {"h1": "spanish", "h2": "rest"}),
    "hard-pair": (ARCHIVE / f"{SAMPLE_SPEAKERS[1]}.ogg", "Mandarin", {"h1": "mandarin", "h2": "cantonese"}),
    "telephone": (DATA / "archive-narrowband" / "french12.ogg", "French", {"h1": "french", "h2": "english"}),
    "no-result": (
        ARCHIVE / f"{SAMPLE_SPEAKERS[0]}.ogg",
        "Spanish",
        {"h1": "spanish", "h2": "italian", "ranges_s": [(0, 3)]},
    ),
}
VALIDATIONS = ("validation", *validation.PRESETS)
# The evidence and its TextGrid's times (tokens.csv) belong to the archive, and are not passed on.
KEPT = ("report.html", "report.html.p7s", "report.pdf")


def analyse_sample(name: str, folder: Path) -> None:
    if name == "interview":
        demo(folder)
        return
    recording, l1, question = CASES[name]
    details = {
        "reference": f"Sample: {name}",
        "marking": "SAMPLE, not a real case",
        "notes": (
            f"The speaker is {recording.stem} of the Speech Accent Archive (Steven Weinberger, George Mason "
            f"University; CC BY-NC-SA), which lists their L1 as {l1}. They are not in the reference."
        ),
    }
    analyse(recording, folder, details=details, **question)


def signed_case(name: str, folder: Path, key: Path, passphrase: str) -> dict[str, bytes]:
    analyse_sample(name, folder)
    sign.sign_folder(folder, key=key, passphrase=passphrase)
    return {each: (folder / each).read_bytes() for each in KEPT}


def signed_validation(name: str, folder: Path, key: Path, passphrase: str) -> dict[str, bytes]:
    preset = name if name in validation.PRESETS else None
    validation.validate(
        [ARCHIVE] if preset else [], folder, preset=preset, recipe=Recipe(credit=CREDIT), marking="SAMPLE"
    )
    html, pdf = ((folder / f"validation.{suffix}").read_bytes() for suffix in ("html", "pdf"))
    signer = sign.Signer(keys.load_signer(key, passphrase))
    return {"validation.html": html, "validation.html.p7s": signer.detached(html), "validation.pdf": signer.pdf(pdf)}


def main(names: list[str], scratch: Path) -> None:
    key, passphrase = scratch / "sample.p12", secrets.token_hex()
    certificate = keys.create_key(key, name="Sample key, not a person", passphrase=passphrase, years=50)
    for name in names:
        signed = signed_validation if name in VALIDATIONS else signed_case
        files = signed(name, scratch / name, key, passphrase)
        (OUT / name).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(certificate, OUT / name / "sample.pem")
        for each, content in files.items():
            (OUT / name / each).write_bytes(content)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1:] or ["interview", *CASES, *VALIDATIONS], Path(folder))
