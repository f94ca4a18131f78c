"""Checking signatures. "Unchanged" and "signed by someone you trust" are separate answers."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from asn1crypto import cms, core
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign import validation
from pyhanko.sign.validation.settings import KeyUsageConstraints
from pyhanko.sign.validation.status import SignatureCoverageLevel
from pyhanko_certvalidator import ValidationContext

from forensic_l1.case.layout import HTML, MANIFEST, PDF, SIGNATURE
from forensic_l1.errors import InputError
from forensic_l1.signing import keys
from forensic_l1.signing.contents import Contents, check_contents
from forensic_l1.storage import config_folder, settle

_ANY_USAGE = KeyUsageConstraints(key_usage=set())
"""pyHanko takes a missing KeyUsage for a ban, so `keys.may_sign` judges it."""
_Check = Callable[[ValidationContext, ValidationContext], Coroutine[Any, Any, Any]]


@dataclass
class Verdict:
    signers: dict[str, str] = field(default_factory=dict)
    """Names by certificate fingerprint."""
    changes: list[str] = field(default_factory=list)
    distrust: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unsigned_copies: list[str] = field(default_factory=list)
    """Trimmed for a disclosure after the report was signed."""

    @property
    def ok(self) -> bool:
        return bool(self.signers) and not self.changes and not self.distrust

    def lines(self) -> list[str]:
        signed = [f"Signed by: {name}\nCertificate SHA-256: {each}" for each, name in self.signers.items()]
        distrust = list(dict.fromkeys(self.distrust)) or ([] if self.signers else ["there is no valid signature"])
        unchanged = "yes"
        if self.unsigned_copies:
            unchanged += f", but no signature covers these trimmed copies: {', '.join(self.unsigned_copies)}"
        return [
            *(signed or ["Signed by: nobody"]),
            "Signer trusted: " + ("NO: " + "; ".join(distrust) if distrust else "yes"),
            "Unchanged: " + ("NO: " + "; ".join(self.changes) if self.changes else unchanged),
            *dict.fromkeys(self.notes),
            "Verification succeeded." if self.ok else "Verification FAILED.",
        ]


def verify(path: Path, *, trust: Sequence[Path] = (), timestamp_trust: Sequence[Path] = ()) -> Verdict:
    """Check a folder of outputs, a PDF, or a file with its `.p7s`. Nothing is fetched from the network."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder. Check the name.")
    logging.getLogger("pyhanko").setLevel(logging.CRITICAL)
    logging.getLogger("pyhanko_certvalidator").setLevel(logging.CRITICAL)
    checker = _Checker([*trust, *sorted((config_folder() / "trusted").glob("*.pem"))], timestamp_trust)
    if path.suffix == SIGNATURE:
        path = path.with_suffix("")
    settle(path if path.is_dir() else path.parent)
    if path.is_dir():
        checker.folder(path)
    elif path.suffix.lower() == ".pdf":
        checker.pdf(path)
    elif path.suffix.lower() == ".html":
        checker.detached(path)
    elif path.name not in (*checker.folder(path.parent), MANIFEST):
        checker.verdict.changes.append(f"{path.name} is not covered by a signature")
    if len(checker.verdict.signers) > 1:
        checker.verdict.changes.append("the files were signed with different keys")
    return checker.verdict


