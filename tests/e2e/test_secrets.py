"""A secret in every place that takes one, servers that quote what they are sent, and a search for leaks."""

import base64
import itertools
import json
import re
import socketserver
from contextlib import suppress

import pytest

from stack.command_line import CommandLine, graft
from stack.kafka_client import unique_name
from stack.process import HOST, free_port
from stack.registry_stand_in import RefusalError
from stack.serving import Serving
from stack.waiting import eventually
from stack.worker import group_settings

MARK = "zq7"
NUMBERS = itertools.count(1000)
FILLERS = {"query": "RETURN $lastCheck AS timestamp", "template": "RETURN 1"}
CHAIN = {"connector.class": "GraftSink", "sink": "memory", "decoder": "cud"}


def secret():
    return f"planted{next(NUMBERS)}{MARK}"


class BoltRefusal(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), self.request.makefile("rb") as stream:
            if not stream.read(20).startswith(b"\x60\x60\xb0\x17"):
                return
            self.request.sendall(b"\0\0\4\4")
            quoted = re.sub(rb"[^ -~]", b" ", stream.read(int.from_bytes(stream.read(2))))
            texts = (b"code", b"Neo.ClientError.Security.Unauthorized", b"message", b"quoting " + quoted)
            failure = b"\xb1\x7f\xa2" + b"".join(b"\xd1" + len(text).to_bytes(2) + text for text in texts)
            self.request.sendall(len(failure).to_bytes(2) + failure + b"\0\0")
            stream.read()


