"""The Gremlin sink on a real Gremlin Server, read back with TinkerPop's client."""

import json
import subprocess
import uuid

import pytest
from gremlin_python.process.graph_traversal import __
from gremlin_python.process.traversal import T

from stack.events import churn, cud_node, cud_relationship, node_event, relationship_event
from stack.gremlin_client import POSITION_LABEL
from stack.kafka_client import Record, unique_name
from stack.paths import ROOT


@pytest.fixture
def write(kafka, gremlin, worker):
    """Writes records through a new connector. Gives its counters, and why each bad record was refused."""

    def run(decoder, records, **settings):
        topic, dead = kafka.create_topic(), unique_name("dead")
        kafka.produce(topic, records)
        policy = {
            "tolerance": "all",
            "deadletterqueue.topic.name": dead,
            "deadletterqueue.context.headers.enable": True,
        }
        name = worker.create_connector(
            gremlin.connection()
            | {"topics": topic, "decoder": decoder}
            | {f"errors.{key}": value for key, value in policy.items()}
            | {key.replace("_", "."): value for key, value in settings.items()}
        )
        worker.await_caught_up(kafka, name, topic)
        letters = kafka.dead_letters(dead)
        return worker.tasks(name)[0]["counters"], {int(each["offset"]): each["exception.message"] for each in letters}

    return run


def test_a_replica_has_its_sources_ids_and_nothing_more(write, gremlin):
    person = (["Person"], {"name": "Keanu", "born": 1964})
    write(
        "neo4j-cdc",
        [
            node_event(1, None, (["Movie"], {"title": "The Matrix"})),
            node_event(2, None, person),
            node_event(3, None, ([], {})),
            relationship_event(1, 2, "ACTED_IN", 1, None, {"roles": ["Neo"], "fee": 1.0}),
            relationship_event(1, 2, "ACTED_IN", 1, {"roles": ["Neo"], "fee": 1.0}, {"roles": ["Neo", "Neo"]}),
            node_event(2, person, (["Person"], {"name": "Keanu Reeves"})),
        ],
        batch_max_records=2,
    )
    assert gremlin.vertices() == {
        "1": ("Movie", {"title": "The Matrix"}),
        "2": ("Person", {"name": "Keanu Reeves"}),
        "3": ("vertex", {}),
    }
    assert gremlin.edges() == {"1": ("2", "ACTED_IN", "1", {"roles": '["Neo","Neo"]'})}
    assert gremlin.g.V().count().next() == 3


def test_a_label_change_keeps_properties_and_any_number_of_edges(write, gremlin):
    hub = {"tags": list(range(100, 1700)), "name": "hub"}
    spokes = [(0, 0), (0, 1), (0, 1), *((other, 0) for other in range(1, 400))]
    write(
        "neo4j-cdc",
        [node_event(0, None, (["A", "B"], hub))]
        + [relationship_event(key, a, "LINKS", b, None, {"no": key}) for key, (a, b) in enumerate(spokes)],
    )
    edges = gremlin.edges()
    assert len(edges) == len(spokes)

    write("neo4j-cdc", [node_event(0, (["A", "B"], hub), (["C", "B"], hub))], decoder_properties="diff")

    assert gremlin.vertices()["0"] == ("B::C", hub | {"tags": sorted(hub["tags"], key=repr)})
    assert gremlin.edges() == edges


