"""The REST API, as Kafka Connect's tools and a browser would call it."""

import json
import socket

import pytest

from stack.kafka_client import unique_name

DATAGEN = "io.confluent.kafka.connect.datagen.DatagenConnector"
LEGACY = "streams.kafka.connect.sink.Neo4jSinkConnector"


@pytest.fixture
def source():
    return {"connector.class": DATAGEN, "kafka.topic": unique_name("users"), "quickstart": "users", "iterations": "1"}


def states(worker, name):
    status = worker.call("GET", f"/connectors/{name}/status")
    return [status["connector"]["state"], *(task["state"] for task in status["tasks"])]


def test_root_and_health(kafka, worker, eventually):
    cluster = eventually(lambda: worker.call("GET", "/")["kafka_cluster_id"])
    assert cluster == kafka.admin.list_topics(timeout=30).cluster_id
    assert worker.call("GET", "/")["version"].startswith("4.")
    assert worker.call("GET", "/health")["status"] == "healthy"


def test_a_connectors_life(worker, source, eventually):
    name, path = "a b/ü", "/connectors/a%20b%2F%C3%BC"
    created = worker.request("POST", "/connectors", {"name": f" {name} ", "config": source | {"tasks.max": 2}})
    info = {
        "name": name,
        "config": source | {"name": name, "tasks.max": "2"},
        "tasks": [{"connector": name, "task": 0}, {"connector": name, "task": 1}],
        "type": "source",
    }
    assert (created.status_code, created.json(), created.headers["Location"]) == (201, info, worker.url + path)
    assert worker.request("POST", "/connectors", {"name": name, "config": source}).status_code == 409
    assert worker.call("GET", "/connectors/") == [name]
    assert worker.call("GET", path) == info
    expanded = worker.call("GET", "/connectors?expand=info&expand=status&expand=other")[name]
    assert (expanded["info"], expanded["status"]["connector"]["state"]) == (info, "RUNNING")

    updated = worker.request("PUT", f"{path}/config", source)
    assert (updated.status_code, len(updated.json()["tasks"])) == (200, 1)
    assert worker.call("GET", f"{path}/config") == source | {"name": name}

    quoted = path.removeprefix("/connectors/")
    for verb, code, expected in [
        ("pause", 202, ["PAUSED", "PAUSED"]),
        ("stop", 204, ["STOPPED"]),
        ("resume", 202, ["RUNNING", "RUNNING"]),
    ]:
        assert worker.request("PUT", f"{path}/{verb}").status_code == code
        eventually(lambda expected=expected: states(worker, quoted) == expected)

    assert worker.request("POST", f"{path}/restart").status_code == 204
    restarting = worker.request("POST", f"{path}/restart?includeTasks=True")
    assert (restarting.status_code, restarting.json()["tasks"][0]["state"]) == (202, "RESTARTING")
    assert worker.call("POST", f"{path}/restart?includeTasks=true&onlyFailed=true")["tasks"][0]["state"] == "RUNNING"
    assert worker.request("POST", f"{path}/tasks/0/restart").status_code == 204
    assert worker.call("GET", f"{path}/tasks/0/status")["id"] == 0
    assert worker.request("POST", f"{path}/tasks/1/restart").status_code == 404

    assert worker.request("DELETE", path).status_code == 204
    assert worker.request("GET", path).json() == {"error_code": 404, "message": f"Connector {name} not found"}
    assert worker.request("PUT", f"{path}/config", source).status_code == 201


def test_wrong_requests_get_connects_codes(worker, source):
    for method, path, body, code in [
        ("GET", "/nothing", None, 404),
        ("DELETE", "/connectors", None, 405),
        ("GET", "/connectors/absent/status", None, 404),
        ("PUT", "/connectors/absent/pause", None, 404),
        ("POST", "/connectors", source, 400),
        ("POST", "/connectors", {"name": "a", "config": source | {"name": "b"}}, 400),
        ("POST", "/connectors", {"name": "a", "config": source | {"tasks.max": None}}, 400),
        ("POST", "/connectors", {"name": "a", "config": source, "initial_state": "ASLEEP"}, 400),
        ("PUT", "/connectors/a/config", source | {"name": "b"}, 400),
        ("PUT", "/connectors/a/config", {"connector.class": "Nothing"}, 400),
        ("PUT", "/connectors/a%0Ab/config", source, 400),
        ("PUT", "/connectors/a%FF/config", source, 400),
        ("PUT", "/connector-plugins/GraftSink/config/validate", source, 400),
    ]:
        reply = worker.request(method, path, body)
        assert (reply.status_code, reply.json()["error_code"]) == (code, code), (method, path, body)
    assert "line 2" in worker.post_connector_text('{"name": "a",\n oops}').json()["message"]
    assert worker.call("GET", "/connectors") == []


