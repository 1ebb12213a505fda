"""The registry's converters in a worker, with the official serializers on the other end of Kafka."""

import json
import shutil
import threading
from datetime import UTC, date, datetime, time
from decimal import Decimal

from confluent_kafka.schema_registry import header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from stack.kafka_client import Record, unique_name
from stack.paths import ROOT
from stack.registry_stand_in import RefusalError, message_class


def lines_of(file):
    return [json.loads(line) for line in file.read_text().split("\n")[:-1]] if file.exists() else []


def test_the_example_writes_avro_and_reads_it_back(kafka, registry, start_worker, tmp_path, eventually):
    topic = kafka.create_topic()
    shutil.copytree(ROOT / "examples/registry", tmp_path, dirs_exist_ok=True)
    for file in tmp_path.glob("*.properties"):
        file.write_text(file.read_text().replace("avro-users", topic).replace("http://localhost:8081", registry.url))
    settings = dict(line.split("=") for line in (tmp_path / "worker.properties").read_text().split())
    own = {"bootstrap.servers": kafka.address, "plugins.file.root": tmp_path}
    start_worker(settings | own, [tmp_path / "source.properties", tmp_path / "sink.properties"])

    eventually(lambda: len(lines_of(tmp_path / "users.jsonl")) == 20)
    official, context = AvroDeserializer(registry.client()), SerializationContext(topic, MessageField.VALUE)
    users = [official(record.value, context) for record in kafka.read(topic)]
    assert users == lines_of(tmp_path / "users.jsonl")
    assert users[0]["userid"].startswith("User_")
    assert json.loads(registry.subjects[f"{topic}-value"][0]["schema"]) == {
        "type": "record",
        "name": "users",
        "namespace": "ksql",
        "fields": [{"name": "registertime", "type": "long"}]
        + [{"name": name, "type": "string"} for name in ("userid", "regionid", "gender")],
        "connect.name": "ksql.users",
    }


