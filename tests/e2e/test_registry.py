"""The registry's converters in a worker, with the official serializers on the other end of Kafka."""

import json
import shutil

import pytest
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

from stack.paths import ROOT
from stack.registry_stand_in import RegistryStandIn


@pytest.fixture
def registry():
    with RegistryStandIn() as stand_in:
        yield stand_in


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
