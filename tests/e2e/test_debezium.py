"""Debezium's rows into real graphs, from topics that are read in no particular order."""

import random
import shutil

import pytest

from stack.debezium_events import UNAVAILABLE, ChangeLog
from stack.documents import await_reading
from stack.kafka_client import unique_name
from stack.paths import ROOT
from stack.rendering import render_node, render_relationship

MAPPING = {
    "decoder": "debezium",
    "decoder.node.beds": "(:Bed{!id})",
    "decoder.node.plants": "(:Plant{!id})-[:GROWS_IN]->(:Bed{!id: bed})",
    "decoder.relationship.likes": "(:Plant{!id: plant})-[:LIKES]->(:Bed{!id: bed})",
    "decoder.relationship.visits": "(:Plant{!id: plant})<-[:HOSTED]-(:Bed{!id: bed})",
}
KEYS = {"beds": ["id"], "plants": ["id"], "likes": ["plant", "bed"], "visits": ["id"]}


def test_the_example_builds_its_graph(kafka, neo4j, start_worker, tmp_path):
    prefix = unique_name("nursery")
    kafka.create_topic(f"{prefix}.public.sample")
    shutil.copytree(ROOT / "examples/debezium", tmp_path, dirs_exist_ok=True)
    files = [tmp_path / "source.properties", tmp_path / "sink.properties"]
    for file in files:
        file.write_text(file.read_text().replace("nursery", prefix).replace("bolt://localhost:7687", neo4j.uri))
    start_worker({"plugins.file.root": tmp_path}, files)
    customer, order = '(:Customer {id: 2, name: "Hill Garden"})', "(:Order {id: 10})"
    plant = '(:Plant {care: "prune in winter", id: 7, kind: "pear", price: 14.0})'
    relationships = [f"{customer}-[:PLACED]->{order}", f"{order}-[:CONTAINS {{quantity: 3}}]->{plant}"]
    await_reading(neo4j.graph, [customer, order, plant, *relationships])


class Garden:
    """A database whose foreign keys hold: a row goes after those that refer to it. Keys are used again."""

    def __init__(self):
        self.log, self.random = ChangeLog(KEYS), random.Random(1)
        self.rows = {table: {} for table in KEYS}

    def change(self):
        table, choose = self.random.choice(list(KEYS)), self.random.choice
        row = {} if table == "likes" else {"id": self.random.randrange(8)}
        for column, parent in (("bed", "beds"), ("plant", "plants"))[: min(list(KEYS).index(table), 2)]:
            if not self.rows[parent]:
                return
            row[column] = choose(list(self.rows[parent].values()))["id"]
        key = tuple(row[column] for column in KEYS[table])
        old = self.rows[table].get(key)
        if old and self.random.random() < 0.3:
            self.delete(table, key)
            return
        keeps_note = old and table != "visits" and self.random.random() < 0.5
        self.rows[table][key] = row | {"note": old["note"] if keeps_note else f"n{self.random.randrange(99)}"}
        self.log.add("u" if old else "c", table, self.rows[table][key] | ({"note": UNAVAILABLE} if keeps_note else {}))

    def delete(self, table, key):
        for other, rows in self.rows.items():
            for child in [child for child, row in rows.items() if (row.get(table[:-1]),) == key]:
                self.delete(other, child)
        self.log.add("d", table, self.rows[table].pop(key))

    def graph(self, stores_ids):
        beds = {row["id"]: render_node(["Bed"], row) for row in self.rows["beds"].values()}
        plants, lines = {}, []
        for row in self.rows["plants"].values():
            plants[row["id"]] = render_node(["Plant"], {"id": row["id"], "note": row["note"]})
            lines.append(render_relationship(plants[row["id"]], "GROWS_IN", {}, beds[row["bed"]]))
        for row in self.rows["likes"].values():
            lines.append(render_relationship(plants[row["plant"]], "LIKES", {"note": row["note"]}, beds[row["bed"]]))
        for row in self.rows["visits"].values():
            own = {"id": row["id"], "note": row["note"]} | ({"sourceId": f"visits:{row['id']}"} if stores_ids else {})
            lines.append(render_relationship(beds[row["bed"]], "HOSTED", own, plants[row["plant"]]))
        return sorted([*beds.values(), *plants.values()]) + sorted(lines)


