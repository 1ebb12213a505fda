"""How the converters reach a registry, and what they make of its failures."""

import base64
import socket
import ssl
import threading

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, load_pem_private_key, pkcs12

from stack.certificates import issue_certificate
from stack.process import HOST
from stack.registry_stand_in import RefusalError, RegistryStandIn

PEAR = b"\0\0\0\0\x01\x08pear"
BASIC = "Basic " + base64.b64encode(b"me:hunter/2").decode()


@pytest.fixture
def read(recode):
    def read(registry, **options):
        registry.register("words", '"string"')
        [result] = recode(registry.converter("Avro", **options), [PEAR])
        assert "hunter" not in result.error
        assert BASIC[6:] not in result.error
        return result

    return read


@pytest.fixture
def closed_url():
    """Bound, so that nothing else takes the port, but not listening."""
    with socket.socket() as held:
        held.bind((HOST, 0))
        yield f"http://{HOST}:{held.getsockname()[1]}"


def raising(error):
    def fault():
        raise error

    return fault


def test_passwords_tokens_and_headers(registry, read):
    registry.authorization = BASIC
    assert read(registry, basic_auth_credentials_source="USER_INFO", basic_auth_user_info="me:hunter/2").value == "pear"
    assert read(registry, schema_registry_url=registry.url.replace("//", "//me:hunter%2F2@") + "/").value == "pear"

    registry.authorization = "Bearer hunter3"
    token = {"bearer_auth_credentials_source": "STATIC_TOKEN", "bearer_auth_token": "hunter3"}
    assert read(registry, bearer_auth_logical_cluster="lsrc-1", request_header_Team="pears", **token).value == "pear"
    assert registry.requests[-1][2].items() >= {"target-sr-cluster": "lsrc-1", "Team": "pears"}.items()

    for wrong in (
        {},
        {"schema_registry_url": registry.url.replace("//", "//me:hunter/2@")},
        token | {"bearer_auth_token": "hunter4"},
    ):
        refused = read(registry, **wrong)
        assert (refused.status, "refused the login" in refused.error) == ("fatal", True)


def test_oauth_renews_a_token_that_is_refused(registry, read, closed_url):
    registry.oauth_client = BASIC
    oauth = {
        "bearer_auth_credentials_source": "OAUTHBEARER",
        "bearer_auth_issuer_endpoint_url": f"{registry.url}/token",
    }
    oauth |= {"bearer_auth_client_id": "me", "bearer_auth_client_secret": "hunter/2", "bearer_auth_scope": "a b"}

    def revoke_the_first_token():
        if len(registry.requests) == 2:
            registry.authorization = "revoked"

    registry.fault = revoke_the_first_token
    assert read(registry, **oauth).value == "pear"
    assert [path for _, path, _ in registry.requests] == ["/token", "/schemas/ids/1"] * 2
    assert read(registry, **oauth | {"bearer_auth_client_secret": "hunter4"}).status == "fatal"
    assert read(registry, **oauth | {"bearer_auth_issuer_endpoint_url": closed_url}).status == "retry"


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        (RefusalError(50001, "Error in the backend data store"), "retry"),
        (RefusalError(429, "Slow down"), "retry"),
        (ConnectionResetError(), "retry"),
        (RefusalError(40301, "Denied"), "fatal"),
        (RefusalError(404, "Some other server"), "fatal"),
        (RefusalError(302, "Elsewhere"), "fatal"),
        (RefusalError(40403, "Schema not found"), "flaky"),
    ],
)
def test_what_a_failure_means(registry, read, fault, status):
    registry.fault = raising(fault)
    assert read(registry).status == status


@pytest.mark.parametrize(
    ("code", "status"), [(409, "bad record"), (42201, "bad record"), (42205, "fatal"), (503, "retry")]
)
def test_what_a_failure_to_register_means(registry, recode, code, status):
    registry.fault = raising(RefusalError(code, "the registry's reason"))
    [result] = recode({"value.converter": "StringConverter"}, [b"pear"], registry.converter("Avro"))
    assert (result.status, "the registry's reason" in result.error) == (status, True)


def test_urls_are_tried_in_turn_and_a_silent_one_is_an_outage(registry, read, closed_url):
    assert read(registry, schema_registry_url=closed_url).status == "retry"
    assert read(registry, schema_registry_url=f"{closed_url}, {registry.url}").value == "pear"
    released = threading.Event()
    registry.fault = released.wait
    assert read(registry, http_read_timeout_ms=50).status == "retry"
    released.set()


def test_a_proxy_carries_the_request(registry, read, closed_url):
    assert (
        read(registry, schema_registry_url=closed_url, proxy_host=HOST, proxy_port=registry.server_port).value == "pear"
    )


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"schema_registry_url": "ftp://me:hunter2@127.0.0.1"}, "schema.registry.url: expected a URL"),
        ({"basic_auth_credentials_source": "USER_INFO"}, "basic.auth.user.info: is needed"),
        ({"bearer_auth_token": "hunter\r\nOther: x"}, "cannot hold a line break"),
        ({"value_subject_name_strategy": "com.example.Mine"}, "expected one of TopicNameStrategy"),
    ],
)
def test_wrong_options_are_named(registry, read, options, complaint):
    assert complaint in read(registry, **options).error
    assert registry.requests == []


def test_tls_checks_both_sides(read, tmp_path):
    def server_context(name, address):
        issue_certificate(tmp_path / name, address)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tmp_path / name / "public.crt", tmp_path / name / "private.key")
        return context, {"schema_registry_ssl_truststore_location": tmp_path / name / "authority.crt"}

    context, trust = server_context("right", HOST)
    with RegistryStandIn(context) as registry:
        assert read(registry, **trust).value == "pear"
        untrusted = read(registry)
        assert (untrusted.status, "schema.registry.ssl" in untrusted.error) == ("fatal", True)

        key = load_pem_private_key((tmp_path / "right/private.key").read_bytes(), None)
        certificate = x509.load_pem_x509_certificate((tmp_path / "right/public.crt").read_bytes())
        store = tmp_path / "client.p12"
        store.write_bytes(
            pkcs12.serialize_key_and_certificates(b"me", key, certificate, None, BestAvailableEncryption(b"hunter2"))
        )
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(tmp_path / "right/authority.crt")
        mutual = trust | {"schema_registry_ssl_keystore_location": store}
        assert read(registry, schema_registry_ssl_keystore_password="hunter2", **mutual).value == "pear"
        # Under TLS 1.3 a reset may overtake the alert, and then looks like an outage.
        anonymous = read(registry, **trust)
        assert anonymous.status in ("fatal", "retry")
        assert "schema.registry.ssl" in anonymous.error
        wrong = read(registry, schema_registry_ssl_keystore_password="hunter3", **mutual)
        assert (wrong.status, "ssl.keystore.password" in wrong.error) == ("fatal", True)

    context, trust = server_context("misnamed", "127.0.0.2")
    with RegistryStandIn(context) as registry:
        assert read(registry, **trust).status == "fatal"
        assert read(registry, schema_registry_ssl_endpoint_identification_algorithm="", **trust).value == "pear"
