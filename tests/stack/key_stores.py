"""Stores as users have them, made by Java's keytool."""

import os
from pathlib import Path

from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, Encoding, NoEncryption, PrivateFormat
from cryptography.hazmat.primitives.serialization.pkcs12 import load_key_and_certificates

from stack.java import run_tool
from stack.process import HOST

STORE_PASSWORD, KEY_PASSWORD = "store-secret", "key-secret"


def _keytool(folder: Path, arguments: str) -> None:
    home = os.environ.get("JAVA_HOME")
    program = f"{home}/bin/keytool" if home else "keytool"
    run_tool([program, "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-noprompt", *arguments.split()], folder)


def make_key_stores(folder: Path) -> Path:
    """One authority in authority.pem, trust.jks and trust.p12, and one key that it has certified for this machine in
    key.jks, key.p12, key.pem (encrypted) and plain.pem. In key.jks and key.pem the key has a password of its own."""
    store = f"-storepass {STORE_PASSWORD}"
    new_key = f"-genkeypair -keystore key.p12 {store} -keyalg EC"
    _keytool(folder, f"{new_key} -alias authority -dname CN=Authority -ext bc:c")
    _keytool(folder, f"{new_key} -alias own -dname CN=Machine -ext san=ip:{HOST} -signer authority")
    _keytool(folder, f"-delete -keystore key.p12 {store} -alias authority")
    _keytool(
        folder,
        f"-importkeystore -srckeystore key.p12 -srcstorepass {STORE_PASSWORD} -srcalias own -destkeystore key.jks "
        f"-deststoretype JKS -deststorepass {STORE_PASSWORD} -destkeypass {KEY_PASSWORD}",
    )
    key, own, (authority,) = load_key_and_certificates((folder / "key.p12").read_bytes(), STORE_PASSWORD.encode())
    assert key and own
    (folder / "authority.pem").write_bytes(authority.public_bytes(Encoding.PEM))
    for name, protection in [
        ("key.pem", BestAvailableEncryption(KEY_PASSWORD.encode())),
        ("plain.pem", NoEncryption()),
    ]:
        private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, protection)
        (folder / name).write_bytes(private + own.public_bytes(Encoding.PEM))
    for name, kind in [("trust.jks", "JKS"), ("trust.p12", "PKCS12")]:
        _keytool(folder, f"-importcert -file authority.pem -keystore {name} -storetype {kind} {store}")
    return folder


def https_settings(stores: Path) -> dict[str, object]:
    """A worker's keys for an HTTPS listener."""
    return {
        "listeners.https.ssl.keystore.location": stores / "key.jks",
        "listeners.https.ssl.keystore.password": STORE_PASSWORD,
        "listeners.https.ssl.key.password": KEY_PASSWORD,
        "listeners.https.ssl.truststore.location": stores / "trust.jks",
    }
