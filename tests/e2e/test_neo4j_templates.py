"""Cypher templates on a real Neo4j, beyond the shared cases."""

import random
from datetime import UTC

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition
from neo4j.time import DateTime

from stack.kafka_client import Record, unique_name
from stack.neo4j_client import CURRENT_CLASS, LEGACY_CLASS


@pytest.fixture
def start(kafka, neo4j, worker):
    """Starts a sink with a topic for each template, all holding the records. Returns its name and the topics."""

    def start(templates, records, settings=None):
        topics = [kafka.create_topic() for _ in templates]
        for topic in topics:
            kafka.produce(topic, records)
        own = {f"topic.{topic}.sink.template": cypher for topic, cypher in zip(topics, templates, strict=True)}
        config = neo4j.connection() | own | {"topics": ",".join(topics)} | (settings or {})
        return worker.create_connector(config), topics

    return start


@pytest.fixture
def run(kafka, worker, start):
    def run(templates, records, settings=None):
        name, topics = start(templates, records, settings)
        for topic in topics:
            worker.await_caught_up(kafka, name, topic)
        return worker.tasks(name)[0]

    return run


def test_templates_of_every_shape_run_once_for_each_record(neo4j, run):
    shapes = [
        "CREATE (n:# {n: event.n}) RETURN n, n.n, event, null ORDER BY n.n LIMIT 0;",
        "CREATE (n:# {n: event.n}) RETURN *",
        "/* ; */ CREATE (:# {n: event.n}) // RETURN }",
        "WITH event.n AS n WHERE n > 0 CREATE (:# {n: n})",
        "WITH event WHERE event.n = 1 CREATE (n:# {n: 1}) RETURN n UNION WITH event WHERE event.n = 2 "
        "CREATE (n:# {n: 2}) RETURN n",
        "CREATE (n:# {n: event.n}) WITH n CALL db.labels() YIELD label",
        "CREATE (n:# {n: event.n}) WITH n CALL db.createLabel('Other')",
        "CALL { WITH event CREATE (:# {n: event.n}) }",
        "CREATE (call:#) SET call = event",
        "OPTIONAL MATCH (n:#) WITH count(n) AS before CREATE (:# {n: before + 1})",
    ]
    templates = [shape.replace("#", f"Shape{index}") for index, shape in enumerate(shapes)]
    run([*templates, "MATCH (n:Shape0) RETURN n"], [{"n": 1}, {"n": 2}])
    assert neo4j.graph() == sorted(f"(:Shape{index} {{n: {n}}})" for index in range(len(shapes)) for n in (1, 2))


def test_a_template_sees_every_part_of_a_record_under_any_name(neo4j, run):
    cypher = "CREATE (:Plant {kind: `the value`.kind, key: k, by: __header.by, at: __timestamp})"
    record = Record({"kind": "fig"}, "007", {"by": "north"}, timestamp=1709288100123)
    run([cypher], [record], {"sink.bind.value": "the value", "sink.bind.key": "k"})
    at = DateTime(2024, 3, 1, 10, 15, 0, 123_000_000, UTC)
    assert neo4j.value("MATCH (n:Plant) RETURN properties(n)") == {"kind": "fig", "key": "007", "by": "north", "at": at}


def test_a_template_that_no_record_can_make_right_fails_the_task_at_once(worker, start):
    faults = {
        "CREATE (:Plant)\n  MERG (b)": 'line 2, column 3, at "MERG (b)"',
        "CREATE (:Plant {tag: event.tag": "line 1, column 16",
        "CREATE (n:Plant) RETURN n.tag, other": 'line 1, column 32, at "other"',
        "CREATE (:Plant {tag: nope(event.tag)})": "Unknown function 'nope'",
        "CREATE (:Plant {tag: $tag})": "$tag is missing",
        "CALL no.such()": "no.such",
    }
    started = {fault: start([cypher], [], {"errors.tolerance": "all"}) for cypher, fault in faults.items()}
    for fault, (name, [topic]) in started.items():
        trace = worker.await_state(name, "FAILED")["trace"]
        assert fault in trace
        assert f"topic.{topic}.sink.template" in trace


def test_faults_of_data_are_bad_records_whatever_the_server_calls_them(kafka, neo4j, run):
    neo4j.require_unique("Plant", "tag")
    good = {"tag": "a", "day": "2024-03-01", "zone": "Z", "cut": 0, "share": 1}
    wrong = [{"day": "soon"}, {"zone": "No/Where"}, {"cut": -1}, {"share": 0}, {"tag": "x" * 20_000}, {"tag": None}]
    cypher = (
        "MERGE (p:Plant {tag: event.tag}) SET p.day = datetime({date: date(event.day), timezone: event.zone}), "
        "p.rest = substring('abc', event.cut), p.share = 1 / event.share"
    )
    letters = unique_name("letters")
    tolerant = {
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": letters,
        "errors.deadletterqueue.context.headers.enable": "true",
    }
    run([cypher], [good, *(good | each for each in wrong), good | {"tag": "b"}], tolerant)
    assert [int(letter["offset"]) for letter in kafka.dead_letters(letters)] == [1, 2, 3, 4, 5, 6]
    assert neo4j.value("MATCH (p:Plant) RETURN count(p)") == 2


