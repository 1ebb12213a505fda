"""The Neo4j sink's graph changes: against the in-memory graph, and what it does beyond writing them."""

import json
import os
import subprocess

import pytest

from stack.kafka_client import Record, unique_name
from stack.paths import GRAFT

WRITE_SAMPLES = GRAFT.parents[1] / "tests/unit/graph/write_samples"
SEEDS = range(*map(int, os.environ.get("GRAFT_SAMPLE_SEEDS", "0:30").split(":")))


def node(op, label, key, **properties):
    body = {} if op == "delete" else {"properties": properties}
    return {"type": "node", "op": op, "labels": [label], "ids": {"id": key}, **body}


def link(op, user, product, **properties):
    ends = {"from": {"labels": ["User"], "ids": {"id": user}}, "to": {"labels": ["Product"], "ids": {"id": product}}}
    return {"type": "relationship", "op": op, "rel_type": "BOUGHT", **ends, "properties": properties}


class Feed:
    """A connector that starts on a backlog, so that its first batch is large."""

    def __init__(self, worker, kafka, neo4j, records, config, partitions):
        self.worker, self.kafka = worker, kafka
        self.topic, self.dead_topic = kafka.create_topic(partitions=partitions), unique_name("dead")
        kafka.produce(self.topic, records)
        errors = {
            "errors.tolerance": "all",
            "errors.deadletterqueue.topic.name": self.dead_topic,
            "errors.deadletterqueue.context.headers.enable": "true",
        }
        self.name = worker.create_connector(
            neo4j.connection() | {"topics": self.topic, "decoder": "cud"} | errors | config
        )
        self.send([])

    def send(self, records):
        self.kafka.produce(self.topic, records)
        self.worker.await_caught_up(self.kafka, self.name, self.topic, timeout=120)

    @property
    def task(self):
        return self.worker.tasks(self.name)[0]

    @property
    def dead_letters(self):
        return self.kafka.dead_letters(self.dead_topic)


@pytest.fixture
def feed(worker, kafka, neo4j):
    return lambda records, config=None, partitions=1, target=neo4j: Feed(
        worker, kafka, target, records, config or {}, partitions
    )


def test_random_changes_agree_with_the_in_memory_graph(neo4j):
    command = [WRITE_SAMPLES, neo4j.uri, neo4j.username, neo4j.password]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as writer:

        def ask(line):
            print(line, file=writer.stdin, flush=True)
            return json.loads(writer.stdout.readline())

        for seed in SEEDS:
            neo4j.wipe()
            for label, keys in ask(seed):
                properties = ", ".join(f"n.{key}" for key in keys)
                neo4j.run(f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:{label}) REQUIRE ({properties}) IS UNIQUE")
            result = ask("")
            assert (neo4j.graph(), result["got"]) == (result["graph"], result["expected"]), (
                f"seed {seed}\n{result['sample']}"
            )


def test_names_stay_text_in_every_place(feed, neo4j):
    names = ["a`b", "\\u0060) DETACH DELETE e //", "\\", "\\\\u0060", "\\u005Cu0060", "$(x)", "a\nb"]
    feed(
        [{"type": "node", "op": "merge", "labels": [name], "ids": {name: 1}, "properties": {"x": 1}} for name in names]
    )
    rows = neo4j.run("MATCH (n {x: 1}) RETURN labels(n) AS labels, properties(n) AS properties")
    assert {row["labels"][0]: row["properties"] for row in rows} == {name: {name: 1, "x": 1} for name in names}


def test_elements_are_found_by_the_targets_own_ids(feed, neo4j):
    is_4 = neo4j.value("CALL dbms.components() YIELD versions RETURN versions[0] LIMIT 1").startswith("4.")
    [ids] = neo4j.run(
        "CREATE (a:User {id: 1})-[r:BOUGHT]->(b:Product {id: 1}) "
        f"RETURN id(a) AS a, id(r) AS r, {'toString(id(b))' if is_4 else 'elementId(b)'} AS b"
    )
    update = {"type": "node", "op": "update"}
    connector = feed(
        [
            update | {"ids": {"_id": ids["a"]}, "properties": {"v": 1}},
            node("update", "User", 1, v=2),
            update | {"ids": {"_elementId": ids["b"]}, "properties": {"v": 3}},
            update | {"ids": {"_elementId": "no such id"}, "properties": {"v": 4}},
            link("update", 1, 1, v=5) | {"ids": {"_id": ids["r"]}},
        ]
    )
    assert neo4j.graph()[2:] == ["(:User {id: 1, v: 2})-[:BOUGHT {v: 5}]->(:Product {id: 1, v: 3})"]
    assert connector.task["counters"]["unmatched_changes"] == 1


