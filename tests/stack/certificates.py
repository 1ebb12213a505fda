"""A throw-away certificate authority, and the Neo4j settings that use it."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from stack.process import HOST


def _draft(subject: str, key: rsa.RSAPrivateKey, is_authority: bool) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(x509.Name.from_rfc4514_string(f"CN={subject}"))
        .issuer_name(x509.Name.from_rfc4514_string("CN=Test authority"))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=30))
        .add_extension(x509.BasicConstraints(ca=is_authority, path_length=None), critical=True)
    )


def issue_certificate(folder: Path, address: str = HOST) -> Path:
    """Writes `private.key` and `public.crt`, valid for that IP address alone. Returns the authority's certificate."""
    authority_key, key = (rsa.generate_private_key(65537, 2048) for _ in range(2))
    authority = _draft("Test authority", authority_key, True).sign(authority_key, hashes.SHA256())
    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))])
    server = _draft("Test server", key, False).add_extension(names, critical=False).sign(authority_key, hashes.SHA256())
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "private.key").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    (folder / "public.crt").write_bytes(server.public_bytes(Encoding.PEM))
    (folder / "authority.crt").write_bytes(authority.public_bytes(Encoding.PEM))
    return folder / "authority.crt"


def neo4j_tls_settings(folder: Path) -> dict[str, object]:
    """Offers TLS with the certificate in the folder. Plain Bolt stays open, for reading the graph back."""
    return {
        "server.bolt.tls_level": "OPTIONAL",
        "dbms.ssl.policy.bolt.enabled": "true",
        "dbms.ssl.policy.bolt.base_directory": folder,
        "dbms.ssl.policy.bolt.client_auth": "NONE",
    }