def test_ids_derive_from_labels_and_keys(write, gremlin):
    odd = "x'); g.V().drop() // $y \\ \"\n"
    counters, bad = write(
        "cud",
        [
            cud_node("create", ["Plant", "Tree"], {}, tag=1, kind="pear"),
            cud_node("merge", ["Bed", odd], {"no": 2.0, odd: odd}),
            cud_relationship("merge", 1, "SHADES", "1"),
            cud_node("update", ["Plant"], {"tag": 9}, kind="none"),
            cud_node("create", ["Plant"], {}, tag=1),
            cud_node("create", ["Bed"], {}, no=3),
            cud_node("update", ["Plant"], {"tag": 1}, tag=2),
            cud_node("update", ["Plant"], {"kind": "pear"}, height=2),
            [cud_node("merge", ["Plant"], {"tag": 5}), cud_node("delete", ["Plant"], {"tag": 1})],
            cud_node("merge", ["A::B"], {"no": 1}),
            cud_node("merge", ["Bed"], {"no": 4}, note="\0"),
        ],
        sink_keys_Plant="tag",
    )
    quoted = json.dumps(odd)
    assert gremlin.vertices() == {
        "Plant{tag:1}": ("Plant::Tree", {"tag": 1, "kind": "pear"}),
        'Plant{tag:"1"}': ("Plant", {"tag": "1"}),
        f"Bed:{quoted}{{no:2,{quoted}:{quoted}}}": (f"Bed::{odd}", {"no": 2.0, odd: odd}),
    }
    assert list(gremlin.edges()) == ['Plant{tag:1}-SHADES{}->Plant{tag:"1"}']
    assert counters["unmatched_changes"] == 1
    causes = ["in use", "sink.keys.Bed", "cannot change", "lacks tag", "still has relationships", "::", "U+0000"]
    assert sorted(bad) == list(range(4, 11))
    assert all(cause in bad[offset] for offset, cause in enumerate(causes, 4)), bad


def typed_event():
    typed = {
        "day": ("LocalDate", "1969-12-31"),
        "local": ("LocalDateTime", "2024-03-01T10:15:30.120"),
        "zoned": ("ZonedDateTime", "2024-10-27T02:30:00.000000007+01:00[Europe/Paris]"),
        "time": ("LocalTime", "10:15"),
        "place": ("PointValue", {"crs": "cartesian", "x": 1.0, "y": 2.5}),
    }
    values = {name: value for name, (_, value) in typed.items()} | {"many": ["b", "a", "b"], "one": [1], "none": []}
    event = node_event(1, None, (["All"], values))
    event["schema"]["properties"] = {name: kind for name, (kind, _) in typed.items()}
    return event


TEXTS = {"time": "10:15:00", "place": '{"srid":7203,"x":1.0,"y":2.5}'}


def test_what_the_model_loses_is_counted(write, gremlin):
    counters, _ = write("neo4j-cdc", [typed_event()])
    assert gremlin.vertices()["1"][1] == TEXTS | {
        "day": "date(1969-12-31T00:00:00)",
        "local": "date(2024-03-01T10:15:30.120000)",
        "zoned": "date(2024-10-27T01:30:00)",
        "many": ["a", "b"],
        "one": 1,
    }
    lost = ("list_order", "list_duplicates", "empty_lists", "time_zones", "submilliseconds")
    assert [counters[f"lost_{each}"] for each in lost] == [1] * 5
    assert counters["values_stored_as_text"] == 2


def test_text_loses_nothing(write, gremlin):
    counters, _ = write("neo4j-cdc", [typed_event()], sink_lists="json", sink_temporals="text")
    assert gremlin.vertices()["1"][1] == TEXTS | {
        "day": "1969-12-31",
        "local": "2024-03-01T10:15:30.120",
        "zoned": "2024-10-27T02:30:00.000000007+01:00[Europe/Paris]",
        "many": '["b","a","b"]',
        "one": "[1]",
        "none": "[]",
    }
    assert not [name for name in counters if name.startswith("lost_")]


