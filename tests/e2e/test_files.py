"""The file source and sink, and the worker's limit on them."""

import json
import shutil

from stack.kafka_client import unique_name
from stack.paths import ROOT

EXAMPLE = ROOT / "examples/files"
TEXT = {"value.converter": "StringConverter"}


def test_the_example_copies_a_file_across_a_restart(kafka, start_worker, tmp_path, eventually):
    topic = kafka.create_topic()
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    files = [tmp_path / "source.properties", tmp_path / "sink.properties"]
    for file in files:
        file.write_text(file.read_text().replace("=plants\n", f"={topic}\n").replace("lines-", topic))
    settings = dict(line.split("=") for line in (EXAMPLE / "worker.properties").read_text().split())
    worker = start_worker(settings | {"bootstrap.servers": kafka.address, "plugins.file.root": tmp_path}, files)
    original, copy = tmp_path / "plants.txt", tmp_path / "copy.txt"

    eventually(lambda: copy.exists() and copy.read_text() == original.read_text())
    worker.await_caught_up(kafka, f"{topic}out", topic)
    assert worker.stop() == 0
    with original.open("a", newline="") as file:
        file.write("peach on almond\r\n")
    worker.start()
    eventually(lambda: copy.read_text().endswith("almond\n"))
    assert copy.read_text() == original.read_text()


def test_the_datagen_example_numbers_orders_across_tasks(kafka, start_worker, tmp_path, eventually):
    topic, file = kafka.create_topic(), tmp_path / "orders.properties"
    file.write_text((EXAMPLE / file.name).read_text().replace("topic=orders", f"topic={topic}"))
    start_worker(None, [file])
    eventually(lambda: kafka.end_offsets(topic)[0] == 20)
    orders = {int(record.key): json.loads(record.value) for record in kafka.read(topic)}
    assert sorted(orders) == list(range(20))
    assert all(order["orderid"] == key and order["address"]["zipcode"] >= 10_000 for key, order in orders.items())


def test_a_line_that_is_not_text_goes_to_the_error_policy(kafka, start_worker, tmp_path, eventually):
    (tmp_path / "in").write_bytes(b"one\ncaf\xe9\ntwo\n")
    worker = start_worker({"plugins.file.root": tmp_path})
    topic = unique_name("lines")
    config = TEXT | {"connector.class": "GraftSource", "source": "file", "source.file": "in", "source.topic": topic}

    name = worker.create_connector(config)
    assert "the line at byte 4 of in is not UTF-8" in worker.await_state(name, "FAILED")["trace"]
    worker.call("PUT", f"/connectors/{name}/config", config | {"errors.tolerance": "all"})
    eventually(lambda: b"two" in [record.value for record in kafka.read(topic)])
    assert {record.value for record in kafka.read(topic)} == {b"one", b"two"}


def test_only_the_worker_names_the_folder(start_worker, tmp_path):
    def refusal(worker, config):
        reply = worker.request("POST", "/connectors", {"name": "n", "config": {"topics": "t"} | config})
        assert reply.status_code == 400
        return reply.json()["message"]

    native = {"connector.class": "GraftSink", "sink": "file", "sink.file": "out"}
    preset = {"connector.class": "FileStreamSink", "file": "out"}
    without, limited = start_worker(), start_worker({"plugins.file.root": tmp_path})
    for config in (native, preset):
        assert "needs a key in the worker's file" in refusal(without, config)
        for key in ("plugins.file.root", "sink.plugins.file.root", "topic.t.sink.plugins.file.root"):
            assert "only the worker's file may set it" in refusal(limited, config | {key: str(tmp_path.parent)})
    assert "must name a file inside" in refusal(limited, preset | {"file": "../out"})