def test_a_key_without_an_index_gets_a_notice_whose_statement_ends_it(feed, neo4j, eventually):
    connector = feed([node("merge", "User", 1)])
    [notice] = connector.task["notices"]
    statement = "CREATE CONSTRAINT IF NOT EXISTS FOR (n:`User`) REQUIRE n.`id` IS UNIQUE"
    assert notice.endswith(statement)
    assert statement in connector.worker.log
    neo4j.run(statement)
    eventually(lambda: connector.send([node("merge", "User", 1)] * 2) or not connector.task["notices"])


def streams_event(operation, payload):
    meta = {"timestamp": 1, "username": "u", "txId": 1, "txEventId": 0, "txEventsCount": 1, "operation": operation}
    return {"meta": meta, "payload": payload, "schema": {"properties": {}, "constraints": []}}


@pytest.mark.parametrize(("setup", "is_unique"), [(0, True), (2, False)])
def test_source_ids_get_a_constraint_or_else_an_index(feed, neo4j, setup, is_unique):
    neo4j.run("UNWIND range(1, $count) AS i CREATE (:SourceEvent {sourceId: 'twice'})", count=setup)
    payload = {"id": "1", "type": "node", "before": None, "after": {"labels": ["User"], "properties": {}}}
    connector = feed([streams_event("created", payload)], {"decoder": "neo4j-cdc"})
    where = "YIELD labelsOrTypes, properties WHERE labelsOrTypes = ['SourceEvent']"
    assert [row["properties"] for row in neo4j.run(f"SHOW INDEXES {where}")] == [["sourceId"]]
    assert bool(neo4j.run(f"SHOW CONSTRAINTS {where}")) == is_unique
    assert connector.task["notices"] == []


def test_a_property_cannot_overwrite_the_source_id(feed, neo4j):
    after = {"labels": ["User"], "properties": {"sourceId": "2"}}
    event = streams_event("created", {"id": "1", "type": "node", "before": None, "after": after})
    [letter] = feed([event], {"decoder": "neo4j-cdc"}).dead_letters
    assert "sink.source.id.property" in letter["exception.message"]
    feed([event], {"decoder": "neo4j-cdc", "sink.source.id.property": "origin"})
    assert neo4j.graph() == ['(:SourceEvent:User {origin: "1", sourceId: "2"})']


def test_unmatched_changes_are_counted_and_logged_though_folded(feed):
    connector = feed(
        [node("merge", "User", 1), *[node("update", "User", 2, v=v) for v in range(3)], link("merge", 1, 1)]
    )
    assert connector.task["counters"]["unmatched_changes"] == 4
    assert f"update of (:`User`) at topic {connector.topic}, partition 0, offset 1" in connector.worker.log


def test_batches_shrink_to_the_transaction_memory_limit(feed, start_neo4j):
    small = start_neo4j({"db.memory.transaction.max": "4m"})
    small.require_unique("User", "id")
    connector = feed([node("merge", "User", key, text="x" * 1000) for key in range(8000)], target=small)
    assert small.value("MATCH (n:User) RETURN count(n)") == 8000
    assert connector.dead_letters == []


def test_each_topic_has_its_own_strategy(worker, kafka, neo4j):
    cud, pattern, template = topics = [kafka.create_topic() for _ in range(3)]
    for topic in topics:
        kafka.produce(
            topic, [node("merge", "User", 1, cud=n) if topic == cud else {"id": 1, "n": n} for n in range(50)]
        )
    config = {
        "topics": ",".join(topics),
        f"topic.{cud}.decoder": "cud",
        f"topic.{pattern}.decoder": "pattern",
        f"topic.{pattern}.decoder.pattern": "(:User{!id, pattern: n})",
        f"topic.{template}.sink.template": "MERGE (u:User {id: event.id}) SET u.count = coalesce(u.count, 0) + 1",
    }
    name = worker.create_connector(neo4j.connection() | config)
    for topic in topics:
        worker.await_caught_up(kafka, name, topic)
    assert neo4j.graph() == ["(:User {count: 50, cud: 49, id: 1, pattern: 49})"]


