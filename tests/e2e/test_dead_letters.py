"""Listing dead letters, and replaying them after a fix."""

import json

from confluent_kafka.admin import ConfigResource

from stack.command_line import CommandLine
from stack.kafka_client import Record, unique_name
from stack.process import free_port

BROKEN = "CREATE (:Plant {tag: event.tag, share: 6 / event.parts})"
MENDED = "CREATE (:Plant {tag: event.tag, at: event.at, by: __header.by})"


def tags(neo4j):
    return neo4j.value("MATCH (plant:Plant) WITH plant.tag AS tag ORDER BY tag RETURN collect(tag)")


def test_a_replay_takes_each_letter_once_to_its_own_connector(kafka, neo4j, worker, eventually):
    graft = CommandLine(worker.url)
    first, second, dead = kafka.create_topic(), kafka.create_topic(), kafka.create_topic(partitions=2)
    config = neo4j.connection() | {
        "topics": f"{first},{second}",
        "sink.template": BROKEN,
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": dead,
        "transforms": "at",
        "transforms.at.type": "InsertField$Value",
        "transforms.at.offset.field": "at",
    }
    kafka.produce(first, [{"tag": 1, "parts": 2}, Record({"tag": 2, "parts": 0}, headers={"by": "north"}), b"{oops"])
    kafka.produce(second, [{"tag": 3, "parts": 0}])
    name = worker.create_connector(config)
    for topic in (first, second):
        worker.await_caught_up(kafka, name, topic)

    letters = {(each["origin"]["topic"], each["origin"]["offset"]): each for each in graft.json("dlq", "list", name)}
    assert {place: each["stage"] for place, each in letters.items()} == {
        (first, 1): "sink",
        (first, 2): "value_converter",
        (second, 0): "sink",
    }
    assert "/ by zero" in letters[first, 1]["cause"]
    assert (letters[first, 1]["headers"], letters[first, 2]["value"]) == ("by=north", "{oops")
    page = worker.call("GET", f"/connectors/{name}/dead-letters?limit=2")
    rest = worker.call("GET", f"/connectors/{name}/dead-letters?from={page['next']}")
    assert (len(page["letters"]), len(rest["letters"]), "next" in rest) == (2, 1, False)

    # What else a topic may hold: a letter that a crash repeated, another connector's, and a Java worker's.
    repeat = next(each for each in kafka.read(dead) if b'"tag":3' in each.value)
    repeat.partition = 1 - repeat.partition
    context = json.loads(repeat.headers["__graft.error"])
    foreign = Record({"tag": 8}, headers={"__graft.error": context | {"connector": "other"}})
    java = {"topic": first, "partition": "0", "offset": "70", "connector.name": name}
    older = Record({"tag": 4}, headers={f"__connect.errors.{key}": value for key, value in java.items()})
    kafka.produce(dead, [repeat, foreign, older, Record({"tag": 9}, headers={"__graft.error": "{"})])

    # While the database is away a replay waits, and a change of the connector ends it.
    replay = f"/connectors/{name}/dead-letters/replay"
    worker.call("PUT", f"/connectors/{name}/config", config | {"sink.endpoint": f"bolt://127.0.0.1:{free_port()}"})
    worker.call("POST", replay)
    eventually(lambda: "waiting_for" in worker.call("GET", replay))
    assert "being replayed already" in graft("dlq", "replay", name, code=1)
    worker.call("PUT", f"/connectors/{name}/config", config | {"sink.template": MENDED})
    eventually(lambda: worker.call("GET", replay)["state"] == "FAILED")

    (outcome,) = graft.json("dlq", "replay", name, "--force", code=1)
    counts = {"due": 4, "replayed": 3, "failed_again": 1, "repeats": 1, "unknown": 1}
    assert {key: outcome[key] for key in counts} == counts
    assert tags(neo4j) == [1, 2, 3, 4]
    assert '(:Plant {at: 1, by: "north", tag: 2})' in [each.replace("'", '"') for each in neo4j.graph()]
    assert (kafka.end_offsets(first), kafka.end_offsets(second)) == ({0: 3}, {0: 1})
    (left,) = graft.json("dlq", "list", name)
    assert (left["origin"], left["value"], "headers" in left) == (letters[first, 2]["origin"], "{oops", False)

    # Kafka forgets how far the replay got, as when a group's offsets expire. The database knows.
    group = f"connect-{name}:dead-letters"
    kafka.admin.delete_consumer_groups([group])[group].result()
    assert graft.json("dlq", "replay", name, code=1)[0]["due"] == 1
    assert tags(neo4j) == [1, 2, 3, 4]


