"""Workers that share their connectors through Kafka."""

import signal
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka import IsolationLevel, Producer

from stack.kafka_client import Record
from stack.paths import GRAFT
from stack.process import free_port, write_properties
from stack.waiting import eventually
from stack.worker import group_settings, worker_settings

SESSION_MS = 4000


@pytest.fixture
def group():
    return group_settings() | {
        "offset.storage.partitions": 6,
        "session.timeout.ms": SESSION_MS,
        "heartbeat.interval.ms": 200,
        "consumer.session.timeout.ms": SESSION_MS,
        "consumer.heartbeat.interval.ms": 200,
    }


def datagen(topic, **options):
    settings = {"kafka.topic": topic} | {key.replace("_", "."): value for key, value in options.items()}
    return {"connector.class": "GraftSource", "source": "datagen"} | {f"source.{k}": v for k, v in settings.items()}


def address(worker):
    return worker.url.removeprefix("http://")


def await_spread(workers, *names):
    """Every worker says that all tasks run, and that each of the workers has as many as the others."""

    def is_even():
        for worker in workers:
            tasks = [task for name in names for task in worker.tasks(name)]
            assert {task["state"] for task in tasks} == {"RUNNING"}, tasks
            assert Counter(task["worker_id"] for task in tasks) == {
                address(each): len(tasks) // len(workers) for each in workers
            }
        return True

    eventually(is_even, longest_pause=0.3)


def test_no_record_is_lost_or_repeated_while_workers_stop_die_and_freeze(kafka, neo4j, start_worker, group):
    workers = first, second, third = [start_worker(group) for _ in range(3)]
    topic = kafka.create_topic(partitions=3)
    source = first.create_connector(datagen(topic, max_interval=8) | {"tasks.max": 3})
    template = "CREATE (:Made {task: __header.`task.id`, n: __header.`current.iteration`})"
    sink = second.create_connector(neo4j.connection() | {"topics": topic, "tasks.max": 3, "sink.template": template})

    def made():
        return {row["task"]: row["n"] for row in neo4j.run("MATCH (x:Made) RETURN x.task AS task, max(x.n) AS n")}

    def await_progress(*alive):
        await_spread(alive, source, sink)
        before = made()
        eventually(lambda: all(made().get(task, 0) > before.get(task, 0) + 20 for task in range(3)))

    await_progress(*workers)
    assert first.stop() == 0
    await_progress(second, third)
    first.start()
    await_progress(*workers)
    second.kill()
    await_progress(first, third)
    second.start()
    await_progress(*workers)
    third.process.send_signal(signal.SIGSTOP)
    await_progress(first, second)
    third.process.send_signal(signal.SIGCONT)
    await_progress(*workers)

    third.call("PUT", f"/connectors/{source}/stop")
    # It waits until no task can write any more.
    first.call("PATCH", f"/connectors/{source}/offsets", {"offsets": [{"partition": {"other": 1}, "offset": None}]})
    stored = second.call("GET", f"/connectors/{source}/offsets")["offsets"]
    expected = [
        (each["partition"]["task.id"], n) for each in stored for n in range(each["offset"]["current.iteration"])
    ]
    in_kafka = [(int(each.headers["task.id"]), int(each.headers["current.iteration"])) for each in kafka.read(topic)]
    assert sorted(in_kafka) == expected
    second.await_caught_up(kafka, sink, topic)
    assert (
        sorted((row["task"], row["n"]) for row in neo4j.run("MATCH (x:Made) RETURN x.task AS task, x.n AS n"))
        == expected
    )