class _Checker:
    def __init__(self, trust: Sequence[Path], timestamp_trust: Sequence[Path]) -> None:
        self.roots = [each for path in trust for each in keys.load_certificates(path)]
        self.clocks = self.roots + [each for path in timestamp_trust for each in keys.load_certificates(path)]
        self.verdict = Verdict()

    def folder(self, folder: Path) -> list[str]:
        """Check every signature and hash, and list the files that the manifest covers."""
        contents = check_contents(folder) if self.detached(folder / MANIFEST) else Contents()
        if PDF not in contents.withheld:
            self.pdf(folder / PDF)
        if HTML not in contents.withheld:
            self.detached(folder / HTML)
        self.verdict.changes += [each for each in contents.changes if each not in self.verdict.changes]
        self.verdict.notes += contents.notes
        self.verdict.unsigned_copies = contents.unsigned_copies
        return contents.signed

    def pdf(self, path: Path) -> bool:
        async def check(signer: ValidationContext, clock: ValidationContext) -> Any:
            with path.open("rb") as file:
                (signature,) = PdfFileReader(file).embedded_signatures
                status = await validation.async_validate_pdf_signature(
                    signature, signer, clock, key_usage_settings=_ANY_USAGE, skip_diff=True
                )
                # A signature stays intact under an appended update, so it must also cover the whole file.
                if status.coverage != SignatureCoverageLevel.ENTIRE_FILE:
                    raise ValueError
                _require_plain(signature.signed_data)
                return status

        return self._judge(check, path)

    def detached(self, path: Path) -> bool:
        signature = path.with_name(path.name + SIGNATURE)

        async def check(signer: ValidationContext, clock: ValidationContext) -> Any:
            signed = cms.ContentInfo.load(signature.read_bytes(), strict=True)["content"]
            _require_plain(signed)
            return await validation.async_validate_detached_cms(
                path.read_bytes(), signed, signer, clock, key_usage_settings=_ANY_USAGE
            )

        return self._judge(check, path, signature)

    def _judge(self, check: _Check, *paths: Path) -> bool:
        """Record who signed and whether they are trusted. Return whether the content is as signed."""
        if missing := [f"{path.name} is missing" for path in paths if not path.is_file()]:
            self.verdict.changes += missing
            return False

        def run(moment: datetime | None) -> Any:
            contexts = (ValidationContext(trust_roots=each, moment=moment) for each in (self.roots, self.clocks))
            return asyncio.run(check(*contexts))

        try:
            status = run(None)
            stamp = status.timestamp_validity
            if stamp is not None:
                status = run(stamp.timestamp)
                stamp = status.timestamp_validity
                status = status if stamp.trusted else run(None)
            intact = status.intact and status.valid and (stamp is None or (stamp.intact and stamp.valid))
        # The parsers raise all kinds of errors on altered bytes, and each means the same: not as signed.
        except Exception:
            intact = False
        if not intact:
            self.verdict.changes.append(f"{paths[0].name} does not match a valid signature")
            return False
        self._record_trust(status, stamp)
        return True

    def _record_trust(self, status: Any, stamp: Any) -> None:
        certificate = status.signing_cert
        self.verdict.signers[keys.fingerprint(certificate)] = certificate.subject.human_friendly
        stamped = stamp is not None and stamp.trusted
        moment = stamp.timestamp if stamped else datetime.now(UTC)
        if stamp is not None:
            source = "a trusted server" if stamped else "a server that is not trusted, so it was not used"
            self.verdict.notes.append(f"Timestamp: {stamp.timestamp:%Y-%m-%d %H:%M} UTC, from {source}.")
        if not keys.may_sign(certificate):
            self.verdict.distrust.append("the certificate's KeyUsage does not allow signing")
        if not certificate.not_valid_before <= moment <= certificate.not_valid_after:
            expired = (
                "certificate since expired" if moment > certificate.not_valid_after else "certificate not yet valid"
            )
            self.verdict.distrust.append(
                "the certificate was not valid at the timestamp" if stamped else f"{expired}, and no trusted timestamp"
            )
        elif status.trust_problem_indic is not None:
            self.verdict.distrust.append(
                "the certificate is not one that you trust (get it from the signer by another route, and name it "
                "with --trust)"
            )


def _require_plain(signed: cms.SignedData) -> None:
    """Check the envelope's fields that no signature covers, so that a changed byte there is caught too."""
    (info,) = signed["signer_infos"]
    (digest,) = signed["digest_algorithms"]
    algorithms = (digest, info["digest_algorithm"], info["signature_algorithm"])
    issuers = [each.chosen.issuer.dump() for each in signed["certificates"]]
    plain = (
        signed["version"].native == info["version"].native == "v1"
        and signed["encap_content_info"].native == {"content_type": "data", "content": None}
        and digest["algorithm"].native == info["digest_algorithm"]["algorithm"].native
        and info["signature_algorithm"].hash_algo == digest["algorithm"].native
        and all(isinstance(each["parameters"], core.Void | core.Null) for each in algorithms)
        and info["sid"].chosen["issuer"].dump() in issuers
    )
    if not plain:
        raise ValueError("the signature's envelope was altered")
