"""What the host does for every sink: subscriptions, rebalances, positions, bad records and outages."""

import time

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.cimpl import NewPartitions

from stack.command_line import CommandLine
from stack.kafka_client import Record, unique_name

CREATE = "CREATE (:Plant {tag: event.tag})"


def plants(tags):
    return [{"tag": tag} for tag in tags]


def tags(neo4j):
    return neo4j.value("MATCH (p:Plant) WITH p ORDER BY p.tag RETURN collect(p.tag)")


@pytest.fixture
def sink(neo4j):
    return neo4j.connection() | {"sink.template": CREATE}


def test_a_pattern_finds_new_topics_and_partitions(kafka, neo4j, worker, sink, eventually):
    stem = unique_name("bed")
    name = worker.create_connector(sink | {"topics.regex": stem + r"-\d+"})
    eventually(lambda: "no topic matches" in worker.tasks(name)[0].get("waiting_for", ""))
    kafka.produce(kafka.create_topic(f"{stem}-1x"), plants([0]))
    kafka.produce(topic := kafka.create_topic(f"{stem}-1"), plants([1]))
    worker.await_caught_up(kafka, name, topic)

    kafka.admin.create_partitions([NewPartitions(topic, 2)])[topic].result()
    eventually(lambda: len(kafka.end_offsets(topic)) == 2)
    producer = Producer(kafka.client_config)
    producer.produce(topic, b'{"tag": 2}', partition=1)
    producer.flush()
    worker.await_caught_up(kafka, name, topic)
    assert tags(neo4j) == [1, 2]
    assert "waiting_for" not in worker.tasks(name)[0]


def test_rebalances_and_a_clean_stop_repeat_nothing_even_without_positions(kafka, neo4j, worker, sink, eventually):
    topic = kafka.create_topic(partitions=4)
    kafka.produce(topic, [Record({"tag": tag}, partition=tag % 4) for tag in range(6000)])
    config = sink | {"topics": topic, "delivery.guarantee": "at_least_once", "batch.max.records": 20}
    name = worker.create_connector(config)
    eventually(lambda: len(tags(neo4j)) > 100)
    worker.call("PUT", f"/connectors/{name}/config", config | {"tasks.max": 3})
    seen = len(tags(neo4j))
    eventually(lambda: len(tags(neo4j)) > min(seen + 100, 5999))
    assert worker.stop() == 0
    worker.start()
    worker.await_caught_up(kafka, name, topic)
    assert tags(neo4j) == list(range(6000))
    assert neo4j.value("MATCH (n:GraftOffset) RETURN count(n)") == 0


def test_only_committed_records_are_read(kafka, neo4j, worker, sink, eventually):
    topic = kafka.create_topic()
    producer = Producer(kafka.client_config | {"transactional.id": topic})
    producer.init_transactions()
    for tag, finish in [(1, producer.commit_transaction), (2, producer.abort_transaction)]:
        producer.begin_transaction()
        producer.produce(topic, f'{{"tag": {tag}}}')
        producer.flush()
        finish()
    name = worker.create_connector(sink | {"topics": topic, "consumer.override.isolation.level": "read_uncommitted"})
    eventually(lambda: kafka.committed(name, topic) == {0: 4} and worker.tasks(name)[0]["lag"] == 0)
    assert tags(neo4j) == [1]