def test_a_batch_gives_the_graph_of_its_records_one_by_one(neo4j, run):
    """Rows are left out for the first three templates. The rest are near relatives for which that would be wrong."""
    templates = [
        "MERGE (u:U# {id: event.a}) ON CREATE SET u.n = event.n MERGE (r:R# {id: event.b}) MERGE (u)-[:FROM]->(r)",
        "MERGE (a:U# {id: event.a}) MERGE (b:U# {id: event.b}) MERGE (a)-[r:TO]-(b) ON CREATE SET r.n = event.n",
        "MERGE (a:U# {id: toString(event.a) + '/' + event.b}) ON CREATE SET a.n = event.n",
        "MERGE (a:U# {id: event.a}) MERGE (b:U# {id: event.b, k: 1}) MERGE (a)-[:TO]->(b)",
        "MERGE (a:U# {id: event.a}) ON CREATE SET a.id = event.b",
        "MERGE (a:U# {id: event.a}) ON MATCH SET a.n = event.n",
    ]
    templates = [cypher.replace("#", str(index)) for index, cypher in enumerate(templates)]
    choose = random.Random(1).choice
    records = [{"a": choose([1, 2, 3, "1"]), "b": choose([1, 2, 3]), "n": n} for n in range(60)]
    with neo4j.driver.session() as session, session.begin_transaction() as transaction:
        for cypher in templates:
            for record in records:
                transaction.run(f"WITH $record AS event {cypher}", record=record).consume()
    expected = neo4j.graph()
    neo4j.wipe()
    assert run(templates, records)["counters"]["template_repeats_folded"] > 0
    assert neo4j.graph() == expected


def test_a_lookup_without_an_index_and_a_skipped_tombstone_are_reported(neo4j, run):
    status = run(["MERGE (p:Plant {tag: event.tag})"], [None, {"tag": 1}])
    assert status["counters"]["tombstones_skipped"] == 1
    assert any("p:Plant" in notice and "index" in notice for notice in status["notices"])
    neo4j.require_unique("Plant", "tag")
    assert run(["MERGE (p:Plant {tag: event.tag})"], [{"tag": 1}])["notices"] == []


def test_a_topic_without_a_template_names_the_key_to_set(kafka, neo4j, worker):
    topic = kafka.create_topic()
    kafka.produce(topic, [{"tag": 1}])
    config = {"topics.regex": topic, "neo4j.topic.cypher.other": "CREATE ()", "errors.tolerance": "all"}
    name = worker.create_connector(neo4j.connection(LEGACY_CLASS) | config)
    assert f"set neo4j.topic.cypher.{topic}" in worker.await_state(name, "FAILED")["trace"]


def test_records_that_the_previous_connector_wrote_are_not_written_again(kafka, neo4j, worker):
    topic = kafka.create_topic()
    kafka.produce(topic, [{"tag": 1}, {"tag": 2}, {"tag": 3}])
    neo4j.run("CREATE (:Written {strategy: 'CYPHER', topic: $topic, partition: 0, offset: 1})", topic=topic)
    config = neo4j.connection(CURRENT_CLASS) | {
        "topics": topic,
        f"neo4j.cypher.topic.{topic}": "CREATE (:Plant {tag: event.tag})",
        "neo4j.eos-offset-label": "Written",
    }
    name = worker.create_connector(config)
    assert f"{topic}-0 is at 0 and must be at 2" in worker.await_state(name, "FAILED")["trace"]

    name = unique_name("connector")
    offsets = ConsumerGroupTopicPartitions(f"connect-{name}", [TopicPartition(topic, 0, 2)])
    kafka.admin.alter_consumer_group_offsets([offsets])[f"connect-{name}"].result()
    worker.await_caught_up(kafka, worker.create_connector(config, name), topic)
    assert neo4j.value("MATCH (p:Plant) RETURN collect(p.tag)") == [3]


def test_the_position_is_compared_after_its_lock_is_won(kafka, neo4j, worker, start, eventually):
    name, [topic] = start(["CREATE (:Plant {tag: event.tag})"], [{"tag": 1}])
    worker.await_caught_up(kafka, name, topic)
    # As a task would whose commit is still on its way while its successor starts on the same record.
    with neo4j.driver.session() as session, session.begin_transaction() as slow:
        slow.run(
            "MATCH (o:GraftOffset {connector: $name}) SET o.offset = 2 CREATE (:Plant {tag: 2})", name=name
        ).consume()
        kafka.produce(topic, [{"tag": 2}, {"tag": 3}])
        eventually(lambda: neo4j.run("SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked'"))
    worker.await_caught_up(kafka, name, topic)
    assert neo4j.graph() == [f"(:Plant {{tag: {tag}}})" for tag in (1, 2, 3)]


def test_without_exactly_once_no_position_is_stored(neo4j, run):
    run(["CREATE (:Plant {tag: event.tag})"], [{"tag": 1}], {"delivery.guarantee": "at_least_once"})
    assert neo4j.value("MATCH (n) RETURN collect(labels(n))") == [["Plant"]]