def test_a_replay_overwrites_no_newer_value_unless_forced(kafka, neo4j, worker):
    graft = CommandLine(worker.url)
    topic, dead = kafka.create_topic(), unique_name("dead")
    template = "MERGE (p:Plant {tag: __key}) SET p.height = event.height"
    config = neo4j.connection() | {
        "topics": topic,
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": dead,
    }
    growth = [("fig", 1), ("ivy", 1), ("fig", 2), ("oak", 2)]
    kafka.produce(topic, [Record({"height": height}, key=tag) for tag, height in growth])
    name = worker.create_connector(config | {"sink.template": template + " / (event.height - 1)"})
    worker.await_caught_up(kafka, name, topic)
    worker.call("PUT", f"/connectors/{name}/config", config | {"sink.template": template})

    def heights():
        return dict(neo4j.value("MATCH (p:Plant) RETURN collect([p.tag, p.height])"))

    (outcome,) = graft.json("dlq", "replay", name, code=1)
    assert (outcome["replayed"], outcome["held_back"], heights()) == (1, 1, {"fig": 2, "ivy": 1, "oak": 2})
    (left,) = graft.json("dlq", "list", name)
    assert "offset 2 came later, and has the same key" in left["cause"]
    graft("dlq", "replay", name, "--force")
    assert heights() == {"fig": 1, "ivy": 1, "oak": 2}

    (settings,) = kafka.admin.describe_configs([ConfigResource("topic", dead)]).values()
    assert settings.result()["retention.ms"].value == "-1"


def test_a_record_that_the_task_reads_again_is_not_replayed(kafka, start_worker, tmp_path):
    worker = start_worker({"plugins.file.root": tmp_path})
    graft = CommandLine(worker.url)
    topic = kafka.create_topic()
    config = {"connector.class": "GraftSink", "topics": topic, "sink": "file", "sink.file": "out"}
    name = worker.create_connector(config)
    assert "errors.deadletterqueue.topic.name" in graft("dlq", "list", name, code=1)

    def change(keys):
        config.update(keys)
        worker.call("PUT", f"/connectors/{name}/config", config)

    change({"errors.deadletterqueue.topic.name": unique_name("dead")})
    assert graft("dlq", "list", name) == "No dead letters wait.\n"
    kafka.produce(topic, [b"fern"])
    worker.await_state(name, "FAILED")
    assert [each["state"] for each in graft.json("dlq", "list", name)] == ["unskipped"]
    change({"errors.tolerance": "all"})
    kafka.produce(topic, [f"moss{number}" for number in range(600)])
    worker.await_caught_up(kafka, name, topic)
    assert len(graft.json("dlq", "list", name, "--limit", 1000)) == 602

    change({"value.converter": "StringConverter", "batch.max.records": 100})
    assert graft("dlq", "replay", name).startswith("Replayed 601 of 601.\n")
    assert graft("dlq", "replay", name) == "Replayed 0 of 0.\n"
    assert (tmp_path / "out").read_text().split() == ["fern", *(f"moss{number}" for number in range(600))]
    assert graft.json("dlq", "list", name, "--all")[1]["state"] == "replayed"
