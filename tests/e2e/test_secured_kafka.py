"""TLS, mutual TLS, SASL and MSK's IAM tokens, under Java's keys, on a real broker."""

import base64
import json
import threading
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import parse_qsl, urlsplit

import pytest
from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
from botocore.credentials import CredentialProvider, Credentials

from stack.certificates import issue_certificate
from stack.kafka_client import Kafka, unique_name
from stack.key_stores import KEY_PASSWORD, STORE_PASSWORD
from stack.process import HOST
from stack.secured_kafka import MODULES, PASSWORD, PROTOCOLS, USER, add_scram_user, create_secured_broker
from stack.waiting import eventually
from stack.worker import Worker, group_settings

REGION = "eu-west-1"
IAM = "software.amazon.msk.auth.iam"
OAUTH_MODULE = f"{MODULES}.oauthbearer.OAuthBearerLoginModule"


class Cluster:
    def __init__(self, kafka, addresses, stores):
        self.kafka, self.addresses, self.stores = kafka, addresses, stores

    def keys(self, listener, trust="trust.jks"):
        return {
            "bootstrap.servers": self.addresses[listener],
            "security.protocol": PROTOCOLS[listener],
            "ssl.truststore.location": str(self.stores / trust),
            "ssl.truststore.password": STORE_PASSWORD,
        }

    def login(self, mechanism, password=PASSWORD):
        module = "plain.PlainLoginModule" if mechanism == "PLAIN" else "scram.ScramLoginModule"
        jaas = f"{MODULES}.{module} required username='{USER}' password='{password}';"
        return self.keys("sasl") | {"sasl.mechanism": mechanism, "sasl.jaas.config": jaas}

    def oauth(self, url, secret="client-secret"):
        return self.keys("sasl") | {
            "sasl.mechanism": "OAUTHBEARER",
            "sasl.oauthbearer.token.endpoint.url": url,
            "sasl.login.callback.handler.class": f"{MODULES}.oauthbearer.OAuthBearerLoginCallbackHandler",
            "sasl.jaas.config": f'{OAUTH_MODULE} required clientId="graft" clientSecret="{secret}" scope="kafka";',
        }

    def iam(self, options=""):
        return self.keys("iam") | {
            "sasl.mechanism": "AWS_MSK_IAM",
            "sasl.jaas.config": f"{IAM}.IAMLoginModule required {options};",
            "sasl.client.callback.handler.class": f"{IAM}.IAMClientCallbackHandler",
        }

    def tokens(self):
        return (self.kafka.server.folder / "tokens").read_text().split("\n")[:-1]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, key_stores):
    server, addresses = create_secured_broker(tmp_path_factory.mktemp("secured"), key_stores)
    with server:
        kafka = Kafka(server)
        add_scram_user(kafka)
        yield Cluster(kafka, addresses, key_stores)


@pytest.fixture
def start(cluster, tmp_path_factory):
    with ExitStack() as cleanup:

        def start_worker(settings=None, env=None):
            folder = tmp_path_factory.mktemp("worker")
            settings = {"plugins.file.root": folder, "log.level": "debug"} | (settings or {})
            worker = Worker.create(folder, cluster.kafka.address, settings, env=env)
            cleanup.callback(lambda: print(worker.log[-8000:]))
            return cleanup.enter_context(worker)

        yield start_worker


