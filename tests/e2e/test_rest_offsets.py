"""The paths that operators use on a running connector: PATCH, tasks, topics, offsets and loggers."""

import pytest

from stack.kafka_client import unique_name
from stack.waiting import eventually


def sink_offset(topic, offset, partition=0):
    place = {"kafka_topic": topic, "kafka_partition": partition}
    return {"partition": place, "offset": None if offset is None else {"kafka_offset": offset}}


def datagen(topic, iterations):
    options = {"source.kafka.topic": topic, "source.iterations": iterations, "source.max.interval": 0}
    return {"connector.class": "GraftSource", "source": "datagen"} | options


def test_a_rewind_replays_despite_the_stored_position(kafka, neo4j, worker):
    topic = kafka.create_topic()
    kafka.produce(topic, [{"n": n} for n in range(4)])
    name = worker.create_connector(
        neo4j.connection() | {"topics": topic, "sink.template": "CREATE (:Row {n: event.n})"}
    )
    offsets = f"/connectors/{name}/offsets"

    def await_rows(*numbers):
        eventually(lambda: neo4j.value("MATCH (x:Row) RETURN count(x)") >= len(numbers))
        eventually(lambda: worker.call("GET", offsets) == {"offsets": [sink_offset(topic, 4)]})
        assert sorted(neo4j.value("MATCH (x:Row) RETURN collect(x.n)")) == list(numbers)
        neo4j.run("MATCH (x:Row) DELETE x")

    def while_stopped(method, body=None):
        worker.call("PUT", f"/connectors/{name}/stop")
        assert "successfully" in worker.call(method, offsets, body)["message"]
        seen = worker.call("GET", offsets)["offsets"]
        worker.call("PUT", f"/connectors/{name}/resume")
        return seen

    await_rows(0, 1, 2, 3)
    refusal = worker.request("DELETE", offsets)
    assert (refusal.status_code, "STOPPED" in refusal.json()["message"]) == (400, True)
    assert while_stopped("PATCH", {"offsets": [sink_offset(topic, "2", "0")]}) == [sink_offset(topic, 2)]
    await_rows(2, 3)
    assert while_stopped("PATCH", {"offsets": [sink_offset(topic, None)]}) == []
    await_rows(0, 1, 2, 3)
    # An idle group's offsets would expire, and a missing offset is then no sign of a reset.
    neo4j.run("MATCH (o:GraftOffset) SET o.storedAt = 0")
    assert while_stopped("DELETE") == []
    await_rows(0, 1, 2, 3)


def test_wrong_offsets_are_refused_and_change_nothing(kafka, neo4j, worker):
    topic, name = kafka.create_topic(), unique_name("connector")
    config = neo4j.connection() | {"topics": topic, "decoder": "cud"}
    worker.call("POST", "/connectors", {"name": name, "config": config, "initial_state": "stopped"})
    wrong = [
        ([], "need to be provided"),
        ([sink_offset(topic, -1)], "kafka_offset"),
        ([sink_offset(topic, 1), sink_offset(topic, 1, partition=7)], "partition 7 does not exist"),
        ([{"partition": {"kafka_topic": topic, "kafka_partition": 0}, "ofset": {"kafka_offset": 1}}], '"offset"'),
    ]
    for offsets, cause in wrong:
        reply = worker.request("PATCH", f"/connectors/{name}/offsets", {"offsets": offsets})
        assert (reply.status_code, cause in reply.json()["message"]) == (400, True), reply.text
    assert worker.call("GET", f"/connectors/{name}/offsets") == {"offsets": []}
    assert worker.request("GET", "/connectors/absent/offsets").status_code == 404


def test_a_sources_offsets_are_read_altered_and_reset(kafka, worker):
    topic = kafka.create_topic()
    name = worker.create_connector(datagen(topic, 3))
    offsets = f"/connectors/{name}/offsets"

    def await_iterations(*expected):
        eventually(lambda: len(kafka.read(topic)) >= len(expected))
        worker.call("PUT", f"/connectors/{name}/stop")
        assert [int(record.headers["current.iteration"]) for record in kafka.read(topic)] == list(expected)

    await_iterations(0, 1, 2)
    stored = {"partition": {"task.id": 0}, "offset": {"current.iteration": 3, "task.generation": 0}}
    assert worker.call("GET", offsets) == {"offsets": [stored]}
    worker.call("PATCH", offsets, {"offsets": [stored | {"offset": {"current.iteration": 2}}]})
    worker.call("PUT", f"/connectors/{name}/resume")
    await_iterations(0, 1, 2, 2)
    worker.call("DELETE", offsets)
    assert worker.call("GET", offsets) == {"offsets": []}
    worker.call("PUT", f"/connectors/{name}/resume")
    await_iterations(0, 1, 2, 2, 0, 1, 2)


def test_a_patch_changes_some_keys_and_keeps_secrets_at_their_address(kafka, neo4j, worker):
    topic = kafka.create_topic()
    config = neo4j.connection() | {"topics": topic, "sink.template": "CREATE (:Old)", "errors.tolerance": "all"}
    name = worker.create_connector(config)
    path = f"/connectors/{name}/config"
    info = worker.call("PATCH", path, {"sink.template": "CREATE (:New)", "errors.tolerance": None, "tasks.max": 2})
    assert "errors.tolerance" not in info["config"]
    assert [task["id"]["task"] for task in worker.call("GET", f"/connectors/{name}/tasks")] == [0, 1]
    kafka.produce(topic, [{}])
    worker.await_caught_up(kafka, name, topic)
    assert neo4j.graph() == ["(:New)"]

    assert worker.call("GET", f"/connectors/{name}/topics") == {name: {"topics": [topic]}}
    worker.call("PUT", f"/connectors/{name}/topics/reset")
    assert worker.call("GET", f"/connectors/{name}/topics") == {name: {"topics": []}}

    for patch in ({"sink.endpoint": "bolt://127.0.0.1:1"}, {"topics": None}, {"name": "other"}):
        assert worker.request("PATCH", path, patch).status_code == 400
    assert worker.call("GET", path) == info["config"]


@pytest.mark.parametrize(("plugin", "key"), [("GraftSink", "topics"), ("JsonConverter", "schemas.enable")])
def test_a_plugins_keys_are_listed(worker, plugin, key):
    assert key in [each["name"] for each in worker.call("GET", f"/connector-plugins/{plugin}/config")]


def test_a_logger_silences_one_connector(kafka, worker):
    assert worker.call("PUT", "/admin/loggers/quiet", {"level": "ERROR"}) == ["quiet"]
    for name in ("quiet.one", "loud"):
        worker.create_connector(datagen(kafka.create_topic(), 1), name)
    assert ("[loud] Created" in worker.log, "[quiet.one]" in worker.log) == (True, False)
    loggers = worker.call("GET", "/admin/loggers/")
    assert (loggers["root"], loggers["quiet.one"]["level"]) == ({"level": "INFO", "last_modified": None}, "ERROR")
    assert worker.request("PUT", "/admin/loggers/root", {"level": "LOUD"}).status_code == 404
