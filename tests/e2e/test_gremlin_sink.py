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
from stack.relay import Relay
from stack.waiting import eventually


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


def test_a_label_is_named_in_one_way(write, gremlin):
    pear = cud_node("merge", ["Plant", "Tree"], {"tag": 7}, name="pear")
    others = [
        cud_node("merge", ["Plant"], {"tag": 7}),
        cud_node("update", ["Plant", "Tree"], {"name": "pear"}, height=2),
        cud_relationship("merge", 7, "SHADES", 7),
        cud_node("merge", ["Movie"], {"title": "Up"}),
    ]
    write("neo4j-cdc", [node_event(1, None, (["Movie"], {"title": "Up"}))])
    # The second connector knows only what the graph shows.
    for shrub in (1, 2):
        _, bad = write("cud", [pear] * (shrub == 1) + [*others, cud_node("merge", ["Plant", "Shrub"], {"no": shrub})])
        assert ["another kind of id" in cause for cause in bad.values()] == [True] * 4
    assert sorted(gremlin.vertices()) == ["1", "Plant:Shrub{no:1}", "Plant:Shrub{no:2}", "Plant:Tree{tag:7}"]

    assert write("cud", others[:1], sink_ids_mixed=True)[1] == {}
    assert "Plant{tag:7}" in gremlin.vertices()


def load_edges(gremlin, *years):
    """As neo4j-to-neptune does."""
    gremlin.g.add_v("Person").property(T.id, "1").property("born", "1964").add_v("Movie").property(T.id, "2").next()
    for year in map(str, years):
        gremlin.g.V("1").add_e("SAW").to(__.V("2")).property(T.id, str(uuid.uuid4())).property("year", year).next()


def saw(key, before, after, second=0):
    states = (year and {"year": year} for year in (before, after))
    event = relationship_event(key, "4:c0ffee:1", "SAW", "4:c0ffee:2", *states)
    event["meta"]["timestamp"] = second * 1000
    return event


def years_seen(gremlin):
    return sorted((key if len(key) == 1 else "loaded", edge[3]["year"]) for key, edge in gremlin.edges().items())


BULK = {"sink_bulk_load": "neo4j-to-neptune"}


def test_a_bulk_load_is_continued_from_the_time_of_its_export(write, gremlin):
    load_edges(gremlin, 1999, 2001, 2003, 2005)
    events = [
        saw(4, None, 2005, second=5),
        saw(9, 2007, None, second=6),
        node_event("4:c0ffee:1", None, (["Person"], {"born": 1964})) | {"meta": saw(0, None, 1, second=15)["meta"]},
        saw(7, None, 1999, second=25),
        saw(5, 2003, 2001, second=26),
        saw(6, 2005, None, second=27),
    ]
    counters, bad = write(
        "neo4j-cdc", events, decoder_export_period="1970-01-01T00:00:10Z/1970-01-01T00:00:20Z", **BULK
    )
    assert gremlin.vertices() == {"1": ("Person", {"born": 1964}), "2": ("Movie", {})}
    assert years_seen(gremlin) == [("5", 2001), ("7", 1999), ("loaded", "1999"), ("loaded", "2001")]
    assert (bad, counters["bulk_edges_adopted"], counters["events_before_export"]) == ({}, 2, 2)


@pytest.mark.parametrize(
    ("settings", "years", "refused"),
    [
        ({}, [("loaded", "1999")], 2),
        ({"sink_keys_SAW": "year"}, [("7", 2021), ("8", 1999)], 0),
        ({"sink_bulk_parallel_edges": False}, [("7", 2021), ("8", 1999)], 0),
    ],
)
def test_a_relationship_that_may_be_a_loaded_edge_is_not_guessed(settings, years, refused, write, gremlin):
    load_edges(gremlin, 1999)
    _, bad = write("neo4j-cdc", [saw(7, None, 2021), saw(8, None, 1999)], **BULK, **settings)
    assert years_seen(gremlin) == years
    assert ["decoder.export.period" in cause for cause in bad.values()] == [True] * refused


@pytest.mark.parametrize("positions", ["auto", "always"])
def test_a_graph_that_is_restored_stops_its_task_or_is_mended(positions, kafka, gremlin, worker, tmp_path):
    topic, backup = kafka.create_topic(), str(tmp_path / "graph.json")

    def send(*values):
        kafka.produce(topic, [node_event(key, None, (["A"], {"no": no})) for key, no in values])

    with Relay(gremlin.server.port) as relay:
        config = {"topics": topic, "decoder": "neo4j-cdc", "sink.positions": positions, "errors.retry.delay.max.ms": 30}
        name = worker.create_connector(
            gremlin.connection() | config | {"sink.endpoint": f"ws://127.0.0.1:{relay.port}"}
        )
        send((1, 1))
        worker.await_caught_up(kafka, name, topic)
        gremlin.g.io(backup).write().to_list()
        send((1, 2))
        worker.await_caught_up(kafka, name, topic)

        relay.is_down = True
        send((2, 1))
        eventually(lambda: worker.tasks(name)[0].get("waiting_for"))
        gremlin.wipe()
        gremlin.g.io(backup).read().to_list()
        relay.is_down = False
        if positions == "auto":
            assert "the vertex 1 is no longer as this task left it" in worker.await_state(name, "FAILED")["trace"]
            return
        worker.await_caught_up(kafka, name, topic)
    assert gremlin.vertices() == {"1": ("A", {"no": 2}), "2": ("A", {"no": 1})}


@pytest.fixture
def write_with_crashes(kafka, gremlin, start_worker):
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
