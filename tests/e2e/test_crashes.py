"""kill -9 of the worker and of Neo4j in mid-stream leaves each record in the graph exactly once.

All the streams go through the same crashes together, because a restart of Neo4j is slow.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from stack.kafka_client import Record
from stack.waiting import eventually
from stack.worker import Worker

BACKLOG = 4000  # records a stream, waiting at each start
VICTIMS = ["worker", "neo4j", "worker"]
TOTAL = BACKLOG * len(VICTIMS)


@dataclass
class Stream:
    """Records 2k and 2k + 1 share a partition. `query` must give each row of `rows` once, and no other."""

    partitions: int
    config: dict
    value: Callable
    query: str
    rows: list


def creating(label, partitions, config, value):
    return Stream(partitions, config, value, f"MATCH (x:{label}) RETURN x.n", [(n,) for n in range(TOTAL)])


def cud_create(label, partitions):
    node = {"type": "node", "op": "create", "labels": [label]}
    return creating(label, partitions, {"decoder": "cud"}, lambda n: node | {"properties": {"n": n}})


def cud_merge(n):
    properties = {"odd" if n % 2 else "even": n, "last": n}
    return {"type": "node", "op": "merge", "labels": ["Merged"], "ids": {"id": n // 2}, "properties": properties}


STREAMS = {
    "CREATE template": creating("Row", 4, {"sink.template": "CREATE (:Row {n: event.n})"}, lambda n: {"n": n}),
    "CUD create on 1 partition": cud_create("Alone", 1),
    "CUD create on 4 partitions": cud_create("Spread", 4),
    "CUD merge in lanes": Stream(
        4,
        {"decoder": "cud"},
        cud_merge,
        "MATCH (x:Merged) RETURN x.id, x.even, x.odd, x.last",
        [(n // 2, n, n + 1, n + 1) for n in range(0, TOTAL, 2)],
    ),
    "relationship pattern in lanes": Stream(
        4,
        {"decoder": "pattern", "decoder.pattern": "(:Buyer{!buyer})-[:BOUGHT{n}]->(:Item{!item})"},
        lambda n: {"buyer": n // 2 % 400, "item": n // 2 % 101, "n": n},
        "MATCH (a:Buyer)-[r:BOUGHT]->(b:Item) RETURN a.buyer, b.item, r.n",
        [(n // 2 % 400, n // 2 % 101, n + 1) for n in range(0, TOTAL, 2)],
    ),
}


@pytest.fixture(scope="module")
def graph_after_crashes(kafka, shared_neo4j, tmp_path_factory):
    neo4j = shared_neo4j
    neo4j.wipe()
    for label, key in [("Merged", "id"), ("Buyer", "buyer"), ("Item", "item")]:
        neo4j.require_unique(label, key)
    topics = {kafka.create_topic(partitions=stream.partitions): stream for stream in STREAMS.values()}
    laned = {topic for topic, name in zip(topics, STREAMS, strict=True) if name.endswith("in lanes")}

    def add_backlog(turn):
        for topic, stream in topics.items():
            numbers = range(turn * BACKLOG, (turn + 1) * BACKLOG)
            kafka.produce(topic, (Record(stream.value(n), partition=n // 2 % stream.partitions) for n in numbers))

    def await_more_nodes_than(count):
        def has_grown():
            for topic in topics:
                worker.raise_if_failed(topic)
            return count_nodes() > count

        eventually(has_grown, longest_pause=0.01)

    def in_lanes():
        return {topic for topic in laned if "writes_in_lanes" in worker.tasks(topic)[0]["counters"]}

    def count_nodes():
        return neo4j.value("MATCH (x) WHERE NOT x:GraftOffset RETURN count(x)")

    # A short session lets a restarted worker take over from its dead self sooner.
    short_session = {"consumer.session.timeout.ms": 3000, "consumer.heartbeat.interval.ms": 300}
    worker = Worker.create(tmp_path_factory.mktemp("worker"), kafka.address, short_session)
    try:
        add_backlog(0)
        worker.start()
        for topic, stream in topics.items():
            worker.create_connector(neo4j.connection() | stream.config | {"topics": topic}, name=topic)
        nodes, crashes_in_mid_stream, seen_in_lanes = 0, 0, set()
        for turn, name in enumerate(VICTIMS, 1):
            victim = {"worker": worker, "neo4j": neo4j.server}[name]
            await_more_nodes_than(nodes)
            seen_in_lanes |= in_lanes()
            victim.kill()
            crashes_in_mid_stream += not all(kafka.is_caught_up(topic, topic) for topic in topics)
            if turn < len(VICTIMS):
                add_backlog(turn)
            victim.start()
            nodes = count_nodes()
        for topic in topics:
            worker.await_caught_up(kafka, topic, topic, timeout=120)
        assert crashes_in_mid_stream > 0
        assert seen_in_lanes | in_lanes() == laned
    finally:
        worker.kill()
        print(worker.log[-8000:])
        neo4j.server.start()
    return neo4j


@pytest.mark.parametrize("stream", STREAMS.values(), ids=STREAMS)
def test_each_record_takes_effect_once(stream, graph_after_crashes):
    found = Counter(tuple(row.values()) for row in graph_after_crashes.run(stream.query))
    expected = Counter(stream.rows)
    assert {"lost": list(expected - found)[:10], "extra": list(found - expected)[:10]} == {"lost": [], "extra": []}
