from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs12

NOW, DAY = datetime.now(UTC), timedelta(days=1)
SIGNING = x509.KeyUsage(True, True, *[False] * 7)


def certified(path, start=NOW - DAY, end=NOW + DAY, *, usage=SIGNING, clock=False, server=False):
    """Write a key with no passphrase, and beside it its certificate (.pem) and its private half (.key)."""
    key = rsa.generate_private_key(65537, 2048)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, path.stem)])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, start, end)
    if usage:
        builder = builder.add_extension(usage, True)
    if clock:
        builder = builder.add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.TIME_STAMPING]), True)
    if server:
        builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    certificate, plain = builder.sign(key, hashes.SHA256()), serialization.NoEncryption()
    path.write_bytes(pkcs12.serialize_key_and_certificates(None, key, certificate, None, plain))
    path.with_suffix(".pem").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    path.with_suffix(".key").write_bytes(
        key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, plain)
    )
    return path