def test_a_reset_a_restore_and_a_recreated_topic_each_replay(kafka, neo4j, worker, sink, eventually):
    topic = kafka.create_topic()
    kafka.produce(topic, plants(range(4)))
    name = worker.create_connector(sink | {"topics": topic})
    worker.await_caught_up(kafka, name, topic)

    worker.call("PUT", f"/connectors/{name}/stop")
    with Consumer(kafka.client_config | {"group.id": f"connect-{name}"}) as operator:
        operator.commit(offsets=[TopicPartition(topic, 0, 3)], asynchronous=False)
    worker.call("PUT", f"/connectors/{name}/resume")
    worker.await_caught_up(kafka, name, topic)
    assert tags(neo4j) == [0, 1, 2, 3, 3]

    neo4j.run("MATCH (o:GraftOffset) SET o.offset = 2 WITH o MATCH (p:Plant) WHERE p.tag >= 2 DELETE p")
    kafka.produce(topic, plants([4]))
    worker.await_caught_up(kafka, name, topic)
    assert tags(neo4j) == [0, 1, 2, 3, 4]
    assert "restored" in worker.tasks(name)[0]["notices"][0]

    neo4j.run("MATCH (n) DETACH DELETE n")
    kafka.produce(topic, plants([5]))
    worker.await_caught_up(kafka, name, topic)
    assert tags(neo4j) == [5]

    kafka.delete_topic(topic)
    kafka.create_topic(topic)
    producer = Producer(kafka.client_config)
    for tag in range(10, 20):
        producer.produce(topic, f'{{"tag": {tag}}}')
    producer.flush()
    eventually(lambda: 19 in tags(neo4j) and 10 in tags(neo4j))
    worker.await_caught_up(kafka, name, topic)
    assert tags(neo4j) == [5, *range(10, 20)]


def test_records_deleted_unread_stop_the_task_until_somebody_decides(kafka, neo4j, worker, sink, eventually):
    topic = kafka.create_topic()

    def delete_below(offset):
        (deletion,) = kafka.admin.delete_records([TopicPartition(topic, 0, offset)]).values()
        deletion.result()

    kafka.produce(topic, plants([0, 1]))
    delete_below(1)
    config = sink | {"topics": topic}
    names = [worker.create_connector(config | more) for more in ({}, {"delivery.guarantee": "at_least_once"})]
    for name in names:
        worker.await_caught_up(kafka, name, topic)

    # An open transaction holds the running tasks back while Kafka deletes what is ahead of them.
    producer = Producer(kafka.client_config | {"transactional.id": topic})
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(topic, '{"tag": 2}')
    producer.flush()
    kafka.produce(topic, plants([3, 4]))
    delete_below(4)
    for name in names:
        task = worker.await_state(name, "FAILED")
        assert f"Topic {topic}, partition 0: Kafka deleted offsets 2 to 3 before they were read" in task["trace"]
        assert "restarts" not in task["counters"]
    producer.commit_transaction()

    worker.call("PUT", f"/connectors/{names[0]}/config", config | {"tasks.max": 1})
    eventually(lambda: "records_read" not in worker.await_state(names[0], "FAILED")["counters"])
    assert (tags(neo4j), kafka.committed(names[0], topic)) == ([1, 1], {0: 2})

    worker.call("PUT", f"/connectors/{names[0]}/config", config | {"consumer.override.auto.offset.reset": "earliest"})
    graft = CommandLine(worker.url)
    graft("stop", names[1])
    graft("offsets", "set", names[1], "--topic", topic, "--partition", 0, "--offset", 2)
    graft("resume", names[1])
    for name in names:
        eventually(lambda name=name: kafka.is_caught_up(name, topic))
        assert worker.tasks(name)[0]["counters"]["records_lost_to_retention"] == 2
    assert tags(neo4j) == [1, 1, 4, 4]


def test_a_dead_letter_is_the_record_with_its_origin_and_cause(kafka, neo4j, worker, sink):
    topic, dead = kafka.create_topic(), unique_name("dead")
    garbled = Record("{oops", key="k", headers={"by": "north"}, timestamp=1_700_000_000_000)
    kafka.produce(topic, [*plants([0]), garbled, {"tag": {"a": 1}}, *plants([3])])
    errors = {
        "errors.tolerance": "all",
        "errors.log.enable": True,
        "errors.deadletterqueue.topic.name": dead,
        "errors.deadletterqueue.context.headers.enable": True,
    }
    name = worker.create_connector(sink | errors | {"topics": topic})
    worker.await_caught_up(kafka, name, topic)

    assert tags(neo4j) == [0, 3]
    first, second = kafka.dead_letters(dead)
    assert list(first)[:-2] == [
        *("by", "topic", "partition", "offset", "connector.name", "task.id", "stage", "class.name"),
        *("exception.class.name", "exception.message", "exception.stacktrace", "__graft.error"),
    ]
    assert (first["key"], first["value"], first["by"], first["topic"]) == (b"k", b"{oops", "north", topic)
    assert [(each["offset"], each["stage"]) for each in (first, second)] == [
        ("1", "VALUE_CONVERTER"),
        ("2", "TASK_PUT"),
    ]
    assert kafka.read(dead)[0].timestamp == garbled.timestamp
    task = worker.tasks(name)[0]
    assert (task["counters"]["bad_records"], task["counters"]["records_written"]) == (2, 2)
    assert "offset 2" in task["last_error"]
    assert "offset 1 was refused" in worker.log


