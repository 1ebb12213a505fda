"""HTTPS and authentication of the REST API."""

import socket
import ssl

import pytest
import requests

from stack.certificates import issue_certificate
from stack.key_stores import https_settings
from stack.process import HOST

EXTENSION = "org.apache.kafka.connect.rest.basic.auth.extension.BasicAuthSecurityRestExtension"


@pytest.fixture
def start_https(start_worker, key_stores):
    """Gives the port, and a function that calls it."""

    def start(settings):
        port = start_worker(https_settings(key_stores) | settings | {"listeners": f"https://{HOST}:{{port}}"}).port

        def call(path, method="GET", **options):
            with requests.Session() as session:
                session.trust_env = False
                url = f"https://{HOST}:{port}{path}"
                return session.request(method, url, verify=str(key_stores / "authority.pem"), timeout=60, **options)

        return port, call

    return start


def test_passwords_and_tokens_over_https(start_https, tmp_path):
    (tmp_path / "users").write_text("ann: pässword\nbob=other:one\n")
    users = {"rest.extension.classes": EXTENSION, "rest.auth.users.file": tmp_path / "users"}
    port, call = start_https(users | {"rest.auth.token": "old-token,new-token"})

    stranger = call("/connectors")
    assert (stranger.status_code, stranger.json()["error_code"]) == (401, 401)
    assert stranger.headers["WWW-Authenticate"].startswith('Basic realm="Graft"')
    assert call("/connectors", auth=("ann", "other:one")).status_code == 401
    assert call("/health").status_code == 200
    assert call("/connectors", auth=("ann", "pässword".encode())).json() == []
    assert call("/connectors", headers={"Authorization": "Bearer new-token"}).json() == []

    # What a browser sends from the worker's own page, and from another's.
    config = {"connector.class": "DatagenConnector", "quickstart": "users", "kafka.topic": "none", "a.password": "kept"}
    body = {"name": "a", "config": config | {"padding": "x" * 200_000}, "initial_state": "STOPPED"}
    for origin, status in [("https://other.example", 403), (f"https://{HOST}:{port}", 201)]:
        reply = call("/connectors", "POST", json=body, auth=("bob", "other:one"), headers={"Origin": origin})
        assert reply.status_code == status
    assert reply.json()["config"] == body["config"] | {"name": "a", "a.password": "[hidden]"}
    assert call("/connectors", "POST", json=" " * 5_000_000, auth=("bob", "other:one")).status_code == 413


def test_client_certificates_and_versions(start_https, key_stores, tmp_path):
    https = {"listeners.https.ssl.client.auth": "required", "listeners.https.ssl.enabled.protocols": "TLSv1.3"}
    port, call = start_https(https)
    assert call("/connectors", cert=str(key_stores / "plain.pem")).json() == []
    assert call("/connectors").status_code == 403
    assert call("/health").status_code == 200

    issue_certificate(tmp_path)
    with pytest.raises(requests.ConnectionError):
        call("/connectors", cert=(str(tmp_path / "public.crt"), str(tmp_path / "private.key")))
    old = ssl.create_default_context(cafile=key_stores / "authority.pem")
    old.maximum_version = ssl.TLSVersion.TLSv1_2
    with socket.create_connection((HOST, port)) as connection, pytest.raises(ssl.SSLError):
        old.wrap_socket(connection, server_hostname=HOST)


def test_secrets_can_be_read_back_if_the_worker_says_so(start_worker):
    worker = start_worker({"rest.mask.secrets": "false"})
    config = {"connector.class": "DatagenConnector", "quickstart": "users", "kafka.topic": "none", "a.password": "kept"}
    worker.call("POST", "/connectors", {"name": "a", "config": config, "initial_state": "STOPPED"})
    assert worker.call("GET", "/connectors/a/config") == config | {"name": "a"}
