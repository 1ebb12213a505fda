"""Graft's transforms beside Apache Kafka's own, on the same records; and in a worker."""

import base64
import ctypes
import json
import math
import re
import shutil
import subprocess

import pytest

from stack.connect_server import run_kafka_chains
from stack.paths import GRAFT, ROOT
from transform_cases import BAD, DIFFERENCES, GROUPS, PACKAGE, REFUSED

RUN_CHAINS = GRAFT.parents[1] / "tests/unit/transforms/run_chains"
EXAMPLE = ROOT / "examples/transforms"

# docs/transforms.md lists these, and the unit tests say what Graft gives.
FAILS_ONLY_IN_KAFKA = {
    "Cast": r"Invalid type for (Date|Time|Timestamp|Decimal), expected",
    "MaskField": "Decimal value has mismatching scale",
    "SetSchemaMetadata": "Cannot list fields on non-struct type",
}


def keeping_nulls(config):
    """Graft's default, spelled out."""
    aliases = config["transforms"].split(",")
    return {f"transforms.{alias}.replace.null.with.default": "false" for alias in aliases} | config


@pytest.fixture(scope="module")
def results():
    """For each group, Graft's and Kafka's outcomes by config and record. A text is a refusal."""
    groups = GROUPS | {"refused": ([], REFUSED)}
    cases = [{"records": records, "configs": configs} for records, configs in groups.values()]
    for_kafka = [case | {"configs": [keeping_nulls(config) for config in case["configs"]]} for case in cases]
    differing = [{"records": [record], "configs": [config]} for (config, record), _, _ in DIFFERENCES]
    ours = json.loads(subprocess.check_output(RUN_CHAINS, input=json.dumps(cases + differing).encode()))
    theirs = run_kafka_chains(for_kafka + differing)
    return dict(zip([*groups, *range(len(differing))], zip(ours, theirs, strict=True), strict=True))


def float32(text):
    return ctypes.c_float(float(text)).value


def comparable(outcome, number=float):
    """Members in any order, but 1, 1.0 and true apart."""
    if isinstance(outcome, str):
        return "refused"
    parsed = [
        each | {part: json.loads(each[part] or "null", parse_float=number) for part in ("key", "value")}
        for each in outcome
    ]
    return json.dumps(parsed, sort_keys=True)


def is_bent(config, record, theirs):
    """Whether Kafka's cast or mask gave another value than it was given, by more than a fraction or a rounding."""
    given, result = json.loads(record["value"]), json.loads(theirs[0]["value"])["payload"]
    value = given["payload"]
    if isinstance(value, dict):
        value, result = value["f"], result["f"]
    if value is None:
        return False
    if "Decimal" in str(given["schema"]):
        value = int.from_bytes(base64.b64decode(value), signed=True) / 100
    value = config.get("transforms.t0.replacement", value)
    if isinstance(result, bool):
        return str(value).lower() not in ("true", "false")
    if isinstance(result, int):
        return result != int(float(value) if isinstance(value, str) else value)
    return math.isinf(float(result)) and "Infinity" not in str(value)


def is_deliberate(config, record, ours, theirs):
    transform = config["transforms.t0.type"].removeprefix(PACKAGE).partition("$")[0]
    if isinstance(theirs, str):
        return transform in FAILS_ONLY_IN_KAFKA and bool(re.search(FAILS_ONLY_IN_KAFKA[transform], theirs))
    if "does not fit" in ours:
        return is_bent(config, record, theirs)
    if 'Is "unix.precision" right' in ours:
        return "1709288100123456789" in record["value"] and config["transforms.t0.unix.precision"] == "seconds"
    # Java before 19 writes some floats with a needless digit.
    is_float32 = config.get("transforms.t0.spec", "").endswith("float32")
    return is_float32 and comparable(ours, float32) == comparable(theirs, float32)


@pytest.mark.parametrize("group", GROUPS)
def test_records_are_those_of_kafkas_transforms(results, group):
    records, configs = GROUPS[group]
    differences = []
    for config, our_row, their_row in zip(configs, *results[group], strict=True):
        assert not isinstance(our_row, str) and not isinstance(their_row, str), (config, our_row, their_row)
        for record, ours, theirs in zip(records, our_row, their_row, strict=True):
            if comparable(ours) != comparable(theirs) and not is_deliberate(config, record, ours, theirs):
                differences.append(f"{config}\n  on    {record}\n  Graft {ours}\n  Kafka {theirs}")
    assert not differences, "\n".join(differences[:10])


def test_the_differences_are_those_in_the_manual(results):
    def payload(side):
        ((outcome,),) = side
        return BAD if isinstance(outcome, str) else json.loads(outcome[0]["value"])["payload"]

    for index, (case, kafkas, grafts) in enumerate(DIFFERENCES):
        assert [payload(side) for side in results[index]] == [grafts, kafkas], case


def test_both_refuse_the_same_configs(results):
    for config, ours, theirs in zip(REFUSED, *results["refused"], strict=True):
        assert isinstance(ours, str) and isinstance(theirs, str), (config, ours, theirs)


def test_the_example_reshapes_orders(kafka, start_worker, tmp_path, eventually):
    topic = kafka.create_topic()
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    files = [tmp_path / "source.properties", tmp_path / "sink.properties"]
    for file in files:
        file.write_text(file.read_text().replace("=orders\n", f"={topic}\n").replace("name=", f"name={topic}"))
    worker = start_worker({"plugins.file.root": tmp_path}, files)
    eventually(lambda: len(kafka.read(topic)) == 2)
    worker.await_caught_up(kafka, f"{topic}order-lines", topic)
    assert [json.loads(line) for line in (tmp_path / "lines.txt").read_text().splitlines()] == [
        {"id": 1, "at": "2024-03-01", "customer_name": "Ada", "items_sku": "fern"},
        {"id": 1, "at": "2024-03-01", "customer_name": "Ada", "items_sku": "moss"},
        {"id": 2, "at": "2024-03-02", "customer_name": "Lin", "items_sku": "ivy"},
    ]


def test_a_record_whose_part_fails_is_one_dead_letter(kafka, start_worker, tmp_path):
    topic, letters = kafka.create_topic(), kafka.create_topic()
    kafka.produce(topic, [["1", "2"], ["3", "x"], ["4"]])
    worker = start_worker({"plugins.file.root": tmp_path})
    name = worker.create_connector(
        {"connector.class": "GraftSink", "topics": topic, "sink": "file", "sink.file": "out", "sink.format": "json"}
        | {"transforms": "split,cast", "transforms.split.type": "SplitArray"}
        | {"transforms.cast.type": "Cast$Value", "transforms.cast.spec": "int8"}
        | {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": letters}
    )
    worker.await_caught_up(kafka, name, topic)
    assert (tmp_path / "out").read_text().split() == ["1", "2", "4"]
    assert [letter.value for letter in kafka.read(letters)] == [b'["3","x"]']
