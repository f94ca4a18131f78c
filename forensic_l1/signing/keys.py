"""Signing keys: making one, and opening a laboratory's PKCS#12 file."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from asn1crypto import keys as asn1_keys
from asn1crypto import x509 as asn1_x509
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs12
from pyhanko.sign.signers import SimpleSigner
from pyhanko_certvalidator.registry import SimpleCertificateStore

from forensic_l1.errors import InputError
from forensic_l1.inputs.files import require_file
from forensic_l1.storage import locked, write_together

_MAX_BYTES = 2**20
_KEY_DERIVATION_ROUNDS = 600_000


def create_key(path: Path, *, name: str, passphrase: str, years: int = 10) -> Path:
    """Write an encrypted key with a self-signed certificate, and return the certificate's file."""
    certificate_path = path.with_suffix(".pem")
    if not passphrase:
        raise InputError("The passphrase is empty. A key is always encrypted: choose one.")
    if not 1 <= len(name.strip().encode()) <= 64:
        raise InputError("The signer's name must be 1 to 64 bytes long.")
    if path == certificate_path:
        raise InputError(f"{path.name}: that name is needed for the certificate. End the key's name in .p12.")
    with locked(path.parent, only=certificate_path.name):
        for each in (path, certificate_path):
            if each.exists():
                raise InputError(f"{each}: the file exists, and keys are never overwritten. Choose another name.")
        key, certificate = _new_key(name, passphrase, years)
        write_together(path.parent, {certificate_path.name: certificate, path.name: key}, only=certificate_path.name)
    return certificate_path


def _new_key(name: str, passphrase: str, years: int) -> tuple[bytes, bytes]:
    """The contents of the PKCS#12 file, and of the certificate's."""
    key = rsa.generate_private_key(65537, 3072)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name.strip())])
    now = datetime.now(UTC)
    signing_only = x509.KeyUsage(True, True, *[False] * 7)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(minutes=5))
        .not_valid_after(now + timedelta(days=365 * years))
        .add_extension(signing_only, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    encryption = (
        serialization.PrivateFormat.PKCS12.encryption_builder()
        .kdf_rounds(_KEY_DERIVATION_ROUNDS)
        .key_cert_algorithm(pkcs12.PBES.PBESv2SHA256AndAES256CBC)
        .build(passphrase.encode())
    )
    bundle = pkcs12.serialize_key_and_certificates(None, key, certificate, None, encryption)
    return bundle, certificate.public_bytes(serialization.Encoding.PEM)


def _asn1(certificate: x509.Certificate) -> asn1_x509.Certificate:
    return asn1_x509.Certificate.load(certificate.public_bytes(serialization.Encoding.DER))


def may_sign(certificate: asn1_x509.Certificate) -> bool:
    """A certificate with no KeyUsage extension is not restricted (RFC 5280, section 4.2.1.3)."""
    usage = certificate.key_usage_value
    return usage is None or bool(usage.native & {"digital_signature", "non_repudiation"})


def load_signer(path: Path, passphrase: str) -> SimpleSigner:
    require_file(path, max_bytes=_MAX_BYTES)
    try:
        key, certificate, chain = pkcs12.load_key_and_certificates(path.read_bytes(), passphrase.encode() or None)
    except ValueError as error:
        raise InputError(f"{path.name}: the passphrase is wrong, or this is not a PKCS#12 key file.") from error
    if key is None or certificate is None:
        raise InputError(f"{path.name}: the file lacks a private key or its certificate. Export both.")
    if not certificate.not_valid_before_utc <= datetime.now(UTC) <= certificate.not_valid_after_utc:
        raise InputError(f"{path.name}: the certificate is not valid today. Sign with a current one.")
    if not may_sign(_asn1(certificate)):
        raise InputError(
            f"{path.name}: the certificate's KeyUsage does not allow signing. Ask for one with digitalSignature or "
            "nonRepudiation."
        )
    private = key.private_bytes(
        serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    registry = SimpleCertificateStore.from_certs(map(_asn1, chain))
    return SimpleSigner(_asn1(certificate), asn1_keys.PrivateKeyInfo.load(private), registry)


def load_certificates(path: Path) -> list[asn1_x509.Certificate]:
    require_file(path, max_bytes=_MAX_BYTES)
    try:
        return [_asn1(each) for each in x509.load_pem_x509_certificates(path.read_bytes())]
    except ValueError as error:
        raise InputError(f"{path.name}: this is not a PEM certificate. Ask the signer for their .pem file.") from error


def fingerprint(certificate: asn1_x509.Certificate) -> str:
    return str(certificate.sha256_fingerprint).replace(" ", ":")