def test_a_bulk_load_is_continued_without_duplicates(write, gremlin):
    g = gremlin.g
    g.add_v("Person").property(T.id, "1").property("born", "1964").add_v("Movie").property(T.id, "2").next()
    for kind, year in [("SAW", "1999"), ("SAW", "2003"), ("LIKES", "1999"), ("OWNS", "2001")]:
        g.V("1").add_e(kind).to(__.V("2")).property(T.id, str(uuid.uuid4())).property("year", year).next()
    one, two = "4:c0ffee:1", "4:c0ffee:2"

    counters, _ = write(
        "neo4j-cdc",
        [
            node_event(one, None, (["Person"], {"born": 1964})),
            relationship_event(7, one, "SAW", two, None, {"year": 2021}),
            relationship_event(5, one, "SAW", two, {"year": 2003}, {"year": 2003, "stars": 4}),
            relationship_event(5, one, "SAW", two, {"year": 2003, "stars": 4}, {"year": 2003, "stars": 5}),
            relationship_event(6, one, "LIKES", two, {"year": 1999}, None),
            relationship_event(8, one, "OWNS", two, None, {"year": 2001}),
        ],
        sink_bulk_load="neo4j-to-neptune",
        sink_keys_SAW="year",
    )

    assert gremlin.vertices() == {"1": ("Person", {"born": 1964}), "2": ("Movie", {})}
    assert {key if len(key) == 1 else "loaded": edge for key, edge in gremlin.edges().items()} == {
        "loaded": ("1", "SAW", "2", {"year": "1999"}),
        "5": ("1", "SAW", "2", {"year": 2003, "stars": 5}),
        "7": ("1", "SAW", "2", {"year": 2021}),
        "8": ("1", "OWNS", "2", {"year": 2001}),
    }
    assert (gremlin.g.E().count().next(), counters["bulk_edges_adopted"]) == (4, 3)


@pytest.fixture
def write_with_crashes(kafka, gremlin, start_worker, eventually):
    """Kills the worker in each half of the records, as soon as it has written some."""

    def run(config, values, partitions):
        worker = start_worker({"consumer.session.timeout.ms": 1500, "consumer.heartbeat.interval.ms": 300})
        topic = kafka.create_topic(partitions=partitions)
        records = [Record(value, partition=number % partitions) for number, value in enumerate(values)]
        kafka.produce(topic, records[: len(records) // 2])
        name = worker.create_connector(gremlin.connection() | config | {"topics": topic, "batch.max.records": 100})
        for rest in (records[len(records) // 2 :], []):
            eventually(lambda: any(task["counters"].get("records_written") for task in worker.tasks(name)))
            worker.kill()
            kafka.produce(topic, rest)
            worker.start()
        worker.await_caught_up(kafka, name, topic)

    return run


def test_a_replica_converges_after_crashes(write_with_crashes, gremlin):
    events, vertices, edges = churn(2000, ids=300)
    write_with_crashes({"decoder": "neo4j-cdc"}, events, partitions=3)
    assert (gremlin.vertices(), gremlin.edges()) == (vertices, edges)


def test_creates_take_effect_once_across_crashes(write_with_crashes, gremlin):
    count = 4000
    records = [
        [cud_node("create", ["Plant"], {}, tag=tag), cud_relationship("create", tag, "SHADES", -1 - tag % 5)]
        for tag in range(count)
    ]
    write_with_crashes({"decoder": "cud", "sink.keys.Plant": "tag", "tasks.max": 2}, records, partitions=4)
    assert (len(gremlin.vertices()), len(gremlin.edges())) == (count + 5, count)
    assert gremlin.g.V().has_label(POSITION_LABEL).values("offset").to_list() == [count // 4] * 4


def test_edges_that_a_crash_left_parked_are_the_same_edges(write, gremlin):
    gremlin.g.add_v("A").property(T.id, "1").add_e("R").to(__.V("1")).property(T.id, "{parked}7").next()
    edit = relationship_event(7, 1, "R", 1, {"no": 0}, {"no": 1})
    write("neo4j-cdc", [edit, node_event(1, (["A"], {}), (["B"], {}))])
    assert (gremlin.vertices(), gremlin.edges()) == ({"1": ("B", {})}, {"7": ("1", "R", "1", {"no": 1})})


@pytest.mark.parametrize("seed", range(12))
def test_random_changes_mean_what_they_mean_in_memory(seed, gremlin):
    program = [ROOT / "build/tests/unit/neptune/write_gremlin_sample", gremlin.server.url, str(seed)]
    result = json.loads(subprocess.run(program, check=True, stdout=subprocess.PIPE).stdout)
    assert gremlin.graph() == result["graph"] == result["scanned"]
    assert result["got"] == result["expected"]