def test_without_tolerance_the_task_stops_at_the_bad_record(kafka, neo4j, worker, sink):
    topic = kafka.create_topic()
    kafka.produce(topic, plants([0, 1, {"a": 1}, 3]))
    name = worker.create_connector(sink | {"topics": topic})
    status = worker.await_state(name, "FAILED")
    assert ("offset 2 was refused" in status["trace"], "lag" in status) == (True, False)
    assert (tags(neo4j), kafka.committed(name, topic)) == ([0, 1], {0: 2})

    worker.call("PUT", f"/connectors/{name}/config", sink | {"topics": topic, "errors.tolerance": "all"})
    worker.await_caught_up(kafka, name, topic)
    assert tags(neo4j) == [0, 1, 3]


def test_a_dead_letter_that_kafka_refuses_stops_the_task_before_its_record(kafka, neo4j, worker, sink):
    topic, dead = kafka.create_topic(), kafka.create_topic(config={"max.message.bytes": "200"})
    kafka.produce(topic, ["x" * 1000, *plants([1])])
    errors = {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": dead}
    name = worker.create_connector(sink | errors | {"topics": topic})
    assert "dead letter for offset 0" in worker.await_state(name, "FAILED")["trace"]
    assert (tags(neo4j), kafka.committed(name, topic)) == ([], {0: 0})


def test_an_outage_is_waited_out_in_the_group(kafka, neo4j, worker, sink, eventually):
    topic = kafka.create_topic()
    impatient = {
        "errors.tolerance": "all",
        "errors.retry.delay.max.ms": 200,
        "batch.max.records": 5,
        "consumer.override.session.timeout.ms": 4000,
        "consumer.override.heartbeat.interval.ms": 500,
        "consumer.override.max.poll.interval.ms": 4000,
    }
    name = worker.create_connector(sink | impatient | {"topics": topic})
    eventually(lambda: kafka.committed(name, topic) == {0: 0})
    neo4j.server.kill()
    kafka.produce(topic, plants(range(50)))
    eventually(lambda: str(neo4j.server.port) in worker.tasks(name)[0].get("waiting_for", ""))
    time.sleep(5)
    assert (worker.tasks(name)[0]["state"], worker.tasks(name)[0]["lag"]) == ("RUNNING", 50)

    neo4j.server.start()
    worker.await_caught_up(kafka, name, topic)
    assert tags(neo4j) == list(range(50))
    assert worker.log.count("Assigned 1 partitions") == 1
    assert "waiting_for" not in worker.tasks(name)[0]


def test_a_broker_outage_is_reported_and_waited_out(kafka, neo4j, worker, sink, eventually):
    topic = kafka.create_topic()
    users = {"connector.class": "DatagenConnector", "quickstart": "users", "kafka.topic": topic}
    # The restarted broker waits a whole session for the member that it knew.
    short_session = {"consumer.override.session.timeout.ms": 4000, "consumer.override.heartbeat.interval.ms": 500}
    name = worker.create_connector(
        sink | short_session | {"topics": topic, "sink.template": "CREATE (:Plant {tag: 1})"}
    )
    # The sink is ready first, since the source must have records left when the broker dies.
    eventually(lambda: kafka.committed(name, topic) == {0: 0})
    source = worker.create_connector(users | {"max.interval": 20, "iterations": 400})
    eventually(lambda: tags(neo4j))
    kafka.server.kill()
    try:
        for connector in (source, name):
            eventually(lambda connector=connector: "Kafka" in worker.tasks(connector)[0].get("waiting_for", ""))
    finally:
        kafka.server.start()
    eventually(lambda: worker.tasks(source)[0]["counters"].get("records_written") == 400)
    worker.await_caught_up(kafka, name, topic)
    assert len(tags(neo4j)) == 400
