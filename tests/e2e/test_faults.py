"""After a fault, the graph equals a clean run's, or the task says the cause. `./dev soak` is the long form."""

import hashlib

from stack.faulty_streams import faulty_streams
from stack.kafka_client import unique_name
from stack.relay import Relay
from stack.waiting import eventually


def test_broken_connections_to_every_server_lose_and_repeat_nothing(neo4j, gremlin, tmp_path):
    with faulty_streams(tmp_path, neo4j, gremlin, seed=1) as streams:
        try:
            streams.suffer_each_fault()
            assert streams.differences() == []
        finally:
            print(streams.worker.log[-12000:])


def test_a_full_disk_refuses_changes_and_loses_no_offset(kafka, worker):
    def fill_disk(folder, name):
        draft = worker.folder / "state" / folder / f"{hashlib.sha256(name.encode()).hexdigest()}.json.draft"
        draft.symlink_to("/dev/full")
        return draft.unlink

    topic = kafka.create_topic()
    options = {"source.kafka.topic": topic, "source.iterations": 5, "source.max.interval": 0}
    config = {"connector.class": "GraftSource", "source": "datagen"} | options
    make_room = fill_disk("offsets", "users")
    worker.create_connector(config, "users")
    assert "No space left on device" in worker.await_state("users", "RESTARTING")["trace"]
    make_room()
    eventually(lambda: worker.call("GET", "/connectors/users/offsets")["offsets"])
    assert {int(record.headers["current.iteration"]) for record in kafka.read(topic)} == set(range(5))

    before = worker.call("GET", "/connectors/users/config")
    fill_disk("connectors", "users")
    refusal = worker.request("PATCH", "/connectors/users/config", {"source.iterations": 6})
    assert (refusal.status_code, "No space left on device" in refusal.text) == (500, True)
    worker.restart()
    assert worker.call("GET", "/connectors/users/config") == before


def test_a_source_sleeps_while_the_broker_does_not_answer(kafka, worker):
    topic = kafka.create_topic()
    options = {"source.kafka.topic": topic, "source.max.interval": 2}
    name = worker.create_connector({"connector.class": "GraftSource", "source": "datagen"} | options)
    eventually(lambda: kafka.end_offsets(topic).get(0))
    kafka.server.process.suspend()
    try:
        before = sum(worker.process.cpu_times())
        # The task says so after two seconds, all of which a spinning client would use.
        eventually(lambda: "does not acknowledge" in worker.tasks(name)[0].get("waiting_for", ""))
        assert sum(worker.process.cpu_times()) - before < 1
    finally:
        kafka.server.process.resume()


def test_a_task_waits_before_a_bad_record_while_dead_letters_cannot_be_sent(kafka, neo4j, worker):
    topic, dead = kafka.create_topic(), unique_name("dead")
    config = neo4j.connection() | {"topics": topic, "sink.template": "CREATE (:Row {n: event.n})"}
    config |= {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": dead}
    with Relay(kafka.server.port) as relay:
        relay.is_down = True
        name = worker.create_connector(config | {"producer.override.bootstrap.servers": f"127.0.0.1:{relay.port}"})
        kafka.produce(topic, [{"n": 0}, "bad", {"n": 2}])
        eventually(lambda: "does not acknowledge" in worker.tasks(name)[0].get("waiting_for", ""))
        assert kafka.committed(name, topic).get(0, 0) <= 1
        assert "(:Row {n: 2})" not in neo4j.graph()
        relay.is_down = False
        worker.await_caught_up(kafka, name, topic)
    assert neo4j.graph() == ["(:Row {n: 0})", "(:Row {n: 2})"]
    assert [record.value for record in kafka.read(dead)] == [b"bad"]