def test_rows_that_share_an_end_match_all_its_nodes_or_none(feed, neo4j):
    neo4j.run("UNWIND range(0, 599) AS id CREATE (:User {id: id})")
    neo4j.run("CREATE (:Product {id: 0}), (:Product {id: 1}), (:Product {id: 1.0})")
    pairs = [(user, user % 3) for user in range(600)]
    connector = feed([link("merge", *pair, n=pair[0]) for pair in pairs])
    bought = "MATCH (u)-[r]->(p) WHERE r.n = u.id AND p.id = u.id % 3 RETURN count(r)"
    assert neo4j.value(bought) == neo4j.value("MATCH ()-[r]->() RETURN count(r)") == 600
    assert connector.task["counters"]["unmatched_changes"] == 200


def test_a_merge_that_was_expected_to_find_nothing_still_merges(feed, neo4j):
    neo4j.require_unique("User", "id")
    connector = feed([node("merge", "User", key, v=1) for key in range(5000)])
    connector.worker.call("PUT", f"/connectors/{connector.name}/pause")
    connector.worker.await_state(connector.name, "PAUSED")
    connector.kafka.produce(connector.topic, [node("merge", "User", key, v=2) for key in range(4000, 9000)])
    connector.worker.call("PUT", f"/connectors/{connector.name}/resume")
    connector.send([])
    assert neo4j.run("MATCH (n:User) RETURN n.v AS v, count(*) AS n ORDER BY v") == [
        {"v": 1, "n": 4000},
        {"v": 2, "n": 5000},
    ]
    assert connector.dead_letters == []


@pytest.mark.parametrize("old_users", [0, 1])
def test_relationships_of_new_nodes_are_merged_once(feed, neo4j, old_users):
    neo4j.require_unique("User", "id")
    neo4j.run("CREATE (:Product {id: 0})")
    neo4j.run("MATCH (p) UNWIND range(1, $count) AS id CREATE (:User {id: id})-[:BOUGHT]->(p)", count=old_users)
    # One record is one plan, however it is polled.
    feed([[each for user in range(600) for each in (node("merge", "User", user), link("merge", user, 0, n=user))]])
    bought = neo4j.value("MATCH (u)-[r]->() WITH u, r ORDER BY u.id RETURN collect([u.id, r.n])")
    assert bought == [[user, user] for user in range(600)]


def test_a_refusal_in_one_lane_repeats_nothing_of_the_other(feed, neo4j):
    neo4j.require_unique("User", "email")
    create = {"type": "node", "op": "create"}
    records = [Record(create | {"labels": ["Visit"], "properties": {"n": n}}, partition=n % 4) for n in range(8000)]
    taken = Record(create | {"labels": ["User"], "properties": {"email": "a"}}, partition=1)
    connector = feed([*records[:4000], taken, taken, *records[4000:]], partitions=4)
    assert neo4j.run("MATCH (v:Visit) RETURN count(v) AS all, count(DISTINCT v.n) AS n") == [{"all": 8000, "n": 8000}]
    assert [(letter["partition"], letter["offset"]) for letter in connector.dead_letters] == [("1", "1001")]


def test_lanes_within_a_partition_leave_nothing_of_a_refused_record(feed, neo4j):
    neo4j.require_unique("User", "id")
    neo4j.require_unique("Product", "id")
    records = [{"user": n % 3000, "product": n % 701, "n": n} for n in range(6000)]
    too_long_to_index = {"user": -1, "product": "x" * 20_000, "n": 0}
    config = {"decoder": "pattern", "decoder.pattern": "(:User{!id: user})-[:BOUGHT{n}]->(:Product{!id: product})"}
    connector = feed([*records[:3000], too_long_to_index, *records[3000:]], config)
    rows = neo4j.run("MATCH (u)-[r]->(p) RETURN u.id AS user, p.id AS product, r.n AS n ORDER BY n")
    assert rows == records
    assert neo4j.value("MATCH (u:User) RETURN count(u)") == 3000
    assert [letter["offset"] for letter in connector.dead_letters] == ["3000"]