def test_any_worker_answers_any_request(kafka, start_worker, group):
    workers = one, other = [start_worker(group) for _ in range(2)]
    eventually(lambda: all("has 3 of the 6 slots" in worker.log for worker in workers))
    topic = kafka.create_topic()
    body = {"name": "users", "config": datagen(topic, iterations=2, max_interval=0) | {"tasks.max": 2}}
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda worker: worker.request("POST", "/connectors", body), workers * 2)
    assert sorted(reply.status_code for reply in replies) == [201, 409, 409, 409]
    await_spread(workers, "users")
    eventually(lambda: [task["counters"].get("records_written") for task in one.tasks("users")] == [2, 2])
    eventually(lambda: other.call("GET", "/connectors/users/topics") == {"users": {"topics": [topic]}})

    for task, worker in enumerate(workers):
        worker.call("POST", f"/connectors/users/tasks/{task}/restart")
    eventually(lambda: [task["counters"].get("records_written") for task in one.tasks("users")] == [None, None])
    one.call("PATCH", "/connectors/users/config", {"source.iterations": 3, "exactly.once.support": "required"})
    assert other.call("GET", "/connectors/users/config")["source.iterations"] == "3"
    eventually(lambda: len(kafka.read(topic)) >= 6)
    other.call("PUT", "/connectors/users/pause")
    one.await_state("users", "PAUSED")
    assert len(kafka.read(topic)) == 6

    assert one.request("PUT", "/admin/loggers/users?scope=cluster", {"level": "DEBUG"}).status_code == 204
    eventually(lambda: other.call("GET", "/admin/loggers/users")["level"] == "DEBUG")
    other.delete_connector("users")
    assert one.call("GET", "/connectors") == []


def test_a_record_that_kafka_refuses_is_skipped_inside_the_transaction(kafka, start_worker, group, tmp_path):
    topic = kafka.create_topic(config={"max.message.bytes": "300000"})
    (tmp_path / "lines").write_text(f"before\n{'x' * 400_000}\nafter\n")
    worker = start_worker(group | {"plugins.file.root": tmp_path})
    config = {"connector.class": "FileStreamSource", "file": "lines", "topic": topic, "errors.tolerance": "all"}
    name = worker.create_connector(config)
    eventually(lambda: worker.call("GET", f"/connectors/{name}/offsets")["offsets"])
    assert [record.value for record in kafka.read(topic)] == [b'"before"', b'"after"']


def test_stopping_a_source_ends_the_transaction_that_a_dead_worker_left_open(kafka, start_worker, group):
    worker, topic = start_worker(group), kafka.create_topic()
    name = worker.create_connector(datagen(topic, iterations=1, max_interval=0))
    eventually(lambda: worker.call("GET", f"/connectors/{name}/offsets")["offsets"])
    as_task = {"transactional.id": f"{group['group.id']}-{name}-0", "transaction.timeout.ms": 600_000}
    dead = Producer(kafka.client_config | as_task)
    dead.init_transactions()
    dead.begin_transaction()
    dead.produce(topic, b"never committed")
    dead.flush()
    assert kafka.end_offsets(topic, IsolationLevel.READ_COMMITTED) != kafka.end_offsets(topic)

    worker.call("PUT", f"/connectors/{name}/stop")
    kafka.await_transactions(topic)
    assert len(kafka.read(topic)) == 1


def test_without_exactly_once_support_a_source_uses_no_transactions(kafka, start_worker, group):
    worker, topic = start_worker(group | {"exactly.once.source.support": "disabled"}), kafka.create_topic()
    name = worker.create_connector(datagen(topic, iterations=2, max_interval=0))

    def stored():
        return [each["offset"] for each in worker.call("GET", f"/connectors/{name}/offsets")["offsets"]]

    eventually(lambda: [offset["current.iteration"] for offset in stored()] == [2])
    worker.restart()
    worker.call("PATCH", f"/connectors/{name}/config", {"source.iterations": 3})
    eventually(lambda: len(kafka.read(topic)) > 2)
    # A transaction's marker would take an offset.
    found = [(record.offset, int(record.headers["current.iteration"])) for record in kafka.read(topic)]
    assert found == [(0, 0), (1, 1), (2, 2)]


