"""The limits of docs/guarantees.md, with a cap on the worker's memory and CPU time."""

import json
import re
import resource
import subprocess
from pathlib import Path

import pytest
from confluent_kafka import Producer

from stack.kafka_client import Record, unique_name
from stack.paths import GRAFT
from stack.process import environment

MIB = 1 << 20
LARGEST_RECORD = 64 * MIB
MEMORY, SECONDS = 1536 * MIB, 60
DEEP = "[" * 100_000 + "]" * 100_000
GOOD = '{"_id": 1}'
SINK = {"connector.class": "GraftSink", "sink": "memory", "decoder": "pattern", "decoder.pattern": "(:A{!_id, n})"}


@pytest.fixture
def capped(worker):
    worker.process.rlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    worker.process.rlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    return worker


def peak_memory(worker):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.process.pid}/status").read_text())[1]) * 1024


def send_compressed(kafka, topic, value):
    producer = Producer(kafka.client_config | {"compression.type": "zstd", "message.max.bytes": 200 * MIB})
    producer.produce(topic, value)
    assert producer.flush(60) == 0


def test_a_deep_record_is_one_bad_record(kafka, registry, capped):
    frame = b"\0" + registry.register("any", {}, "JSON").to_bytes(4)
    as_json = {f"{part}.converter": "JsonConverter" for part in ("key", "header")}
    as_json |= {f"{part}.converter.schemas.enable": "false" for part in ("key", "header")}
    document = {"connector.class": "GraftSink", "sink": "memory", "decoder": "document"}
    event = {"op": "c", "after": f'{{"_id": 1, "a": {DEEP}}}', "source": {"db": "d", "collection": "c"}}
    runs = []
    for stage, config, bad, good in [
        ("VALUE_CONVERTER", SINK, DEEP, GOOD),
        ("KEY_CONVERTER", SINK | as_json, Record(GOOD, key=DEEP), GOOD),
        # By default a header that cannot be read as JSON is text.
        (None, SINK, Record(GOOD, headers={"h": DEEP}), GOOD),
        ("HEADER_CONVERTER", SINK | as_json, Record(GOOD, headers={"h": DEEP}), GOOD),
        ("VALUE_CONVERTER", SINK | registry.converter("JsonSchema"), frame + DEEP.encode(), frame + GOOD.encode()),
        ("TASK_PUT", document, event, GOOD),
        ("TASK_PUT", SINK | {"value.converter": "StringConverter"}, DEEP, GOOD),
    ]:
        topic, dead = kafka.create_topic(), unique_name("dead")
        kafka.produce(topic, [good, bad, good])
        errors = {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": dead}
        errors["errors.deadletterqueue.context.headers.enable"] = "true"
        runs.append((stage, topic, dead, capped.create_connector(config | errors | {"topics": topic})))

    for stage, topic, dead, name in runs:
        capped.await_caught_up(kafka, name, topic)
        letters = [
            (each["offset"], each["stage"], "deeper than 128" in each["exception.message"])
            for each in kafka.dead_letters(dead)
        ]
        assert letters == ([("1", stage, True)] if stage else [])
        assert capped.tasks(name)[0]["counters"]["records_written"] == 3 - len(letters)


def test_a_large_record_takes_memory_in_proportion_or_is_refused(kafka, capped):
    topic = kafka.create_topic()
    name = capped.create_connector(SINK | {"topics": topic, "errors.tolerance": "all"})

    def send(value):
        send_compressed(kafka, topic, value)
        capped.await_caught_up(kafka, name, topic)
        return capped.tasks(name)[0]

    largest = json.dumps({"_id": 1, "text": "x" * (LARGEST_RECORD - 22)})
    assert len(largest) == LARGEST_RECORD
    assert send(largest)["counters"]["records_written"] == 1
    assert peak_memory(capped) < 6 * LARGEST_RECORD
    assert "the limit is 64 MiB" in send(largest + " ")["last_error"]
    assert "more than 5 million items" in send("[" + "0," * 30_000_000 + "0]")["last_error"]
    counters = send(GOOD)["counters"]
    assert (counters["records_written"], counters["bad_records"]) == (2, 2)

    send_compressed(kafka, topic, " " * 101_000_000)
    assert "receive.message.max.bytes" in capped.await_state(name, "FAILED")["trace"]
    assert kafka.committed(name, topic) == {0: 4}


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("a.json", f'{{"name": {DEEP}}}', "may nest at most 256 deep"),
        ("a.yaml", f"name: {DEEP}", "nests too deeply"),
        ("a.yaml", "name:\n" + "- " * 100_000 + "a", "nests too deeply"),
    ],
    ids=["json", "yaml-flow", "yaml-block"],
)
def test_a_deep_config_is_refused(tmp_path, file, content, cause):
    (tmp_path / file).write_text(content)
    command = ["prlimit", f"--data={MEMORY}", f"--cpu={SECONDS}", GRAFT, "lint", file]
    result = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert re.search(f"{file}.*{cause}", result.stdout + result.stderr)