def test_a_bad_config_is_refused_with_every_error(worker):
    config = {
        "name": "bad",
        "connector.class": LEGACY,
        "topics": "a",
        "tasks.max": "0",
        "neo4j.server.url": "bolt://localhost:7687",
        "neo4j.topic.pattern.node.a": "(:Plant{!tag",
        "neo4j.authentication.basic.username": "neo4j",
        "neo4j.authentication.basic.password": "hunter2",
    }
    message = worker.request("PUT", "/connectors/bad/config", config).json()["message"]
    assert message.startswith("Connector configuration is invalid and contains the following 3 error(s):")
    assert 'Did you mean "neo4j.server.uri"?' in message

    validation = worker.call("PUT", "/connector-plugins/Neo4jSinkConnector/config/validate", config)
    values = {each["value"]["name"]: each["value"] for each in validation["configs"]}
    assert validation["error_count"] == 3
    assert {key for key, value in values.items() if value["errors"]} == {
        "tasks.max",
        "neo4j.server.url",
        "neo4j.topic.pattern.node.a",
    }
    assert "column" in values["neo4j.topic.pattern.node.a"]["errors"][0]
    assert values["neo4j.authentication.basic.password"]["value"] == "[hidden]"
    classes = {each["class"]: each["type"] for each in worker.call("GET", "/connector-plugins")}
    assert (classes[LEGACY], classes[DATAGEN]) == ("sink", "source")


def test_secrets_are_masked_and_a_masked_config_can_be_sent_back(kafka, neo4j, worker):
    topic = kafka.create_topic()
    config = neo4j.connection() | {"topics": topic, "sink.template": "CREATE (:Plant {tag: event.tag})"}
    secret = config["sink.password"]
    name = worker.create_connector(config)
    shown = worker.call("GET", f"/connectors/{name}/config")
    assert shown["sink.password"] == "[hidden]"

    moved = worker.request("PUT", f"/connectors/{name}/config", shown | {"sink.endpoint": "bolt://127.0.0.1:1"})
    assert (moved.status_code, "an address has changed" in moved.text) == (400, True)
    replies = [worker.call("PUT", f"/connectors/{name}/config", shown | {"tasks.max": "2"})]
    kafka.produce(topic, [{"tag": 1}])
    worker.await_caught_up(kafka, name, topic)
    assert neo4j.graph() == ["(:Plant {tag: 1})"]

    replies.append(worker.call("GET", "/connectors?expand=info&expand=status"))
    assert secret not in json.dumps(replies) + worker.log
    assert {file.stat().st_mode & 0o077 for file in (worker.folder / "state").rglob("*")} == {0}


def test_a_page_on_another_origin_cannot_drive_the_api(worker, source):
    body = json.dumps({"name": "a", "config": source})
    as_json = {"Content-Type": "application/json"}
    rebound = f"evil.example:{worker.port}"
    for headers, code in [
        (as_json | {"Origin": "http://evil.example"}, 403),
        (as_json | {"Origin": "null"}, 403),
        (as_json | {"Origin": f"http://{rebound}", "Host": rebound}, 403),
        (as_json | {"Host": rebound}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ]:
        assert worker.request("POST", "/connectors", data=body, headers=headers).status_code == code, headers
    assert worker.call("GET", "/connectors") == []
    assert worker.request("POST", "/connectors", data=body, headers=as_json | {"Origin": worker.url}).status_code == 201
    assert worker.request("POST", "/connectors/a/restart", headers={"Origin": "http://evil.example"}).status_code == 403


def test_huge_and_stalled_requests_do_not_disturb_the_worker(worker):
    stalled = [socket.create_connection(("127.0.0.1", worker.port)) for _ in range(20)]
    for connection in stalled:
        connection.sendall(b"POST /connectors HTTP/1.1\r\nContent-Length: 100\r\n\r\n{")
    assert worker.post_connector_text(" " * 5_000_000).status_code == 413
    assert worker.post_connector_text("[" * 1_000_000).status_code == 400
    assert worker.call("GET", "/connectors") == []
    for connection in stalled:
        connection.close()