def test_a_worker_that_cannot_join_its_group_is_live_but_not_ready(start_worker, group):
    worker = start_worker(group | {"session.timeout.ms": 100, "heartbeat.interval.ms": 10, "log.level": "debug"})
    eventually(lambda: "Invalid session timeout" in worker.log)
    statuses = [worker.request("GET", path).status_code for path in ("/health/live", "/health/ready", "/health")]
    assert statuses == [200, 503, 503]
    assert "\ngraft_ready 0" in worker.request("GET", "/metrics").text


def test_a_worker_that_ran_alone_brings_its_connectors_and_offsets(kafka, start_worker, group):
    topic = kafka.create_topic()
    alone = start_worker()
    name = alone.create_connector(datagen(topic, iterations=2, max_interval=0))
    eventually(lambda: len(kafka.read(topic)) == 2)
    alone.stop()
    joined = start_worker(group | {"state.dir": alone.folder / "state"})
    joined.call("PATCH", f"/connectors/{name}/config", {"source.iterations": 3})
    eventually(lambda: len(kafka.read(topic)) > 2)
    assert [int(record.headers["current.iteration"]) for record in kafka.read(topic)] == [0, 1, 2]
    joined.delete_connector(name)
    joined.restart()
    assert joined.call("GET", "/connectors") == []


@pytest.mark.parametrize(
    ("kind", "policy", "record", "cause"),
    [
        ("config", "compact", Record({"properties": {}}, key="connector-users"), "A Java worker"),
        ("offset", "compact", Record({"position": 1}, key=["users", {"filename": "a"}], partition=0), "A Java worker"),
        ("offset", "compact", Record({"position": 1}, key=["users", {"filename": "a"}], partition=1), "A Java worker"),
        ("status", "compact", Record({"state": "RUNNING"}, key="status-task-users-0", partition=0), "A Java worker"),
        ("config", "delete", None, "cleanup.policy=delete"),
    ],
)
def test_storage_topics_that_are_unsafe_are_refused(kafka, group, tmp_path, kind, policy, record, cause):
    topic = group[f"{kind}.storage.topic"]
    kafka.create_topic(topic, 1 if kind == "config" else 2, {"cleanup.policy": policy})
    kafka.produce(topic, [record] if record else [])
    file = write_properties(tmp_path / "worker.properties", worker_settings(kafka.address, free_port()) | group)
    done = subprocess.run([GRAFT, "run", file], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, cause in done.stderr, topic in done.stderr) == (1, True, True), done.stderr


def test_a_worker_ends_when_a_java_worker_writes_to_its_config_topic(kafka, start_worker, group):
    worker = start_worker(group)
    kafka.produce(group["config.storage.topic"], [Record({"properties": {}}, key="connector-users")])
    eventually(lambda: not worker.is_running)
    assert "A Java worker" in worker.log


def test_a_new_owner_ends_the_transaction_that_a_frozen_one_left_open(kafka, neo4j, worker):
    topic = kafka.create_topic()
    neo4j.run("CREATE (:Counter {n: 0})")
    name = worker.create_connector(
        neo4j.connection() | {"topics": topic, "sink.template": "MATCH (c:Counter) SET c.n = c.n + 1"}
    )
    tags = "SHOW TRANSACTIONS YIELD metaData, status WHERE status STARTS WITH 'Blocked' RETURN metaData"
    with neo4j.driver.session() as session:
        with session.begin_transaction() as holder:
            holder.run("MATCH (c:Counter) SET c.n = 0").consume()
            kafka.produce(topic, [{}])
            [blocked] = eventually(lambda: neo4j.run(tags))
        worker.await_caught_up(kafka, name, topic)

        frozen = session.begin_transaction(metadata=blocked["metaData"])
        frozen.run("MATCH (o:GraftOffset), (c:Counter) SET o.storedAt = 1, c.n = 100").consume()
        worker.call("POST", f"/connectors/{name}/tasks/0/restart")
        kafka.produce(topic, [{}])
        worker.await_caught_up(kafka, name, topic)
        assert neo4j.value("MATCH (c:Counter) RETURN c.n") == 2
