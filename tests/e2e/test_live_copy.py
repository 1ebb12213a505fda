"""The whole path from Neo4j to a copy, under random writes and failures."""

import json
import os
import random

import pytest

from stack.live_copy import LiveCopy
from stack.paths import EXTENSION
from stack.random_writes import RandomWrites
from stack.relay import Relay
from stack.waiting import eventually

SEED = int(os.environ.get("GRAFT_SEED", "1"))
# Or a sink's pause, which doubles, may last as long again as the outage.
PROMPT = {"errors.retry.delay.max.ms": 500}


def elements(neo4j, key="toString(id({}))"):
    """Labels and properties by id, and start, type, end and properties by id."""
    mine = "WHERE NOT (n:GraftOffset OR n:GraftOutbox OR n:GraftReader)"
    nodes = neo4j.run(f"MATCH (n) {mine} RETURN {key.format('n')}, labels(n), properties(n)")
    a, r, b = map(key.format, "arb")
    relationships = neo4j.run(f"MATCH (a)-[r]->(b) RETURN {r}, {a}, type(r), {b}, properties(r)")
    by_id = [{id: tuple(rest) for id, *rest in map(dict.values, rows)} for rows in (nodes, relationships)]
    assert [len(each) for each in by_id] == [len(nodes), len(relationships)]
    return {id: (set(labels), values) for id, (labels, values) in by_id[0].items()}, by_id[1]


def without(values, *names):
    return {name: value for name, value in values.items() if name not in names}


def routed(nodes, relationships):
    """What the routes of "two topics" show."""
    shown_relationships = {
        id: (a, kind, b, values if kind == "KNOWS" else without(values, "name", "secret"))
        for id, (a, kind, b, values) in relationships.items()
        if kind != "OWNS"
    }
    ends = {end for a, _, b, _ in shown_relationships.values() for end in (a, b)}
    shown_nodes = {
        id: (labels, without(values, "secret") if labels & {"Person", "Movie"} else {})
        for id, (labels, values) in nodes.items()
        if labels & {"Person", "Movie"} or id in ends
    }
    return shown_nodes, shown_relationships


def in_neo4j(target):
    nodes, relationships = elements(target, "{}.sourceId")
    return (
        {id: (labels - {"SourceEvent"}, without(values, "sourceId")) for id, (labels, values) in nodes.items()},
        {id: (*rest, without(values, "sourceId")) for id, (*rest, values) in relationships.items()},
    )


def in_gremlin(target):
    vertices = {id: (set(label.split("::")) - {"vertex"}, values) for id, (label, values) in target.vertices().items()}
    return vertices, target.edges()


def as_gremlin_stores(nodes, relationships):
    def as_set(value):
        items = sorted(set(value), key=repr) if isinstance(value, list) else [value]
        return items[0] if len(items) == 1 else items

    def as_text(value):
        return json.dumps(value, separators=(",", ":")) if isinstance(value, list) else value

    return (
        {id: (labels, {k: as_set(v) for k, v in values.items() if v != []}) for id, (labels, values) in nodes.items()},
        {id: (*rest, {k: as_text(v) for k, v in values.items()}) for id, (*rest, values) in relationships.items()},
    )


def typed(graph):
    """Python takes 1, 1.0 and True for equal."""
    return [
        {id: (*rest, {name: repr(value) for name, value in values.items()}) for id, (*rest, values) in part.items()}
        for part in graph
    ]


def reused_ids(kafka, topics):
    """Of relationships that were created again after a delete. Routes cannot cause that, as they can for a node."""
    events = (json.loads(record.value) for topic in topics for record in kafka.read(topic))
    seen, reused = {}, set()
    for event in events:
        if event["meta"]["operation"] == "created" and event["payload"]["type"] == "relationship":
            id, ends = event["payload"]["id"], (event["payload"]["start"]["id"], event["payload"]["end"]["id"])
            if seen.setdefault(id, ends) != ends:
                reused.add(id)
    return reused