class QuotingBolt(Serving, socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128


@pytest.fixture
def servers(registry):
    """Addresses by scheme. A registry's refusal makes a bad record."""

    def quote():
        _, path, headers = registry.requests[-1]
        login = headers.get("Authorization", "")
        plain = base64.b64decode(login[6:]).decode() if login.startswith("Basic ") else ""
        raise RefusalError(40403, f"quoting {plain.partition(':')[2]} {path} {list(headers.values())}")

    registry.fault = quote
    with QuotingBolt((HOST, 0), BoltRefusal) as bolt:
        http, other = registry.url.removeprefix("http://"), f"{HOST}:{bolt.server_address[1]}"
        yield {"http": http, "ws": http, "bolt": other, "mongodb": other}


def url(scheme, servers, with_secrets):
    login, query = (f"ann:{secret()}@", f"token={secret()}") if with_secrets else ("", "")
    query = "&".join(filter(None, [query, "serverSelectionTimeoutMS=50" * (scheme == "mongodb")]))
    return f"{scheme}://{login}{servers[scheme]}/{'?' * bool(query)}{query}"


def configs_of(plugin, servers, topic, tried_ways):
    """Secrets in its options and URLs; then in its options alone, with each way to log on that is new."""
    name = plugin["name"].lower()
    scheme = "http" if plugin["kind"] == "converter" else {"gremlin": "ws"}.get(name, "bolt")
    scheme = "mongodb" if "mongo" in name else scheme
    is_source = plugin["kind"] == "source" or "for_source" in plugin["flags"]
    base = {"connector.class": "GraftSource"} if is_source else CHAIN | {"topics": topic}
    if plugin["kind"] == "preset" and not is_source:
        base = {"topics": topic, "neo4j.topic.cud" if "streams" in name else "neo4j.cud.topics": topic}
    if "cdc" in name:
        base["source.topic.t.patterns"] = "()"
    if name == "org.neo4j.connectors.kafka.source.neo4jconnector":
        base |= {"neo4j.query": FILLERS["query"], "neo4j.query.topic": topic}
    ways = [
        {option["key"]: choice}
        for option in plugin["options"]
        for choice in option["choices"]
        if "auth" in option["name"] and choice.lower() not in ("auto", "none", "url")
    ]
    ways = [way for way in ways if way not in tried_ways]
    tried_ways += ways
    for with_secrets, way in [(True, {}), *((False, way) for way in ways or [{}])]:
        config = base | way | {plugin["chosen_by"]: plugin["name"]}
        for option in plugin["options"]:
            key, last = plugin["prefix"] + option["name"].replace("*", "X"), option["name"].split(".")[-1]
            if option["address"] and last in ("url", "uri", "endpoint"):
                config[key] = url(scheme, servers, with_secrets)
            elif option["secret"]:
                config[key] = f"ann:{secret()}" if last == "info" else secret()
            elif last in ("username", "principal", "scheme") or key.endswith("client.id"):
                config[key] = "ann"
            elif option["required"] and not option["per_topic"]:
                config[key] = FILLERS.get(last, topic)
        yield config


def login_line(module, **options):
    words = " ".join(f'{name}="{value}"' for name, value in options.items())
    return f"org.apache.kafka.common.security.{module}LoginModule required {words};"


def client_keys(servers):
    sasl = {"bootstrap.servers": servers["bolt"], "security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN"}
    oauth = {"sasl.mechanism": "OAUTHBEARER", "sasl.oauthbearer.token.endpoint.url": url("http", servers, True)}
    oauth["sasl.jaas.config"] = login_line("oauthbearer.OAuthBearer", clientId="ann", clientSecret=secret())
    return [
        sasl | {"sasl.jaas.config": login_line("plain.Plain", username="ann", password=secret())},
        sasl | {"sasl.jaas.config": f'PlainLoginModule required username="ann" password={secret()} {secret()}"'},
        sasl | {"sasl.username": "ann", "sasl.password": secret(), "debug": "conf,security"},
        sasl | oauth | {"debug": "conf,security"},
        {"security.protocol": "SSL", "ssl.keystore.key": secret(), "ssl.key.password": secret()},
    ]


def leaks(texts, registry):
    logins = {headers.get("Authorization", "").removeprefix("Basic ") for _, _, headers in registry.requests} - {""}
    pattern = "|".join([MARK, *map(re.escape, logins)])
    return [text[max(0, hit.start() - 200) : hit.end()] for text in texts for hit in re.finditer(pattern, text)]


def test_no_secret_of_a_connector_leaks_or_moves(kafka, registry, servers, start_worker, tmp_path):
    group, topic, dead = group_settings(), kafka.create_topic(), unique_name("dead")
    worker = start_worker(group | {"offset.storage.partitions": 1, "log.level": "debug"})
    kafka.produce(topic, [b"\0\0\0\0\1\0"])
    plugins = [
        plugin
        for plugin in worker.call("GET", "/plugins")["plugins"]
        if any(option["secret"] or option["address"] for option in plugin["options"])
    ]
    assert len(plugins) >= 16
    ways = []
    cases = [(plugin, config) for plugin in plugins for config in configs_of(plugin, servers, topic, ways)]
    for keys in client_keys(servers):
        cases.append((None, CHAIN | {"topics": topic} | {f"consumer.override.{key}": keys[key] for key in keys}))
    proxied = registry.converter("Avro", proxy_host=f"ann:{secret()}@{HOST}", proxy_port=registry.server_address[1])
    cases.append((None, CHAIN | {"topics": topic} | proxied))
    seen, running = [], {}

    def ask(method, path, body=None):
        reply = worker.request(method, path, body)
        seen.append(reply.text)
        return reply

    for plugin, config in cases:
        name = config["name"] = unique_name("secrets")
        if config.get("sink") == "memory":
            config |= {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": dead}
            config |= {"errors.deadletterqueue.context.headers.enable": "true", "errors.log.enable": "true"}
        (tmp_path / f"{name}.json").write_text(json.dumps(config))
        ask("PUT", f"/connector-plugins/{config['connector.class']}/config/validate", config)
        ask("POST", "/preview", {"config": config, "records": [{"a": 1}]})
        if ask("PUT", f"/connectors/{name}/config", config).ok:
            running[name] = plugin
        ask("POST", f"/connectors/{name}/diff", config)
    assert {plugin["name"] for plugin in running.values() if plugin} == {plugin["name"] for plugin in plugins}

    for name, plugin in running.items():
        if plugin:
            eventually(lambda name=name: {"trace", "waiting_for", "last_error"} & set(*worker.tasks(name)))
        for path in ("", "/config", "/status", "/tasks", "/tap"):
            ask("GET", f"/connectors/{name}{path}")
    [letters, *_] = [name for name, plugin in running.items() if plugin and plugin["kind"] == "converter"]
    eventually(lambda: ask("GET", f"/connectors/{letters}/dead-letters").json().get("letters"))
    kafka.produce(topic, [b"\0\0\0\0\2\0"])
    ask("GET", f"/connectors/{letters}/tap")
    eventually(
        lambda: (
            kafka.produce(topic, [b"\0\0\0\0\2\0"])
            or ask("GET", f"/connectors/{letters}/tap?after=0").json()["samples"]
        )
    )

    elsewhere = f"{HOST}:{free_port()}"
    for name, plugin in running.items():
        shown = worker.call("GET", f"/connectors/{name}/config")
        keys = {key for key in shown if re.search(r"(ur[il]|endpoint|host|servers)$", key)}
        keys |= {option["key"] for option in (plugin or {}).get("options", []) if option["address"]}
        for key in keys:
            if any("[hidden]" in value for other, value in shown.items() if other != key):
                moved = re.sub(
                    r"127[\d.:]+",
                    elsewhere,
                    str(json.loads((tmp_path / f"{name}.json").read_text()).get(key, elsewhere)),
                )
                assert "an address has changed" in ask("PATCH", f"/connectors/{name}/config", {key: moved}).text, key

    files, command = sorted(tmp_path.glob("*.json")), CommandLine(worker.url)
    seen += [command("apply", "--dry-run", *files, *form, code=1) for form in ([], ["--json"])]
    seen += [command("list"), command("dlq", "list", letters), command("status", letters)]
    valid = [file for file in files if file.stem in running]
    for check, given in ((["lint"], files), (["doctor", "--timeout=2"], valid)):
        result = graft(*check, worker.folder / "worker.properties", *given)
        seen.append(result.stdout + result.stderr)
        assert result.returncode == 1
    ask("GET", "/connectors?expand=info&expand=status")
    ask("GET", "/metrics")
    statuses = eventually(
        lambda: [text for text in [str(kafka.read(group["status.storage.topic"]))] if "quoting" in text]
    )
    worker.stop()
    stored = [worker.log, str(kafka.read(dead)), *statuses]
    assert all("[hidden]" in text for text in stored)
    assert leaks(seen + stored, registry) == []


def test_no_secret_of_a_worker_leaks_and_its_files_are_private(kafka, registry, servers, start_worker, tmp_path):
    token, topic = secret(), kafka.create_topic()
    settings = {"log.level": "debug", "plugins.file.root": tmp_path, "rest.auth.token": f"{secret()},{token}"}
    settings |= {"rest.auth.username": "ann", "rest.auth.password": secret(), "ssl.key.password": secret()}
    settings |= {f"consumer.{key}": value for key, value in client_keys(servers)[3].items()}
    settings |= registry.converter("Avro", schema_registry_url=url("http", servers, True), bearer_auth_token=secret())
    worker = start_worker(settings)

    def ask(method, path, body=None):
        return worker.request(method, path, body, headers={"Authorization": f"Bearer {token}"}).text

    (tmp_path / "in").write_text("fern\n")
    source = {"connector.class": "FileStreamSource", "file": "in", "topic": topic, "a.password": secret()}
    seen = [
        ask("PUT", "/connectors/registered/config", source),
        ask("PUT", "/connectors/plain/config", source | {"value.converter": "StringConverter"}),
        ask("PUT", "/connectors/sink/config", {"connector.class": "FileStreamSink", "file": "out", "topics": topic}),
        worker.request("GET", "/connectors", auth=("ann", secret())).text,
    ]
    eventually(lambda: "FAILED" in ask("GET", "/connectors/registered/status"))
    eventually(lambda: "position" in ask("GET", "/connectors/plain/offsets") and "OAUTHBEARER" in worker.log)
    seen += [ask("GET", path) for path in ("/", "/connectors?expand=info&expand=status", "/metrics", "/plugins")]
    for check in (["lint"], ["doctor", "--timeout=1"]):
        result = graft(*check, worker.folder / "worker.properties")
        seen.append(result.stdout + result.stderr)
    worker.stop()
    assert leaks([*seen, worker.log], registry) == []

    written = [worker.folder / "state", *(worker.folder / "state").rglob("*")]
    assert sum(path.suffix == ".json" for path in written) >= 4
    assert [path for path in written if path.stat().st_mode & 0o077] == []
