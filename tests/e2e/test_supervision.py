"""Plugins that crash or hang, and what a worker finds at its start."""

import json
import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
import requests

from stack.kafka_client import unique_name
from stack.paths import GRAFT, ROOT
from stack.process import environment, write_properties
from stack.waiting import eventually
from stack.worker import Worker


@pytest.fixture(scope="module")
def unruly(tmp_path_factory):
    library = tmp_path_factory.mktemp("plugins") / "unruly.so"
    source = Path(__file__).with_name("unruly.c")
    subprocess.run([os.environ["CC"], "-shared", "-fPIC", "-I", ROOT / "core/sdk", source, "-o", library], check=True)
    return {"plugin.path": library, "task.shutdown.graceful.timeout.ms": 500}


def sink(topic, fault):
    return {"connector.class": "GraftSink", "topics": topic, "sink": "unruly", "sink.fault": fault}


def connector_status(worker, name):
    return worker.call("GET", f"/connectors/{name}/status")["connector"]


def test_connectors_that_crash_the_worker_stay_down_and_the_rest_run(kafka, start_worker, unruly, tmp_path):
    causes = {
        "crash": "Segmentation fault in unruly.so",
        "crash-on-own-thread": "Segmentation fault in unruly.so",
        "overflow": "Segmentation fault in unruly.so",
        "exit": "A call of exit in unruly.so",
    }
    topics = {fault: kafka.create_topic() for fault in causes}
    files = [write_properties(tmp_path / "crash.properties", sink(topics["crash"], "crash"))]
    worker = start_worker(unruly | {"consumer.session.timeout.ms": 1000, "consumer.heartbeat.interval.ms": 200}, files)
    for fault in list(causes)[1:]:
        worker.create_connector(sink(topics[fault], fault), fault)
    healthy_topic = kafka.create_topic()
    healthy = worker.create_connector(sink(healthy_topic, "none"))

    for topic in topics.values():
        kafka.produce(topic, [{}])
        eventually(lambda: not worker.is_running)
        worker.start()
    for fault, cause in causes.items():
        status = connector_status(worker, fault)
        assert (status["state"], cause in status["trace"]) == ("FAILED", True), status
    kafka.produce(healthy_topic, [{}])
    worker.await_caught_up(kafka, healthy, healthy_topic)

    worker.call("PATCH", "/connectors/exit/config", {"sink.fault": "none"})
    worker.await_caught_up(kafka, "exit", topics["exit"])
    with suppress(requests.ConnectionError):
        worker.call("POST", "/connectors/crash/restart")
    eventually(lambda: not worker.is_running)


def test_looking_at_a_connector_that_crashes_in_create_does_not_crash_the_worker(kafka, start_worker, unruly):
    topic, name = kafka.create_topic(), unique_name("crashing")
    config = sink(topic, "crash-in-create") | {"name": name, "errors.deadletterqueue.topic.name": kafka.create_topic()}
    first = start_worker(unruly)
    first.create_connector(config, name)
    first.call("POST", "/connectors", {"name": "idle", "config": config | {"name": "idle"}, "initial_state": "STOPPED"})
    first.stop()
    settings = unruly | {"state.dir": first.folder / "state"}
    crashing = Worker.create(first.folder / "crashing", kafka.address, settings)
    command = [GRAFT, "run", crashing.folder / "worker.properties"]
    ended = subprocess.run(command, env=environment() | {"UNRULY": "1"}, capture_output=True, timeout=60)
    assert ended.returncode == -signal.SIGSEGV

    worker = start_worker(settings, env={"UNRULY": "1"})
    assert "crashed the worker" in connector_status(worker, name)["trace"]
    for each in (name, "idle"):
        assert "offsets" in worker.call("GET", f"/connectors/{each}/offsets")
        assert worker.call("GET", f"/connectors/{each}/dead-letters")["letters"] == []
        assert worker.call("GET", f"/connectors/{each}/chains")[0]["stages"][-1]["plugin"] == "unruly"
    assert worker.call("POST", f"/connectors/{name}/diff", config)["changes"] == []
    assert worker.call("PUT", "/connector-plugins/GraftSink/config/validate", config)["error_count"] == 0
    replay, preview = f"/connectors/{name}/dead-letters/replay", {"config": config, "records": [{}]}
    for path, body in ((replay, None), ("/preview", preview)):
        refusal = worker.request("POST", path, body)
        assert (refusal.status_code, "crashed the worker" in refusal.text) == (409, True)
    worker.call("PUT", f"/connectors/{name}/stop")
    moved = [{"partition": {"kafka_topic": topic, "kafka_partition": 0}, "offset": {"kafka_offset": 0}}]
    # The first worker's task may not have left its group yet.
    eventually(lambda: worker.request("PATCH", f"/connectors/{name}/offsets", {"offsets": moved}).ok)
    assert worker.call("GET", f"/connectors/{name}/offsets") == {"offsets": moved}


def test_a_config_is_tried_once_before_its_task_starts(kafka, start_worker, unruly):
    worker, topic = start_worker(unruly), kafka.create_topic()
    kafka.produce(topic, [{}])
    worker.await_caught_up(kafka, worker.create_connector(sink(topic, "chatter")), topic)
    assert worker.log.count("unruly is made") == 2


def test_plugins_that_hang_block_neither_the_api_nor_other_connectors(kafka, start_worker, unruly, tmp_path):
    topic = kafka.create_topic()
    kafka.produce(topic, [{}])
    first = start_worker(unruly)
    for fault in ("hang-in-create", "hang"):
        first.create_connector(sink(topic, fault) | {"consumer.override.session.timeout.ms": 3000}, fault)
    eventually(lambda: "unruly hangs" in first.log)
    first.delete_connector("hang")
    assert "is left behind" in first.log
    first.kill()

    worker = start_worker(unruly | {"state.dir": first.folder / "state"}, env={"UNRULY": "1"})
    healthy = worker.create_connector(sink(topic, "none"))
    worker.await_caught_up(kafka, healthy, topic)
    refusal = worker.request("POST", "/connectors", {"name": "another", "config": sink(topic, "hang-in-create")})
    assert (refusal.status_code, "has not returned" in refusal.text) == (400, True)
    assert "has not returned" in connector_status(worker, "hang-in-create")["trace"]
    worker.delete_connector("hang-in-create")


def test_a_state_folder_of_the_first_release_opens(kafka, tmp_path):
    topic = kafka.create_topic()
    worker = Worker.create(tmp_path, kafka.address)
    config = {"name": "a", "connector.class": "GraftSource", "source": "datagen", "source.kafka.topic": topic}
    offsets = {'{"task.id":0}': '{"current.iteration":7,"task.generation":0}'}
    file_name = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb.json"
    for folder, members in (("connectors", {"state": "PAUSED", "config": config}), ("offsets", {"offsets": offsets})):
        (tmp_path / "state" / folder).mkdir(parents=True)
        (tmp_path / "state" / folder / file_name).write_text(json.dumps({"format": 1, "name": "a"} | members))
    with worker:
        worker.await_state("a", "PAUSED")
        worker.call("PUT", "/connectors/a/resume")
        assert eventually(lambda: kafka.read(topic))[0].headers["current.iteration"] == b"7"