@pytest.fixture
def source(start_neo4j):
    """A new one, since a used database would hand out the ids that earlier tests freed, and not reuse this test's."""
    return start_neo4j(plugins=[EXTENSION])


@pytest.mark.parametrize("layout", ["two topics", "four partitions at random"])
def test_copies_outlast_failures(layout, kafka, source, neo4j, gremlin, start_worker, tmp_path):
    if layout == "two topics":
        topics = [kafka.create_topic(), kafka.create_topic()]
        patterns = ["Person{-secret};Movie{-secret}", "ACTED_IN{roles};KNOWS{*}"]
        settings = {}
    else:
        topics = [kafka.create_topic(partitions=4)] * 2
        patterns = ["*", "*"]
        settings = {"producer.override.partitioner": "random"}
    settings |= {
        f"source.topic.nodes.{topics[0]}": patterns[0],
        f"source.topic.relationships.{topics[1]}": patterns[1],
    }
    topics = sorted(set(topics))
    worker = start_worker({"consumer.session.timeout.ms": 4000, "consumer.heartbeat.interval.ms": 500})
    writes = RandomWrites(source, SEED)
    for number in range(100):
        writes.write(random.Random(f"{SEED} before {number}"))

    def written(sink):
        for name in (copy.capture.name, sink.name):
            worker.raise_if_failed(name)
        return sum(task["counters"].get("records_written", 0) for task in worker.tasks(sink.name))

    def await_progress():
        for sink, before in [(sink, written(sink)) for sink in copy.sinks]:
            eventually(lambda sink=sink, before=before: written(sink) > before + 20, timeout=120)

    def await_writes():
        before = writes.committed
        eventually(lambda: writes.committed > before + 20)

    with Relay(gremlin.server.port) as relay:
        with writes.running(writers=3):
            copy = LiveCopy(kafka, worker, source, settings)
            copy.add_sink(neo4j.connection() | PROMPT, *topics)
            relayed = {"sink.endpoint": f"ws://127.0.0.1:{relay.port}/gremlin"}
            copy.add_sink(gremlin.connection() | relayed | PROMPT, *topics)
            for server in (worker, kafka.server):
                await_progress()
                server.kill()
                await_writes()
                server.start()

            await_progress()
            neo4j.server.kill()
            await_neo4j = neo4j.server.launch()
            # Its graph is in memory, so it is cut off in mid-request and exported, to stand in for a disk.
            relay.fail_at_next_reply()
            eventually(lambda: relay.is_down and worker.tasks(copy.sinks[1].name)[0].get("waiting_for"))
            export = str(tmp_path / "graph.json")
            gremlin.g.io(export).write().to_list()
            gremlin.server.kill()
            gremlin.start()
            gremlin.g.io(export).read().to_list()
            relay.is_down = False
            await_neo4j()
            await_progress()
        # The graph is small, and the writers may have stopped when it had no relationship to compare.
        chance = random.Random(f"{SEED} after")
        while not all(routed(*elements(source))):
            writes.write(chance)
        copy.await_caught_up()
        reports = [copy.report(sink) for sink in copy.sinks]

    expected = routed(*elements(source)) if layout == "two topics" else elements(source)
    sizes = dict(zip(("nodes", "relationships"), map(len, expected), strict=True))
    for report in reports:
        assert report["findings"] == []
        assert (report["clean"], report["totals"]["source"], report["totals"]["target"]) == (True, sizes, sizes)
    assert typed(in_neo4j(neo4j)) == typed(expected)
    assert typed(in_gremlin(gremlin)) == typed(as_gremlin_stores(*expected))

    assert all(sizes.values())
    assert reused_ids(kafka, topics)
    if layout != "two topics":
        places = {(record.key, record.partition) for record in kafka.read(topics[0])}
        assert len(places) > len({key for key, _ in places})
