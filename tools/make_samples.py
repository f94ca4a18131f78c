"""Write sample_reports/ from ../shared/data, signed with a key whose private part is then thrown away."""

import secrets
import shutil
import tempfile
from pathlib import Path

from make_reference import CREDIT, DATA, SAMPLE_SPEAKERS

from forensic_l1 import analyse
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
# The evidence and its TextGrid's times (tokens.csv) belong to the archive, and are not passed on.
KEPT = ("report.html", "report.html.p7s", "report.pdf")


def main(scratch: Path) -> None:
    key, passphrase = scratch / "sample.p12", secrets.token_hex()
    OUT.mkdir(exist_ok=True)
    shutil.copyfile(
        keys.create_key(key, name="Sample key, not a person", passphrase=passphrase, years=50), OUT / "sample.pem"
    )
    for name, (recording, l1, question) in CASES.items():
        details = {
            "reference": f"Sample: {name}",
            "marking": "SAMPLE, not a real case",
            "notes": (
                f"The speaker is {recording.stem} of the Speech Accent Archive (Steven Weinberger, George Mason "
                f"University; CC BY-NC-SA), which lists their L1 as {l1}. They are not in the reference."
            ),
        }
        analyse(recording, scratch / name, details=details, **question)
        sign.sign_folder(scratch / name, key=key, passphrase=passphrase)
        (OUT / name).mkdir(exist_ok=True)
        for each in KEPT:
            shutil.copyfile(scratch / name / each, OUT / name / each)
    for preset in (None, *validation.PRESETS):
        name = preset or "validation"
        validation.validate(
            [ARCHIVE] if preset else [], scratch / name, preset=preset, recipe=Recipe(credit=CREDIT), marking="SAMPLE"
        )
        (OUT / name).mkdir(exist_ok=True)
        html, pdf = ((scratch / name / f"validation.{suffix}").read_bytes() for suffix in ("html", "pdf"))
        signer = sign.Signer(keys.load_signer(key, passphrase))
        files = {
            "validation.html": html,
            "validation.html.p7s": signer.detached(html),
            "validation.pdf": signer.pdf(pdf),
        }
        for each, content in files.items():
            (OUT / name / each).write_bytes(content)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
