"""Changes in a real Neo4j, through its extension and the outbox source, to Kafka and to a copy."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
from neo4j.exceptions import ClientError, Neo4jError

from stack.documents import await_reading
from stack.kafka_client import Record, unique_name
from stack.waiting import eventually


class Capture:
    """An outbox connector. Unless told otherwise it sends everything to one new topic."""

    def __init__(self, kafka, source, worker, nodes="*", relationships="*", config=None, partitions=1, waits=True):
        self.kafka, self.source, self.worker = kafka, source, worker
        self.topic = kafka.create_topic(partitions=partitions)
        routes = {f"source.topic.nodes.{self.topic}": nodes, f"source.topic.relationships.{self.topic}": relationships}
        self.config = source.source() | {key: value for key, value in routes.items() if value} | (config or {})
        self.name = worker.create_connector(self.config)
        self.seen = {}
        if waits:
            self.drain()

    def drain(self):
        self.worker.raise_if_failed(self.name)
        self.source.await_reader(self.name)

    def records(self, topic=None):
        """Those that are new since the last call."""
        self.drain()
        topic = topic or self.topic
        self.kafka.await_transactions(topic)
        records = self.kafka.read(topic)
        earlier, self.seen[topic] = self.seen.get(topic, 0), len(records)
        return records[earlier:]

    def events(self, topic=None):
        return [json.loads(record.value) for record in self.records(topic)]

    def after(self, cypher):
        self.source.run(cypher)
        return [summary(event) for event in self.events()]

    def copy_to(self, target, *more_topics):
        topics = ",".join((self.topic, *more_topics))
        return self.worker.create_connector(target.connection() | {"topics": topics, "decoder": "neo4j-cdc"})


@pytest.fixture
def capture(kafka, source, worker):
    return lambda *routes, **options: Capture(kafka, source, worker, *routes, **options)


def summary(event):
    payload = event["payload"]
    state = payload["after"] or payload["before"]
    return event["meta"]["operation"], payload.get("label") or ":".join(sorted(state["labels"])), state["properties"]


def sequence(record):
    stream, number = record.headers["graft.sequence"].split(b":")
    return int(stream), int(number)


def elements(neo4j, is_copy=False):
    """Every element under its id in the source."""
    id_of = "{}.sourceId".format if is_copy else "toString(id({}))".format
    nodes = neo4j.run(
        "MATCH (n) WHERE none(l IN labels(n) WHERE l STARTS WITH 'Graft') "
        f"RETURN {id_of('n')} AS id, [l IN labels(n) WHERE l <> 'SourceEvent'] AS is, properties(n) AS has"
    )
    links = neo4j.run(
        f"MATCH (a)-[r]->(b) RETURN {id_of('r')} AS id, [{id_of('a')} + type(r) + {id_of('b')}] AS is, "
        "properties(r) AS has"
    )
    return sorted(
        repr((row["id"], sorted(row["is"]), sorted(each for each in row["has"].items() if each[0] != "sourceId")))
        for row in nodes + links
    )


def await_same(source, copy):
    # An entry of the outbox that is deleted while the source is read shows as a node without labels.
    eventually(lambda: not source.value("MATCH (n:GraftOutbox) RETURN count(n)"))
    await_reading(lambda: elements(copy, is_copy=True), elements(source))


WRITES = (
    "CREATE (:Item {k: $k, v: $v})",
    "MATCH (n:Item {k: $k}) SET n.v = $v",
    "MATCH (n:Item {k: $k}) SET n:Marked REMOVE n.v",
    "MATCH (n:Item {k: $k}) REMOVE n:Marked",
    "MATCH (n:Item {k: $k}) WITH n LIMIT 1 DETACH DELETE n",
    "MATCH (a:Item {k: $k}), (b:Item {k: $v}) WITH a, b LIMIT 3 CREATE (a)-[:NEXT {v: $v}]->(b)",
    "MATCH (:Item {k: $k})-[r]-() SET r.v = $v",
    "MATCH (:Item {k: $k})-[r]-() WITH r LIMIT 2 DELETE r",
)


@contextmanager
def random_writers(source, keys):
    done = threading.Event()

    def write(seed):
        chance = random.Random(seed)
        while not done.is_set():
            # Writers get in each other's way, and what fails must leave no event.
            with suppress(Neo4jError):
                source.run(chance.choice(WRITES), k=chance.randrange(keys), v=chance.randrange(keys))

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, seed) for seed in range(3)]
        try:
            yield
        finally:
            done.set()
        for writer in writers:
            writer.result()


def test_without_a_reader_nothing_is_written(source):
    source.run("CREATE (:Person)")
    assert source.value("MATCH (n) RETURN count(n)") == 1
    with pytest.raises(ClientError, match="needs a Graft connector"):
        source.run("CALL streams.publish('topic', 1)")


def test_events_have_the_streams_format_and_order(source, capture):
    source.require_unique("Person", "name")
    stream = capture()
    ids = source.run(
        "CREATE (m:Movie)<-[r:ACTED_IN {roles: ['Neo']}]-(p:Person {name: 'Keanu'}) "
        "RETURN id(m) AS m, id(r) AS r, id(p) AS p"
    )[0]
    records = stream.records()
    event = json.loads(records[2].value)
    assert {record.key.decode() for record in records} == {
        f"node:{ids['m']}",
        f"node:{ids['p']}",
        f"relationship:{ids['r']}",
    }
    assert event == {
        "meta": {
            "timestamp": event["meta"]["timestamp"],
            "username": "neo4j",
            "txId": json.loads(records[0].value)["meta"]["txId"],
            "txEventId": 2,
            "txEventsCount": 3,
            "operation": "created",
            "source": {"hostname": "127.0.0.1"},
        },
        "payload": {
            "id": str(ids["r"]),
            "type": "relationship",
            "label": "ACTED_IN",
            "start": {"id": str(ids["p"]), "labels": ["Person"], "ids": {"name": "Keanu"}},
            "end": {"id": str(ids["m"]), "labels": ["Movie"], "ids": {}},
            "before": None,
            "after": {"properties": {"roles": ["Neo"]}},
        },
        "schema": {
            "properties": {"roles": "String[]"},
            "constraints": [{"label": "Person", "properties": ["name"], "type": "UNIQUE"}],
        },
    }

    source.run("MATCH (p:Person) SET p.name = 'K', p.born = 1964, p:Actor")
    [update] = stream.events()
    assert update["payload"]["before"] == {"labels": ["Person"], "properties": {"name": "Keanu"}}
    assert summary(update) == ("updated", "Actor:Person", {"name": "K", "born": 1964})
    assert update["meta"]["txId"] > event["meta"]["txId"]

    assert stream.after("MATCH (m:Movie), (p:Person) CREATE (p)-[:WROTE]->(:Book) DETACH DELETE m") == [
        ("deleted", "ACTED_IN", {"roles": ["Neo"]}),
        ("deleted", "Movie", {}),
        ("created", "Book", {}),
        ("created", "WROTE", {}),
    ]


def test_an_update_shows_every_property_before_and_after(source, capture):
    before = {f"p{index}": index for index in range(20)}
    source.run("CREATE (n:Wide)-[r:WIDE]->(n) SET n = $all, r = $all", all=before)
    stream = capture()
    stream.records()
    changes = {"p0": None, "p7": "other", "p8": 8, "p19": None, "new": [1, 2], "newer": 1.5}
    source.run("MATCH (n)-[r]->() SET n += $changes, r += $changes", changes=changes)
    after = {name: value for name, value in (before | changes).items() if value is not None}
    states = [[event["payload"][side]["properties"] for side in ("before", "after")] for event in stream.events()]
    assert states == [[before, after]] * 2
    assert stream.after("MATCH (n)-[r]->() SET n.p8 = 9, r.new = [1, 2] SET n.p8 = 8") == []


def test_a_relationship_says_whether_a_snapshot_may_repeat_it(source, capture):
    def marks(stream):
        return {(record.key.split(b":")[0], record.headers.get("graft.snapshot")) for record in stream.records()}

    link = "CREATE (:A)-[:TO]->(:B)"
    source.run(link)
    stream, without = capture(), capture(config={"source.snapshot": "false"})
    source.run(link)
    assert marks(stream) == {(b"node", None), (b"relationship", None)}
    assert marks(without) == {(b"node", None), (b"relationship", b"none")}

    # The lock holds the new snapshot up.
    with source.driver.session() as session, session.begin_transaction() as holder:
        holder.run("MATCH (a:A) SET a.held = true").consume()
        rerouted = {f"source.topic.nodes.{stream.topic}": "A;B"}
        stream.worker.call("PATCH", f"/connectors/{stream.name}/config", rerouted)
        eventually(lambda: source.run("CALL graft.outbox.status() YIELD snapshot WHERE snapshot <> 'done' RETURN 1"))
        source.run(link)
        holder.rollback()
    assert marks(stream) == {(b"node", None), (b"relationship", b"overlaps")}


def test_rollbacks_and_own_nodes_are_never_published(source, capture):
    source.require_unique("Person", "name")
    stream = capture()
    with source.driver.session() as session, session.begin_transaction() as transaction:
        transaction.run(
            f"CREATE (:Ghost) WITH 1 AS one CALL streams.publish('{stream.topic}', one) RETURN one"
        ).consume()
        transaction.rollback()
    with pytest.raises(ClientError, match="already exists"):
        source.run("CREATE (:Person {name: 'A'}), (:Person {name: 'A'})")
    source.run("CREATE (:GraftOffset {offset: 1})")
    assert stream.after("CREATE (n:Real)-[:IS]->(n)") == [("created", "Real", {}), ("created", "IS", {})]
    # This one fails after its entry is written, and after Graft's nodes are put back.
    stream.worker.call("PUT", f"/connectors/{stream.name}/pause")
    stream.worker.await_state(stream.name, "PAUSED")
    source.run("CREATE (:First)")
    with pytest.raises(ClientError, match="still has relationships"):
        source.run("MATCH (n) DELETE n")
    stream.worker.call("PUT", f"/connectors/{stream.name}/resume")
    assert stream.after("CREATE (:Second)") == [("created", "First", {}), ("created", "Second", {})]


def test_every_type_reaches_the_copy(source, capture, neo4j):
    values = {
        "String": "'é\\n\"'",
        "Long": "-9223372036854775807",
        "Double": "0.0 / 0.0",
        "Boolean": "true",
        "LocalDate": "date('2024-03-01')",
        "LocalTime": "localtime('10:15')",
        "OffsetTime": "time('10:15:01.5+01:00')",
        "LocalDateTime": "localdatetime('2024-03-01T10:15')",
        "ZonedDateTime": "datetime('2024-03-01T10:15[Europe/Paris]')",
        "DurationValue": "duration('P1M-2DT3.5S')",
        "PointValue": "point({longitude: 12.5, latitude: 55.5, height: 3})",
    }
    lists = {(name.lower() if name in ("Long", "Double", "Boolean") else name) + "[]": name for name in values}
    values |= {name: f"[{values[item]}]" for name, item in lists.items()} | {"byte[]": "$bytes"}
    stream = capture()
    stream.copy_to(neo4j)
    properties = ", ".join(f"`{name}`: {value}" for name, value in values.items())
    source.run(f"CREATE (n:All {{{properties}}})-[:ALL {{{properties}, none: []}}]->(n)", bytes=b"\x00\xff")
    node = stream.events()[0]
    assert node["schema"]["properties"] == {name: name for name in values}
    assert node["payload"]["after"]["properties"]["ZonedDateTime"] == "2024-03-01T10:15+01:00[Europe/Paris]"
    query = "MATCH (n:All)-[r]->() RETURN [name IN $names | [n[name], r[name]]] + [r.none]"
    expected = repr(source.value(query, names=list(values)))
    eventually(lambda: neo4j.run(query, names=[]))
    assert repr(neo4j.value(query, names=list(values))) == expected


def test_routes_are_entered_and_left(source, capture):
    source.require_unique("Town", "code")
    source.require_unique("Person", "ssn")
    stream = capture("Person{-ssn};Movie{title}", "LIVES_IN{since}")
    assert stream.after("CREATE (:Person {name: 'A', ssn: 1})-[:OWNS]->(:Car), (:Town {code: 7, mayor: 'M'})") == [
        ("created", "Person", {"name": "A"})
    ]
    assert stream.after("MATCH (p:Person) SET p.ssn = 2") == []
    assert stream.after("MATCH (c:Car) SET c:Movie, c.title = 'T', c.cost = 1") == [
        ("created", "Car:Movie", {"title": "T"})
    ]
    assert stream.after("MATCH (c:Car) REMOVE c:Movie") == [("deleted", "Car:Movie", {"title": "T"})]

    source.run("MATCH (p:Person), (t:Town) CREATE (p)-[:LIVES_IN {since: 1, rent: 2}]->(t)")
    town, link = stream.events()
    assert (summary(town), summary(link)) == (("created", "Town", {"code": 7}), ("created", "LIVES_IN", {"since": 1}))
    assert (link["payload"]["start"]["ids"], link["payload"]["end"]["ids"]) == ({}, {"code": 7})
    assert stream.after("MATCH (t:Town) SET t.mayor = 'N'") == []
    assert stream.after("MATCH (t:Town) SET t:City") == [("updated", "City:Town", {"code": 7})]
    assert stream.after("MATCH (p:Person) REMOVE p:Person SET p:Gone") == [("updated", "Gone", {})]
    assert stream.after("MATCH (p:Gone) DETACH DELETE p") == [
        ("deleted", "LIVES_IN", {"since": 1}),
        ("deleted", "Gone", {}),
        ("deleted", "City:Town", {"code": 7}),
    ]

    rerouted = stream.config | {f"source.topic.nodes.{stream.topic}": "Town"}
    stream.worker.call("PUT", f"/connectors/{stream.name}/config", rerouted)
    assert [summary(event) for event in eventually(stream.events)] == [
        ("created", "City:Town", {"code": 7, "mayor": "N"})
    ]


def test_a_node_that_changes_topic_keeps_its_relationships(kafka, source, capture, neo4j):
    trees = kafka.create_topic()
    stream = capture("Seed", config={f"source.topic.nodes.{trees}": "Tree"})
    stream.copy_to(neo4j, trees)
    source.run("CREATE (:Seed {n: 1})-[:IN]->(:Bed), (:Seed {n: 2})")
    source.run("MATCH (n:Seed) REMOVE n:Seed SET n:Tree")
    await_same(source, neo4j)


def test_the_snapshot_hands_over_while_the_database_is_written_to(source, capture, neo4j):
    source.run("CREATE INDEX FOR (n:Item) ON n.k")
    # The writers keep to the first keys, whose nodes lie among the others.
    source.run("UNWIND range(0, 3999) AS i CREATE (:Item {k: i * 7 % 4000})-[:NEXT {v: i}]->(:Leaf {i: i})")
    with random_writers(source, keys=200):
        stream = capture(partitions=4, waits=False)
        sink = stream.copy_to(neo4j)
        status = "CALL graft.outbox.status() YIELD snapshot RETURN snapshot"
        eventually(lambda: source.run(status) == [{"snapshot": "done"}])
    numbers = sorted(sequence(record)[1] for record in stream.records())
    assert numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    stream.worker.await_caught_up(stream.kafka, sink, stream.topic)
    await_same(source, neo4j)


def test_nothing_is_lost_to_crashes_or_to_a_delete_of_all(kafka, source, capture, neo4j, worker):
    stream = capture()
    old_ids = source.value("UNWIND range(1, 300) AS i CREATE (n:Old {i: i})-[:OF]->(n) RETURN collect(id(n))")
    stream.drain()
    kafka.await_transactions(stream.topic)
    worker.kill()
    source.run("UNWIND range(1, 5000) AS i CREATE (:Unpublished {i: i})")
    source.run("MATCH (n) SET n = {} REMOVE n:GraftOutbox:GraftReader")
    source.run("MATCH (n) DETACH DELETE n")

    # A batch that Neo4j gave out, and that no one has acknowledged.
    [reader] = source.run("MATCH (n:GraftReader) RETURN n.graft_routes AS routes, n.graft_stream AS stream")
    last = sequence(stream.kafka.read(stream.topic)[-1])[1]
    read = "CALL graft.outbox.read($name, $routes, $stream, $last, 0, 1, 0) YIELD sequence RETURN sequence"
    # The killed worker's last read may have been given several entries, which then all come again.
    claimed = source.run(read, name=stream.name, last=last, **reader)[0]["sequence"]
    source.run("MATCH (n) DETACH DELETE n")
    source.server.kill()
    source.server.start()
    # The ids that earlier tests freed may be handed out first.
    new_ids = []
    while not set(old_ids) & set(new_ids) and len(new_ids) < 30_000:
        new_ids += source.value("UNWIND range(1, 6000) AS i CREATE (n:New {j: i}) RETURN collect(id(n))")
    assert set(old_ids) & set(new_ids)
    worker.start()
    stream.copy_to(neo4j)

    records = stream.records()
    numbers = [sequence(record) for record in records]
    assert numbers == sorted(set(numbers))
    assert numbers[600] == (reader["stream"], claimed)
    events = [json.loads(record.value) for record in records]
    assert [event["meta"]["txId"] for event in events] == sorted(event["meta"]["txId"] for event in events)
    assert [event["meta"]["txEventId"] for event in events[600:5600]] == list(range(5000))
    assert [event["meta"]["operation"] for event in events] == (
        ["created"] * 5600 + ["updated"] * 5300 + ["deleted"] * 5600 + ["created"] * len(new_ids)
    )
    await_same(source, neo4j)
    assert source.value("MATCH (n:GraftOutbox) RETURN count(n)") == 0


def test_a_delete_of_all_does_not_disturb_a_running_connector(source, capture):
    stream = capture(config={"source.batch.interval": 0})
    for number in range(100):
        source.run("CREATE (:Item {n: $n})", n=number)
        source.run("MATCH (n) DETACH DELETE n")
    assert [summary(event) for event in stream.events()] == [
        (operation, "Item", {"n": number}) for number in range(100) for operation in ("created", "deleted")
    ]


def test_a_restored_database_goes_on_with_higher_sequences(source, capture, worker):
    # A backup from the snapshot's last moment would rightly resume it, and publish more than this test's change.
    stream = capture(config={"source.snapshot": "false"})
    backup = source.value("MATCH (n:GraftReader) RETURN properties(n)")
    source.run("CREATE (:Lost)")
    [lost] = stream.records()
    worker.stop()
    source.unregister_readers()
    # Readers are loaded at a start, so the node waits for the restart that follows.
    source.run("CREATE (n:GraftReader) SET n = $backup CREATE (:GraftReader {graft_name: 1})", backup=backup)
    source.server.restart()
    worker.start()
    source.run("CREATE (:Later)")
    [later] = stream.records()
    assert sequence(later)[0] == sequence(lost)[0]
    assert sequence(later)[1] > sequence(lost)[1]
    assert "restored" in worker.tasks(stream.name)[0]["notices"][0]


def test_changes_wait_while_kafka_is_down(kafka, source, capture):
    stream = capture()
    kafka.server.kill()
    try:
        for number in range(20):
            source.run("CREATE (:Item {n: $n})", n=number)
    finally:
        kafka.server.start()
    once = {sequence(record): summary(json.loads(record.value))[2]["n"] for record in stream.records()}
    assert list(once.values()) == list(range(20))


def test_an_event_too_large_for_kafka_is_a_bad_record(source, capture, worker):
    strict = capture()
    source.run("CREATE (:Small), (:Large {text: $text}), (:Tiny)", text="x" * 2_000_000)
    assert "too large" in worker.await_state(strict.name, "FAILED")["trace"]
    assert strict.kafka.read(strict.topic) == []

    worker.call("PUT", f"/connectors/{strict.name}/config", strict.config | {"errors.tolerance": "all"})
    assert sorted(summary(event)[1] for event in strict.events()) == ["Small", "Tiny"]
    assert worker.tasks(strict.name)[0]["counters"]["bad_records"] == 1


def test_unregistering_drops_the_backlog(source, capture, worker):
    stream = capture()
    worker.delete_connector(stream.name)
    source.run("CREATE (:Item)")
    source.run("CALL graft.outbox.unregister($name)", name=stream.name)
    source.run("CREATE (:Item)")
    assert source.value("MATCH (n) RETURN collect(labels(n))") == [["Item"], ["Item"]]


def test_a_server_without_the_extension_is_named(neo4j, worker):
    name = worker.create_connector(neo4j.source())
    assert "put graft-neo4j.jar into its plugins folder" in worker.await_state(name, "FAILED")["trace"]


def test_publish_sends_values_and_graph_elements(source, capture):
    stream = capture("Person{-ssn}", None, config={"source.snapshot": "false"}, partitions=2)
    source.run("CREATE (:Person {name: 'A', ssn: 1})-[:OWNS {since: 2}]->(:Car)")
    stream.drain()
    ids = source.run(
        "MATCH path = (p)-[r]->(c) UNWIND ['text', {day: date('2024-03-01'), all: [1, 2.5, null]}, p, r, path] AS each "
        "CALL streams.publish($topic, each, {key: 'mine', partition: 1}) "
        "RETURN toString(id(p)) AS p, toString(id(r)) AS r, toString(id(c)) AS c",
        topic=stream.topic,
    )[0]
    person = {"id": ids["p"], "type": "node", "labels": ["Person"], "properties": {"name": "A"}}
    car = {"id": ids["c"], "type": "node", "labels": ["Car"], "properties": {}}
    owns = {"id": ids["r"], "type": "relationship", "label": "OWNS", "properties": {"since": 2}}
    owns |= {"start": person, "end": car}
    path = {"length": 1, "rels": [owns], "nodes": [person, car]}
    assert [(each.partition, json.loads(each.value)) for each in stream.records() if each.key == b"mine"] == [
        (1, {"payload": payload})
        for payload in ("text", {"day": "2024-03-01", "all": [1, 2.5, None]}, person, owns, path)
    ]
    for arguments, cause in (("'topic', null", "must not be null"), ("'a b', 1", "topic's name")):
        with pytest.raises(ClientError, match=cause):
            source.run(f"CALL streams.publish({arguments})")


def test_consume_moves_on_only_when_its_transaction_commits(kafka, source):
    topic = kafka.create_topic()
    kafka.produce(topic, [{"n": 1}, Record(None, key="tombstone"), [2.5], 3, "not json"])
    (source.server.folder / "conf/streams.conf").write_text(f"kafka.bootstrap.servers={kafka.address}\n")
    consume = "CALL streams.consume($topic, $config) YIELD event RETURN collect(event.data)"
    config = {"groupId": unique_name("group"), "max.records": 3, "timeout": 30_000}
    with source.driver.session() as session, session.begin_transaction() as transaction:
        assert transaction.run(consume, topic=topic, config=config).value() == [[{"n": 1}, [2.5]]]
        transaction.rollback()
    assert source.value(consume, topic=topic, config=config) == [{"n": 1}, [2.5]]
    config |= {"max.records": 1, "broker": kafka.address}
    assert source.value(consume, topic=topic, config=config) == [3]
    with pytest.raises(ClientError, match="partition 0, offset 4 is not JSON"):
        source.run(consume, topic=topic, config=config)
    from_start = config | {"partitions": [{"partition": 0, "offset": 0}], "commit": False}
    assert source.value(consume, topic=topic, config=from_start) == [{"n": 1}]
    assert source.value("MATCH (n) RETURN count(n)") == 0