CONNECT = "org.apache.kafka.connect.data."
# Each field in Avro, in Protobuf and in JSON Schema.
PLANT = {
    "id": ("long", "int64", {"type": "integer"}),
    "name": ("string", "string", {"type": "string"}),
    "height": ("float", "float", {"type": "number", "connect.type": "float32"}),
    "weight": ("double", "double", {"type": "number"}),
    "hardy": ("boolean", "bool", {"type": "boolean"}),
    "note": (["null", "string"], "optional string", {"type": ["null", "string"]}),
    "kind": ({"type": "enum", "name": "Kind", "symbols": ["PEAR", "PLUM"]}, "Kind", {"enum": ["PEAR", "PLUM"]}),
    "tags": ({"type": "array", "items": "string"}, "repeated string", {"type": "array", "items": {"type": "string"}}),
    "photo": ("bytes", "bytes", {"type": "string", "connect.type": "bytes"}),
    "price": (
        {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
        "confluent.type.Decimal",
        {"type": "number", "title": CONNECT + "Decimal"},
    ),
    "sown": (
        {"type": "int", "logicalType": "date"},
        "google.type.Date",
        {"type": "integer", "title": CONNECT + "Date"},
    ),
    "watered": (
        {"type": "int", "logicalType": "time-millis"},
        "google.type.TimeOfDay",
        {"type": "integer", "title": CONNECT + "Time"},
    ),
    "sold": (
        {"type": "long", "logicalType": "timestamp-millis"},
        "google.protobuf.Timestamp",
        {"type": "integer", "title": CONNECT + "Timestamp"},
    ),
}
IMPORTS = ["confluent/type/decimal", "google/type/date", "google/type/timeofday", "google/protobuf/timestamp"]


def test_the_same_data_gives_the_same_graph(kafka, neo4j, registry, worker):
    plain = {"id": 2**62 + 1, "name": "Épine", "height": 1.1, "weight": 2.0, "hardy": False, "note": None}
    plain |= {"kind": "PLUM", "tags": ["old", "sweet"]}
    sold = datetime(2024, 3, 1, 10, 15, 0, 250_000, UTC)
    as_json = plain | {"photo": "AP8=", "price": 12.5, "sown": -1, "watered": 61_500, "sold": 1_709_288_100_250}
    as_avro = plain | {"photo": b"\0\xff", "price": Decimal("12.50"), "sown": date(1969, 12, 31), "sold": sold}
    as_avro |= {"watered": time(0, 1, 1, 500_000)}
    as_proto = as_avro | {
        "price": {"value": (1250).to_bytes(2), "scale": 2},
        "sown": {"year": 1969, "month": 12, "day": 31},
    }
    as_proto |= {"watered": {"minutes": 1, "seconds": 1, "nanos": 500_000_000}}

    avro = {"type": "record", "name": "Plant", "fields": [{"name": name, "type": t[0]} for name, t in PLANT.items()]}
    proto = message_class(
        'syntax = "proto3";'
        + "".join(f'import "{name}.proto";' for name in IMPORTS)
        + "message Plant { enum Kind { PEAR = 0; PLUM = 1; }"
        + "".join(f"{types[1]} {name} = {number};" for number, (name, types) in enumerate(PLANT.items(), 1))
        + "}",
        "Plant",
    )
    json_schema = {"title": "Plant", "type": "object", "properties": {name: t[2] for name, t in PLANT.items()}}
    serializers = {
        "Avro": (lambda conf: AvroSerializer(registry.client(), json.dumps(avro), conf=conf), as_avro),
        "Protobuf": (lambda conf: ProtobufSerializer(proto, registry.client(), conf), proto(**as_proto)),
        "JsonSchema": (lambda conf: JSONSerializer(json.dumps(json_schema), registry.client(), conf=conf), as_json),
    }
    config = {"sink.template": "CREATE (p:Plant) SET p += event"}
    for name, (serializer, value) in serializers.items():
        topic = kafka.create_topic()
        for conf in ({}, {"schema.id.serializer": header_schema_id_serializer}):
            context = SerializationContext(topic, MessageField.VALUE, {})
            kafka.produce(topic, [Record(serializer(conf)(value, context), headers=context.headers)])
        config["topics"] = f"{config.get('topics', '')},{topic}".strip(",")
        config |= {f"topic.{topic}.{key}": value for key, value in registry.converter(name).items()}

    types = [
        "int64",
        "string",
        "float",
        "double",
        "boolean",
        "string",
        "string",
        "array",
        "bytes",
        "bytes",
        "int32",
        "int32",
        "int64",
    ]
    fields = {name: {"field": name, "type": kind, "optional": True} for name, kind in zip(PLANT, types, strict=True)}
    fields["tags"]["items"], fields["price"]["parameters"] = {"type": "string"}, {"scale": "2"}
    for name in ("price", "sown", "watered", "sold"):
        fields[name]["name"] = PLANT[name][2]["title"]
    topic = kafka.create_topic()
    kafka.produce(topic, [{"schema": {"type": "struct", "fields": list(fields.values())}, "payload": as_json}])
    config |= {"topics": f"{config['topics']},{topic}", "value.converter": "JsonConverter"}

    connector = worker.create_connector(neo4j.connection() | config)
    for topic in config["topics"].split(","):
        worker.await_caught_up(kafka, connector, topic)
    assert neo4j.graph() == 7 * [
        '(:Plant {hardy: false, height: 1.1, id: 4611686018427387905, kind: "PLUM", name: "Épine", photo: bytes(00ff), '
        "price: 12.5, sold: localdatetime(2024-03-01T10:15:00.250000000), sown: date(1969-12-31), "
        'tags: ["old", "sweet"], watered: localtime(00:01:01.500000000), weight: 2.0})'
    ]


def test_an_outage_is_waited_out_and_a_refused_login_fails_the_task(
    kafka, registry, start_worker, tmp_path, eventually
):
    topic, dead, out = kafka.create_topic(), unique_name("dead"), tmp_path / "out"
    kafka.produce(topic, [b"\0" + registry.register("words", '"string"').to_bytes(4) + b"\x08pear"])
    worker = start_worker({"plugins.file.root": tmp_path, "log.level": "debug"})
    config = {"connector.class": "FileStreamSink", "topics": topic, "file": "out", "format": "json"}
    config |= {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": dead}
    config |= registry.converter("Avro", basic_auth_credentials_source="USER_INFO", basic_auth_user_info="me:hunter2")

    # A request that hangs does not hold up the connector's end.
    asked, released = threading.Event(), threading.Event()
    registry.fault = lambda: (asked.set(), released.wait())
    name = worker.create_connector(config | {"value.converter.http.read.timeout.ms": "1h"})
    assert asked.wait(60)
    worker.delete_connector(name)
    released.set()

    def unavailable():
        raise RefusalError(50003, "Error while forwarding the request to the leader")

    registry.fault = unavailable
    name = worker.create_connector(config)
    eventually(lambda: "forwarding the request" in worker.tasks(name)[0].get("waiting_for", ""))
    registry.authorization, registry.fault = "Basic another", None
    status = worker.await_state(name, "FAILED")
    assert "refused the login (HTTP 401)" in status["trace"]

    registry.authorization = "Basic bWU6aHVudGVyMg=="
    worker.call("POST", f"/connectors/{name}/tasks/0/restart")
    eventually(lambda: lines_of(out) == ["pear"])
    assert kafka.read(dead) == []
    shown = worker.log + json.dumps([status, worker.call("GET", f"/connectors/{name}")])
    assert "hunter2" not in shown
    assert "bWU6aHVudGVyMg" not in shown
