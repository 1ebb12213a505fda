"""What the converters read from Kafka and write to it."""

import gzip
import json

from stack.kafka_client import Record, unique_name

DATAGEN = {
    "connector.class": "io.confluent.kafka.connect.datagen.DatagenConnector",
    "quickstart": "users",
    "max.interval": "0",
    "iterations": "20",
}


def test_datagen_writes_envelopes_that_a_sink_reads_back(kafka, neo4j, worker, eventually):
    topic = kafka.create_topic()
    converter = {"value.converter": "org.apache.kafka.connect.json.JsonConverter"}
    source = worker.create_connector(DATAGEN | converter | {"kafka.topic": topic})
    eventually(lambda: kafka.end_offsets(topic) == {0: 20})

    records = kafka.read(topic)
    envelopes = [json.loads(record.value) for record in records]
    assert envelopes[0]["schema"]["name"] == "ksql.users"
    assert envelopes[0]["schema"]["fields"][0] == {"type": "int64", "optional": False, "field": "registertime"}
    assert [record.key.decode() for record in records] == [each["payload"]["userid"] for each in envelopes]
    assert records[3].headers == {"task.generation": b"0", "task.id": b"0", "current.iteration": b"3"}
    eventually(lambda: "all 20 records" in str(worker.await_state(source, "RUNNING").get("notices")))

    template = "CREATE (u:User {n: __header.`current.iteration`}) SET u += event"
    sink = worker.create_connector(neo4j.connection() | converter | {"topics": topic, "sink.template": template})
    worker.await_caught_up(kafka, sink, topic)
    users = [row["user"] for row in neo4j.run("MATCH (u:User) RETURN properties(u) AS user ORDER BY u.n")]
    assert users == [each["payload"] | {"n": number} for number, each in enumerate(envelopes)]


def test_a_dead_letter_says_what_the_bytes_look_like(kafka, neo4j, worker):
    advice = {
        b'{"password": "hunter2"}': "value.converter.schemas.enable=false",
        b"hunter2": "StringConverter",
        b"\0\0\0\0\x07hunter2": "Schema Registry framing (schema id 7)",
        gzip.compress(b"hunter2"): "gzip",
        b'{"schema": {"type": "int8"}, "payload": 300}': "out of range",
    }
    topic, dead = kafka.create_topic(), unique_name("dead")
    kafka.produce(topic, [*advice, Record({"schema": {"type": "bytes"}, "payload": "AP8="}, key=b"\xff\x01")])
    config = {
        "topics": topic,
        "value.converter": "JsonConverter",
        "sink.template": "CREATE (:Blob {key: __key, value: __value})",
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": dead,
        "errors.deadletterqueue.context.headers.enable": "true",
    }
    worker.await_caught_up(kafka, worker.create_connector(neo4j.connection() | config), topic)

    messages = {letter["value"]: letter["exception.message"] for letter in kafka.dead_letters(dead)}
    assert messages.keys() == advice.keys()
    for value, message in messages.items():
        assert advice[value] in message
        assert "hunter2" not in message
    assert neo4j.graph() == ["(:Blob {key: bytes(ff01), value: bytes(00ff)})"]