@pytest.mark.parametrize("target", ["neo4j", "gremlin"])
def test_the_graph_follows_the_tables(target, request, kafka, worker):
    graph, garden = request.getfixturevalue(target), Garden()
    for _ in range(250):
        garden.change()
    prefix = unique_name("garden")
    topics = [kafka.create_topic(f"{prefix}.public.{table}", partitions=2) for table in KEYS]
    for topic, records in zip(topics, garden.log.records.values(), strict=True):
        kafka.produce(topic, records)

    name = worker.create_connector(graph.connection() | MAPPING | {"topics": ",".join(topics)})
    for topic in topics:
        worker.await_caught_up(kafka, name, topic)
    assert all(garden.rows.values())
    assert graph.graph() == garden.graph(stores_ids=target == "neo4j")
    assert not {"unmatched_changes", "late_events"} & {
        counter for counter, count in worker.tasks(name)[0]["counters"].items() if count
    }


@pytest.mark.parametrize("target", ["neo4j", "gremlin"])
def test_a_changed_primary_key_loses_no_large_value(target, request, kafka, worker):
    graph, log = request.getfixturevalue(target), ChangeLog(KEYS)
    log.add("c", "beds", {"id": 1, "note": "long"})
    log.change_key("beds", {"id": 1}, {"id": 2, "note": "long"})
    log.change_key("beds", {"id": 2}, {"id": 3, "note": UNAVAILABLE})
    topic = kafka.create_topic(unique_name("garden") + ".public.beds")
    kafka.produce(topic, log.records["beds"])
    name = worker.create_connector(graph.connection() | MAPPING | {"topics": topic})
    if target == "neo4j":
        worker.await_caught_up(kafka, name, topic)
    else:
        assert "an id cannot change" in worker.await_state(name, "FAILED")["trace"]
    assert graph.graph() == [render_node(["Bed"], {"id": 3 if target == "neo4j" else 2, "note": "long"})]


def test_a_rename_onto_a_key_that_is_in_use_is_refused(kafka, neo4j, worker):
    log = ChangeLog(KEYS)
    for key in (1, 2):
        log.add("c", "beds", {"id": key, "note": "long"})
    log.change_key("beds", {"id": 1}, {"id": 2, "note": UNAVAILABLE})
    topic = kafka.create_topic(unique_name("garden") + ".public.beds")
    kafka.produce(topic, log.records["beds"])
    name = worker.create_connector(neo4j.connection() | MAPPING | {"topics": topic})
    assert "already exists with label `Bed`" in worker.await_state(name, "FAILED")["trace"]
    assert neo4j.graph() == [render_node(["Bed"], {"id": key, "note": "long"}) for key in (1, 2)]


def test_mysql_rows_that_a_cascade_deletes_lose_their_nodes(kafka, neo4j, worker):
    log = ChangeLog(KEYS)
    for key in (1, 2):
        log.add("c", "beds", {"id": key})
        log.add("c", "plants", {"id": key, "bed": key})
    log.add("d", "beds", {"id": 1})
    topics = [kafka.create_topic(f"{unique_name('garden')}.{table}") for table in ("beds", "plants")]
    for topic, table in zip(topics, ("beds", "plants"), strict=True):
        for source in (record.value["source"] for record in log.records[table] if record.value):
            source |= {"connector": "mysql", "file": "bin.000001", "pos": source["lsn"], "row": 0}
        kafka.produce(topic, log.records[table])
    config = {"topics": ",".join(topics), "decoder.on.delete.plants": "cascade"}
    name = worker.create_connector(neo4j.connection() | MAPPING | config)
    for topic in topics:
        worker.await_caught_up(kafka, name, topic)
    bed, plant = render_node(["Bed"], {"id": 2}), render_node(["Plant"], {"id": 2, "bed": 2})
    assert neo4j.graph() == [bed, plant, render_relationship(plant, "GROWS_IN", {}, bed)]
