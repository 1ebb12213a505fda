"""Metrics, health and logs, and the dashboard and alerts that rest on them."""

import json
import re

import yaml
from prometheus_client.parser import text_string_to_metric_families

from stack.kafka_client import unique_name
from stack.paths import ROOT
from stack.process import free_port

EXAMPLES = ROOT / "examples" / "monitoring"


def scrape(worker):
    reply = worker.request("GET", "/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    return [sample for family in text_string_to_metric_families(reply.text) for sample in family.samples]


def value(samples, name, **labels):
    (found,) = [each.value for each in samples if each.name == name and labels.items() <= each.labels.items()]
    return found


def stages(samples, connector):
    """In, out and errors, in the order in which they are served."""
    names = [
        each.labels["stage"]
        for each in samples
        if each.name == "graft_stage_in_total" and each.labels["connector"] == connector
    ]
    kinds = [f"graft_stage_{kind}_total" for kind in ("in", "out", "errors")]
    return [(name, *(value(samples, kind, connector=connector, stage=name) for kind in kinds)) for name in names]


def example_queries():
    rules = yaml.safe_load((EXAMPLES / "alerts.yml").read_text())["groups"][0]["rules"]
    panels = json.loads((EXAMPLES / "dashboard.json").read_text())["panels"]
    return [each["expr"] for each in rules + [target for panel in panels for target in panel["targets"]]]


def test_a_sink_is_counted_at_every_stage(kafka, neo4j, worker, eventually):
    topic = kafka.create_topic()
    node = {"type": "node", "op": "merge", "labels": ["Plant"], "properties": {}}
    good = [node | {"ids": {"id": 1}}, node | {"ids": {"id": 2}, "op": "update", "properties": {"age": 1}}]
    kafka.produce(topic, [*good, b"{oops", None, {"op": "dance"}])
    config = neo4j.connection() | {"topics": topic, "decoder": "cud", "errors.tolerance": "all"}
    config |= {"transforms": "live", "transforms.live.type": "Filter", "transforms.live.predicate": "gone"}
    config |= {"predicates": "gone", "predicates.gone.type": "RecordIsTombstone"}
    name = worker.create_connector(config, unique_name('é"} 1 \\n{a="'))
    worker.await_caught_up(kafka, name, topic)

    samples = scrape(worker)
    assert stages(samples, name) == [
        ("key_converter", 5, 5, 0),
        ("value_converter", 5, 4, 1),
        ("header_converter", 5, 5, 0),
        ("transform.live", 4, 3, 0),
        ("decoder", 3, 2, 1),
        ("sink", 2, 2, 0),
    ]
    totals = {"records_done": 5, "records_read": 5, "records_written": 2, "bad_records": 2, "unmatched_changes": 1}
    assert {key: value(samples, f"graft_task_{key}_total", connector=name, task="0") for key in totals} == totals
    assert value(samples, "graft_task_batch_size_records_sum") == 2
    assert value(samples, "graft_task_write_duration_seconds_sum") > 0
    assert [value(samples, "graft_task_state", state=state) for state in ("RUNNING", "FAILED")] == [1, 0]
    task = worker.tasks(name)[0]
    assert [(each["stage"], each["in"], each["out"], each["errors"]) for each in task["stages"]] == stages(
        samples, name
    )
    assert task["records_done"] == 5
    eventually(lambda: value(scrape(worker), "graft_task_lag_records") == 0)

    served = {each.name: set(each.labels) for each in scrape(worker)}
    for query in example_queries():
        metrics = re.findall(r"\b(?:graft|process)_\w+", query)
        labels = set(re.findall(r"\w+", " ".join(re.findall(r"(?<=by \()[^)]*|\w+(?==~?\")", query))))
        assert metrics, query
        assert labels - {"job"} <= set().union(*(served[metric] for metric in metrics)), query
    documented = set(re.findall(r"`((?:graft|process)_\w+)`", (ROOT / "docs" / "monitoring.md").read_text()))
    assert documented == {re.sub("_(bucket|sum|count)$", "", each) for each in served} | {"graft_task_events_total"}

    worker.call(
        "PUT",
        f"/connectors/{name}/config",
        config | {"sink.endpoint": f"bolt://127.0.0.1:{free_port()}"},
    )
    eventually(lambda: value(scrape(worker), "graft_task_waiting") == 1)
    assert value(scrape(worker), "graft_stage_retries_total", stage="sink") >= 2
    worker.delete_connector(name)
    assert not any("connector" in each.labels for each in scrape(worker))


def test_a_source_is_counted_and_a_flood_of_errors_is_not_logged(kafka, start_worker, tmp_path, eventually):
    worker = start_worker({"plugins.file.root": tmp_path, "log.format": "json"})
    assert [worker.call("GET", f"/health/{probe}")["status"] for probe in ("live", "ready")] == ["live", "ready"]
    (tmp_path / "in").write_bytes(b"fern\n" + b"\xff\n" * 1000)
    config = {"connector.class": "FileStreamSource", "file": "in", "topic": kafka.create_topic()}
    name = worker.create_connector(config | {"errors.tolerance": "all"}, unique_name('quote"'))
    eventually(lambda: worker.tasks(name)[0]["records_done"] == 1001)
    assert stages(scrape(worker), name) == [
        ("source", 1001, 1, 1000),
        *((f"{part}_converter", 1, 1, 0) for part in ("header", "key", "value")),
        ("producer", 1, 1, 0),
    ]

    def every_error_is_accounted_for():
        errors = [line for line in map(json.loads, worker.log.splitlines()) if line["level"] == "error"]
        assert {(line["connector"], line["task"]) for line in errors} == {(name, 0)}
        held = [re.match(r"Held back (\d+) more", line["message"]) for line in errors]
        assert len(errors) < 50
        return sum(int(each[1]) if each else 1 for each in held) == 1000

    worker.delete_connector(name)
    eventually(every_error_is_accounted_for)