@contextmanager
def serving(answer):
    """`answer` takes the request's headers and body, and gives a status and JSON."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, reply = answer(self.headers, self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
            body = json.dumps(reply)
            head = f"HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Type: application/json\r\n"
            self.wfile.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())

        do_POST = do_GET

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://{HOST}:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def token_url():
    def answer(headers, body):
        is_known = headers["Authorization"] == "Basic " + base64.b64encode(b"graft:client-secret").decode()
        if not is_known or dict(parse_qsl(body)) != {"grant_type": "client_credentials", "scope": "kafka"}:
            return 401, {"error": "invalid_client"}
        parts = [{"alg": "none"}, {"sub": USER, "exp": int(time.time()) + 600}]
        encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts]
        return 200, {"access_token": ".".join(encoded) + "."}

    with serving(answer) as url:
        yield url


def overrides(keys, *clients):
    return {f"{client}.override.{key}": value for client in clients for key, value in keys.items()}


def source(worker, topic, keys=None):
    config = {"connector.class": "DatagenConnector", "quickstart": "users", "max.interval": 0, "iterations": 3}
    return worker.create_connector(config | {"kafka.topic": topic} | overrides(keys or {}, "producer", "admin"))


def sink(worker, topic, keys=None):
    config = {"connector.class": "GraftSink", "sink": "file", "sink.file": unique_name("file"), "topics": topic}
    return worker.create_connector(config | overrides(keys or {}, "consumer"))


def assert_copies(cluster, worker, ways):
    """Each way has an admin client make a topic, a producer fill it and a consumer read it."""
    topics = [unique_name("secured") for _ in ways]
    for topic, keys in zip(topics, ways, strict=True):
        source(worker, topic, keys)
    sinks = [sink(worker, topic, keys) for topic, keys in zip(topics, ways, strict=True)]
    for topic, name in zip(topics, sinks, strict=True):
        eventually(lambda name=name, topic=topic: cluster.kafka.committed(name, topic) == {0: 3})
        file = worker.call("GET", f"/connectors/{name}/config")["sink.file"]
        assert len((worker.folder / file).read_text().splitlines()) == 3


def test_keys_that_are_given_once_reach_every_client(cluster, start):
    group = group_settings()
    worker = start(cluster.login("SCRAM-SHA-512") | group | {"sasl.login.refresh.window.factor": 0.5})
    assert_copies(cluster, worker, [{}])
    assert eventually(lambda: worker.call("GET", "/")["kafka_cluster_id"])
    assert "no effect on Kafka's clients: sasl.login.refresh.window.factor" in worker.log
    assert PASSWORD not in worker.log


def test_every_store_and_mechanism(cluster, start, token_url):
    def mutual(store, trust, **more):
        keys = {"ssl.keystore.location": str(cluster.stores / store), "ssl.keystore.password": STORE_PASSWORD}
        return cluster.keys("mutual", trust) | keys | more

    def on_one_line(name):
        return (cluster.stores / name).read_text().replace("\n", " ")

    inline = cluster.keys("mutual") | {
        "ssl.truststore.location": "",
        "ssl.truststore.certificates": on_one_line("authority.pem"),
        "ssl.keystore.key": on_one_line("plain.pem"),
        "ssl.keystore.certificate.chain": on_one_line("plain.pem"),
    }
    key_password = {"ssl.key.password": KEY_PASSWORD}
    ways = [
        cluster.keys("tls"),
        mutual("key.jks", "trust.jks", **key_password),
        mutual("key.p12", "trust.p12") | {"ssl.enabled.protocols": "TLSv1.3"},
        mutual("key.pem", "authority.pem", **key_password),
        inline,
        cluster.login("PLAIN"),
        cluster.login("SCRAM-SHA-256"),
        cluster.oauth(token_url),
    ]
    assert_copies(cluster, start(), ways)


def test_a_refusal_is_the_cause_in_the_status(cluster, start, token_url, tmp_path):
    topic = cluster.kafka.create_topic()
    stranger = {"ssl.truststore.location": str(issue_certificate(tmp_path))}
    by_name = {"bootstrap.servers": cluster.addresses["tls"].replace(HOST, "localhost")}
    worker = start(env={"AWS_REGION": REGION})
    with serving(lambda *_: (200, {})) as tokenless_url:
        cases = [
            (cluster.login("PLAIN", "mistaken-secret"), "Invalid username or password"),
            (cluster.login("SCRAM-SHA-512", "mistaken-secret"), "invalid credentials"),
            (cluster.keys("tls") | stranger, "certificate is not trusted"),
            (cluster.keys("tls") | by_name, "certificate is not trusted"),
            (cluster.keys("tls") | {"ssl.enabled.protocols": "TLSv1.3"}, "handshake fail"),
            (cluster.keys("mutual"), "certificate"),
            (cluster.oauth(token_url, "mistaken-secret"), "invalid_client"),
            (cluster.oauth(tokenless_url), "access_token"),
            (cluster.iam(), "no AWS credentials"),
        ]
        names = [(make(worker, topic, keys), cause) for keys, cause in cases for make in (source, sink)]

        def tells(name, cause):
            tasks = worker.tasks(name)
            assert cause in tasks[0].get("waiting_for", ""), tasks
            return True

        for name, cause in names:
            eventually(partial(tells, name, cause))
    assert "mistaken-secret" not in worker.log + json.dumps(worker.call("GET", "/connectors?expand=status&expand=info"))
    assert worker.stop() == 0


def url_in(token):
    assert "=" not in token
    url = urlsplit(base64.urlsafe_b64decode(token + "==").decode())
    return url._replace(query=""), dict(parse_qsl(url.query))


def signed_by_aws(credentials, date):
    class Provider(CredentialProvider):
        def load(self):
            return credentials

    with mock.patch("botocore.auth.get_current_datetime", return_value=datetime.strptime(date, "%Y%m%dT%H%M%SZ")):
        return MSKAuthTokenProvider.generate_auth_token_from_credentials_provider(REGION, Provider())[0]


def test_iam_tokens_are_those_of_aws_own_signer_and_are_renewed(cluster, start, tmp_path):
    issued = {"PROFILE": Credentials("PROFILE", "of/the+profile")}
    (tmp_path / "credentials").write_text("[msk]\naws_access_key_id=PROFILE\naws_secret_access_key=of/the+profile\n")

    def issue(*_):
        key = unique_name("CONTAINER")
        issued[key] = Credentials(key, "secret" + key, "session/token+" + key + "==")
        expiry = datetime.fromtimestamp(time.time() + 5, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        new = issued[key]
        return 200, {"AccessKeyId": key, "SecretAccessKey": new.secret_key, "Token": new.token, "Expiration": expiry}

    def keys_seen():
        return {url_in(token)[1]["X-Amz-Credential"].split("/")[0] for token in cluster.tokens()}

    as_oauth = cluster.keys("iam") | {
        "sasl.mechanism": "OAUTHBEARER",
        "sasl.jaas.config": f"{OAUTH_MODULE} required;",
        "sasl.login.callback.handler.class": f"{IAM}.IAMOAuthBearerLoginCallbackHandler",
        "sasl.client.callback.handler.class": f"{IAM}.IAMOAuthBearerLoginCallbackHandler",
    }
    with serving(issue) as container:
        files = {"AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "credentials")}
        worker = start(env=files | {"AWS_REGION": REGION, "AWS_CONTAINER_CREDENTIALS_FULL_URI": container})
        assert_copies(cluster, worker, [cluster.iam('awsProfileName="msk"'), as_oauth])
        # Every client has been made by now, so only a renewal can bring a new key.
        earlier = set(issued)
        eventually(lambda: keys_seen() - earlier)
        assert worker.stop() == 0

    assert "PROFILE" in keys_seen()
    for token in set(cluster.tokens()):
        place, query = url_in(token)
        credentials = issued[query["X-Amz-Credential"].split("/")[0]]
        expected_place, expected = url_in(signed_by_aws(credentials, query["X-Amz-Date"]))
        assert query["User-Agent"].startswith("graft/")
        assert (place, query) == (expected_place, expected | {"User-Agent": query["User-Agent"]})
