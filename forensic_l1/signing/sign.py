"""Signing a folder of outputs: PAdES in the PDF, detached CAdES for the HTML and for a manifest."""

import asyncio
import hashlib
import io
import json
from dataclasses import dataclass
from pathlib import Path

from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign import fields, signers, timestamps
from pyhanko.sign.general import SigningError

from forensic_l1.case.layout import DOCUMENT, EVIDENCE, HTML, MANIFEST, PDF, SIGNATURE, is_signed
from forensic_l1.errors import InputError
from forensic_l1.report.document import load_document
from forensic_l1.report.html import render_html
from forensic_l1.report.pdf import render_pdf
from forensic_l1.signing import keys
from forensic_l1.storage import sha256, write_together


@dataclass(frozen=True)
class Signer:
    key: signers.SimpleSigner
    stamper: timestamps.TimeStamper | None = None

    def detached(self, content: bytes) -> bytes:
        signing = self.key.async_sign_general_data(content, "sha256", use_cades=True, timestamper=self.stamper)
        return bytes(asyncio.run(signing).dump())

    def pdf(self, content: bytes) -> bytes:
        metadata = signers.PdfSignatureMetadata("Signature", "sha256", subfilter=fields.SigSeedSubFilter.PADES)
        signed = signers.sign_pdf(IncrementalPdfFileWriter(io.BytesIO(content)), metadata, self.key, self.stamper)
        return bytes(signed.getvalue())


def sign_folder(folder: Path, *, key: Path, passphrase: str, timestamp_url: str | None = None) -> str:
    """Typeset the report again without its draft mark, sign everything, and return the signer's fingerprint."""
    if is_signed(folder):
        raise InputError(f"{folder}: this report is already signed. Analyse into a new folder to sign it afresh.")
    document = load_document(folder / DOCUMENT)
    _require_unedited(folder, document.outputs, render_html(document))
    signer = keys.load_signer(key, passphrase)
    assert signer.signing_cert is not None
    fingerprint, subject = keys.fingerprint(signer.signing_cert), signer.signing_cert.subject
    name = subject.native.get("common_name") or subject.human_friendly
    final = document.model_copy(update={"signature": f"Signed by {name}. Certificate SHA-256 {fingerprint}."})
    pen = Signer(signer, timestamps.HTTPTimeStamper(timestamp_url) if timestamp_url else None)
    files = {DOCUMENT: final.model_dump_json().encode(), HTML: render_html(final).encode()}
    try:
        files[PDF] = pen.pdf(render_pdf(final))
        files[HTML + SIGNATURE] = pen.detached(files[HTML])
        manifest = {
            "format": 1,
            "outputs": document.outputs | {each: hashlib.sha256(data).hexdigest() for each, data in files.items()},
            "evidence": {f"{EVIDENCE}/{each.name}": sha256(each) for each in sorted((folder / EVIDENCE).glob("*"))},
        }
        files[MANIFEST] = json.dumps(manifest, indent=1).encode()
        files[MANIFEST + SIGNATURE] = pen.detached(files[MANIFEST])
    except (timestamps.TimestampRequestError, OSError) as error:
        raise InputError("The timestamp server gave no timestamp, so nothing was signed. Check its address.") from error
    except SigningError as error:
        raise InputError(f"{key.name}: this key cannot sign ({error}). Use an RSA or ECDSA key.") from error
    write_together(folder, files)
    return fingerprint


def _require_unedited(folder: Path, hashes: dict[str, str], html: str) -> None:
    for name, expected in (hashes | {HTML: hashlib.sha256(html.encode()).hexdigest()}).items():
        if not (folder / name).is_file() or sha256(folder / name) != expected:
            raise InputError(
                f"{folder / name}: the file is missing or was changed after the report was written. Write the report "
                "again, then sign it."
            )
