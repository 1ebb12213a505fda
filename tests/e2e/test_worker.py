"""Starting and stopping the worker: its files, and what survives a restart."""

import json
import subprocess
from pathlib import Path

from stack.kafka_client import unique_name
from stack.paths import GRAFT

CREATE = "CREATE (:Plant {tag: event.tag})"


def refusal(folder, settings, *files):
    (folder / "worker.properties").write_text(settings)
    done = subprocess.run([GRAFT, "run", "worker.properties", *files], cwd=folder, capture_output=True, timeout=30)
    assert done.returncode == 1
    return done.stderr.decode()


def test_connector_files_in_each_format_with_references(kafka, neo4j, start_worker, tmp_path):
    topics = [kafka.create_topic() for _ in range(3)]
    connection = neo4j.connection()
    (tmp_path / "secrets.properties").write_text(f"password = {connection['sink.password']}\n")
    password = f"${{file:{tmp_path}/secrets.properties:password}}"
    references = {"sink.endpoint": "${env:NEO4J}", "sink.password": password, "sink.template": CREATE}
    files = {
        "one.properties": f"name=one\nconnector.class=GraftSink\ntopics={topics[0]}\nsink=neo4j\n"
        f"sink.endpoint=${{env:NEO4J}}\nsink.username=neo4j\nsink.password={password}\n"
        "sink.template=CREATE \\\n  (:Plant {tag: event.tag})\n",
        "two.json": json.dumps({"name": "two", "config": connection | references | {"topics": topics[1]}}, indent=2),
        "three.yaml": f"connector.class: GraftSink\ntopics: [{topics[2]}]\nsink: neo4j\nsink.endpoint: ${{env:NEO4J}}\n"
        f"sink.username: neo4j\nsink.password: {password}\nsink.template: |\n  {CREATE}\n",
    }
    for tag, (topic, (file, text)) in enumerate(zip(topics, files.items(), strict=True)):
        (tmp_path / file).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        kafka.produce(topic, [{"tag": tag}])
    java_keys = {"consumer.max.poll.records": 500, "consumer.metric.reporters": "a.B", "plugin.discovery": "x"}
    worker = start_worker(java_keys, [tmp_path / file for file in files], {"NEO4J": neo4j.uri})

    for name, topic in zip(["one", "two", "three"], topics, strict=True):
        worker.await_caught_up(kafka, name, topic)
    assert neo4j.graph() == [f"(:Plant {{tag: {tag}}})" for tag in range(3)]
    assert worker.call("GET", "/connectors/one/config")["sink.password"] == password
    assert "max.poll.records" in " ".join(worker.tasks("one")[0]["notices"])


def test_connectors_and_their_paused_state_survive_a_restart(kafka, neo4j, worker, eventually):
    topic = kafka.create_topic()
    config = neo4j.connection() | {"topics": topic, "sink.template": CREATE}
    running, paused, deleted = (worker.create_connector(config) for _ in range(3))
    worker.call("PUT", f"/connectors/{paused}/pause")
    worker.delete_connector(deleted)
    assert worker.stop() == 0
    kafka.produce(topic, [{"tag": 1}])
    worker.start()

    assert set(worker.call("GET", "/connectors")) == {running, paused}
    worker.await_caught_up(kafka, running, topic)
    eventually(lambda: worker.await_state(paused, "PAUSED").get("lag") == 1)
    assert neo4j.graph() == ["(:Plant {tag: 1})"]
    worker.call("PUT", f"/connectors/{paused}/resume")
    worker.await_caught_up(kafka, paused, topic)
    assert neo4j.graph() == ["(:Plant {tag: 1})"] * 2


def test_a_source_creates_its_topic_and_resumes_from_its_offset(kafka, worker, eventually):
    plain, shaped = unique_name("plain"), unique_name("shaped")
    source = {"connector.class": "DatagenConnector", "quickstart": "users", "max.interval": 0, "iterations": 20}
    name = worker.create_connector(source | {"kafka.topic": plain})
    creation = {
        "topic.creation.default.partitions": 2,
        "topic.creation.default.replication.factor": 1,
        "topic.creation.groups": "wide",
        "topic.creation.wide.include": "shaped-.*",
        "topic.creation.wide.partitions": 3,
    }
    worker.create_connector(source | creation | {"kafka.topic": shaped})
    eventually(lambda: len(kafka.read(plain)) == len(kafka.read(shaped)) == 20)
    assert (kafka.partition_count(plain), kafka.partition_count(shaped)) == (1, 3)

    worker.restart()
    worker.call("PUT", f"/connectors/{name}/config", source | {"kafka.topic": plain, "iterations": 30})
    eventually(lambda: worker.tasks(name)[0]["counters"].get("records_written") == 10)
    assert len(kafka.read(plain)) == 30


def test_loading_the_plugins_makes_no_file_of_shared_memory(worker):
    maps = Path(f"/proc/{worker.process.pid}/maps").read_text()
    assert ("libmongoc" in maps, "/dev/shm" in maps) == (True, False)


def test_a_worker_that_cannot_start_says_why(worker, tmp_path):
    local = "listeners=http://127.0.0.1:0\nbootstrap.servers=127.0.0.1:1\n"
    assert "rest.allow.unauthenticated" in refusal(tmp_path, "listeners=http://:0")
    assert "ssl.truststore.location" in refusal(tmp_path, local + "security.protocol=SSL\nssl.truststore.location=none")
    assert "Address already in use" in refusal(tmp_path, f"listeners={worker.url}")
    assert "Another worker" in refusal(tmp_path, local + f"state.dir={worker.folder / 'state'}")
    assert 'Did you mean "plugin.path"' in refusal(tmp_path, local + "plugins.path=x")
    assert 'Did you mean "plugins.file.root"' in refusal(tmp_path, local + "plugins.file.rot=x")
    (tmp_path / "sink.yaml").write_text("connector.class: GraftSink\ntopic: a\n")
    message = refusal(tmp_path, local, "sink.yaml")
    assert "sink.yaml" in message
    assert 'Did you mean "topics"' in message
