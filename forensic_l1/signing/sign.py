"""Signing a folder of outputs: PAdES in the PDF, detached CAdES for the HTML and for a manifest."""

import asyncio
import io
from dataclasses import dataclass
from pathlib import Path

from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign import fields, signers, timestamps
from pyhanko.sign.general import SigningError

from forensic_l1.case.layout import DOCUMENT, HTML, MANIFEST, PDF, SIGNATURE, case_lock, is_signed
from forensic_l1.errors import InputError
from forensic_l1.report.html import render_html
from forensic_l1.report.pdf import render_pdf
from forensic_l1.signing import keys
from forensic_l1.signing.draft import Draft, checked_draft
from forensic_l1.signing.for_disclosure import trimmed_files, validation_files
from forensic_l1.signing.manifest import FOR_DISCLOSURE, Manifest, hashes_of
from forensic_l1.signing.timestamping import TimestampServer
from forensic_l1.storage import write_together


@dataclass(frozen=True)
class Signer:
    key: signers.SimpleSigner
    stamper: timestamps.TimeStamper | None = None

    @property
    def fingerprint(self) -> str:
        return keys.fingerprint(self.key.signing_cert)

    @property
    def name(self) -> str:
        assert self.key.signing_cert is not None
        subject = self.key.signing_cert.subject
        return str(subject.native.get("common_name") or subject.human_friendly)

    def detached(self, content: bytes) -> bytes:
        signing = self.key.async_sign_general_data(content, "sha256", use_cades=True, timestamper=self.stamper)
        return bytes(asyncio.run(signing).dump())

    def pdf(self, content: bytes) -> bytes:
        metadata = signers.PdfSignatureMetadata("Signature", "sha256", subfilter=fields.SigSeedSubFilter.PADES)
        signed = signers.sign_pdf(IncrementalPdfFileWriter(io.BytesIO(content)), metadata, self.key, self.stamper)
        return bytes(signed.getvalue())


def sign_folder(folder: Path, *, key: Path, passphrase: str, timestamp_url: str | None = None) -> str:
    """Typeset the report again without its draft mark, sign everything, and return the signer's fingerprint."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Name a folder of outputs.")
    signer = Signer(keys.load_signer(key, passphrase), TimestampServer(timestamp_url) if timestamp_url else None)
    with case_lock(folder):
        if is_signed(folder):
            raise InputError(f"{folder}: this report is already signed. Analyse into a new folder to sign it afresh.")
        draft = checked_draft(folder)
        try:
            files = _signed_files(draft, signer)
        except timestamps.TimestampRequestError as error:
            raise InputError(
                f"The timestamp server gave no timestamp ({error.__cause__ or error}), so nothing was signed. Check "
                "its address, and any proxy that HTTP_PROXY or HTTPS_PROXY names."
            ) from error
        except SigningError as error:
            raise InputError(f"{key.name}: this key cannot sign ({error}). Use an RSA or ECDSA key.") from error
        write_together(folder, files)
    return signer.fingerprint


def _signed_files(draft: Draft, signer: Signer) -> dict[str, bytes]:
    """In the order of writing, so that nothing says "Signed" before its signature is there."""
    statement = f"Signed by {signer.name}. Certificate SHA-256 {signer.fingerprint}."
    final = draft.document.model_copy(update={"signature": statement})
    html = render_html(final).encode()
    reports = {
        HTML + SIGNATURE: signer.detached(html),
        PDF: signer.pdf(render_pdf(final)),
        DOCUMENT: final.model_dump_json().encode(),
        HTML: html,
    }
    outputs = draft.outputs | reports
    prepared = validation_files(draft.case, draft.result) | trimmed_files(draft.case, outputs)
    manifest = Manifest(outputs=hashes_of(outputs), evidence=draft.evidence, disclosure=hashes_of(prepared))
    listed = manifest.model_dump_json(indent=1).encode()
    files = {f"{FOR_DISCLOSURE}/{name}": content for name, content in prepared.items()}
    return files | {MANIFEST: listed, MANIFEST + SIGNATURE: signer.detached(listed)} | reports
