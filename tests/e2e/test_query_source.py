"""The source that polls Neo4j with a query."""

import io
import json

import fastavro
import pytest
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

from stack.neo4j_client import CURRENT_SOURCE_CLASS, LEGACY_SOURCE_CLASS
from stack.paths import ROOT
from stack.registry_stand_in import RegistryStandIn
from stack.relay import Relay

T = 1_700_000_000_000
ROWS = "MATCH (n:Row) WHERE n.timestamp > $lastCheck RETURN n.id AS id, n.timestamp AS timestamp"


@pytest.fixture
def topic(kafka):
    return kafka.create_topic()


@pytest.fixture
def values(kafka, topic, eventually):
    """Waits for that many records, and gives all that the topic has."""

    def read(count):
        eventually(lambda: kafka.end_offsets(topic)[0] >= count)
        return [json.loads(record.value) for record in kafka.read(topic)]

    return read


def native(neo4j, topic, query=ROWS, **options):
    options = {"start_from": "EARLIEST", "poll_interval": "20", "payload_mode": "COMPACT"} | options
    own = {f"source.{name.replace('_', '.')}": value for name, value in options.items()}
    return neo4j.source("neo4j-query") | {"source.topic": topic, "source.query": query} | own


def legacy(neo4j, topic, query=ROWS):
    own = {"topic": topic, "neo4j.source.query": query, "neo4j.streaming.poll.interval.msecs": "20"}
    return neo4j.connection(LEGACY_SOURCE_CLASS) | own | {"value.converter": "StringConverter"}


def add(neo4j, first, last, stamp):
    neo4j.run(f"UNWIND range({first}, {last}) AS id CREATE (:Row {{id: id, timestamp: {stamp}}})")


def ids(rows):
    return sorted(row["id"] for row in rows)


def avro_rows(kafka, topic, registry):
    official = AvroDeserializer(registry.client())
    records = kafka.read(topic)
    rows = [official(record.value, SerializationContext(topic, MessageField.VALUE)) for record in records]
    assert rows == [official(record.key, SerializationContext(topic, MessageField.KEY)) for record in records]
    return rows


def test_the_example_writes_avro_that_the_official_deserializer_reads(neo4j, worker, kafka, topic, eventually):
    create = "CREATE (:TestSource {name: 'Pear', surname: 'Williams', timestamp: $at}), (:TestSource {timestamp: $at})"
    neo4j.run(create, at=(at := 4_000_000_000_000))
    text = (ROOT / "examples/neo4j-query/avro-source.json").read_text()
    with RegistryStandIn() as registry:
        for written, ours in {
            "http://localhost:8081": registry.url,
            "bolt://localhost:7687": neo4j.uri,
            '"password"': f'"{neo4j.password}"',
            "my-topic": topic,
        }.items():
            text = text.replace(written, ours)
        assert worker.post_connector_text(text).status_code == 201
        eventually(lambda: kafka.end_offsets(topic)[0] == 2)
        assert sorted(avro_rows(kafka, topic, registry), key=lambda row: row["name"] or "") == [
            {"name": None, "surname": None, "timestamp": at},
            {"name": "Pear", "surname": "Williams", "timestamp": at},
        ]
        assert len(registry.subjects[f"{topic}-value"]) == 1


@pytest.mark.parametrize("mode", ["LEGACY", "EXTENDED"])
def test_nulls_and_unlike_maps_only_add_optional_fields(mode, neo4j, worker, kafka, topic, eventually):
    query = """UNWIND [{l: [{a: 1}]}, {n: 7, l: [{a: 2}, {b: 'x'}]}, {l: []}, {l: [{b: null}]}] AS row
        WITH row WHERE 1 > $lastCheck RETURN row.n AS n, row.l AS l, 1 AS timestamp"""
    with RegistryStandIn() as registry:
        avro = registry.converter("Avro") | registry.converter("Avro", "key")
        worker.create_connector(native(neo4j, topic, query, payload_mode=mode, batch_size="1") | avro)
        eventually(lambda: kafka.end_offsets(topic)[0] == 4)
        rows = avro_rows(kafka, topic, registry)
        versions = [json.loads(each["schema"]) for each in registry.subjects[f"{topic}-value"]]

    def plain(value):
        if isinstance(value, dict):
            return value[value["type"]] if "type" in value else {name: plain(each) for name, each in value.items()}
        return list(map(plain, value)) if isinstance(value, list) else value

    assert [(row.get("n"), row["l"]) for row in plain(rows)] == [
        (None, [{"a": 1}]),
        (7, [{"a": 2, "b": None}, {"a": None, "b": "x"}]),
        (None, []),
        (None, [{"a": None, "b": None}]),
    ]
    # What a registry asks of a new version by default: that it can read the data of the one before.
    old, new = versions
    first = io.BytesIO(kafka.read(topic)[0].value[5:])
    assert plain(fastavro.schemaless_reader(first, old, new)) == {"n": None, "l": [{"a": 1, "b": None}], "timestamp": 1}


def test_rows_that_share_a_timestamp_or_come_late_are_delivered_once(neo4j, worker, topic, values, eventually):
    add(neo4j, 0, 2999, f"{T} + id % 3")
    query = ROWS + ", datetime.realtime() AS readAt"
    name = worker.create_connector(native(neo4j, topic, query, batch_size="700"))
    assert ids(values(3000)) == list(range(3000))

    add(neo4j, 3000, 3000, T + 2)
    add(neo4j, 3001, 3001, T + 2 - 10_000)
    assert ids(values(3002)) == list(range(3002))
    eventually(lambda: worker.tasks(name)[0]["counters"]["records_written"] == 3002)
    worker.stop()
    add(neo4j, 3002, 3002, T)
    worker.start()
    add(neo4j, 3003, 3003, T + 3)
    eventually(lambda: 3003 in ids(values(3004)))
    assert ids(values(3004)) == list(range(3004))


@pytest.mark.parametrize("crashes", [False, True], ids=["outage", "crash"])
def test_a_large_result_that_is_cut_short_loses_nothing(crashes, neo4j, worker, topic, values, eventually):
    count = 45_000
    query = f"UNWIND range(0, {count - 1}) AS id WITH id, {T} - id * 7919 % 50000 * 1000 AS timestamp"
    query += " WHERE timestamp > $lastCheck RETURN id, timestamp"
    with Relay(neo4j.server.port) as relay:
        # Ten reads of 64 KiB cannot hold the result. After them the server seems to be down.
        passed = iter(range(10))
        relay.cuts = lambda is_reply: is_reply and next(passed, None) is None
        name = worker.create_connector(
            native(neo4j, topic, query, batch_size="100", endpoint=f"bolt://127.0.0.1:{relay.port}")
        )
        eventually(lambda: worker.tasks(name)[0].get("waiting_for"))
        if crashes:
            worker.kill()
        assert len(values(0)) < count
        relay.cuts = lambda _: False
        worker.start()
        eventually(lambda: len(set(ids(values(count)))) == count)
    assert crashes or len(values(count)) == count


@pytest.mark.parametrize(
    ("query", "ties"),
    [
        (ROWS + " ORDER BY timestamp LIMIT 100", 300),
        (ROWS.replace("RETURN", "WITH n ORDER BY n.timestamp LIMIT 100 RETURN"), 30),
    ],
    ids=["last", "inner"],
)
def test_a_limit_hides_no_row(query, ties, neo4j, worker, topic, values):
    add(neo4j, 0, 999, f"{T} + id / {ties}")
    worker.create_connector(native(neo4j, topic, query))
    assert ids(values(1000)) == list(range(1000))


def test_a_whole_node_is_avro_once_its_names_are_scrubbed(neo4j, worker, kafka, topic, eventually):
    add(neo4j, 1, 1, T)
    with RegistryStandIn() as registry:
        config = native(neo4j, topic, ROWS + ", n") | registry.converter("Avro") | registry.converter("Avro", "key")
        assert "scrub.invalid.names=true" in worker.await_state(worker.create_connector(config), "FAILED")["trace"]
        worker.create_connector(config | {f"{part}.converter.scrub.invalid.names": "true" for part in ("key", "value")})
        eventually(lambda: kafka.end_offsets(topic)[0] == 1)
        assert avro_rows(kafka, topic, registry)[0]["n"]["x_3Clabels_3E"] == ["Row"]


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ({"neo4j.start-from": "EARLIEST"}, [1, 2, 3]),
        ({"neo4j.start-from": "USER_PROVIDED", "neo4j.start-from.value": T + 1}, [2, 3]),
        ({}, [3]),
    ],
)
def test_the_current_class_starts_where_it_is_told(start, expected, neo4j, worker, topic, values):
    add(neo4j, 1, 2, f"{T} + id")
    add(neo4j, 3, 3, "timestamp() + 3600000")
    own = {"neo4j.query": ROWS, "neo4j.query.topic": topic}
    worker.create_connector(neo4j.connection(CURRENT_SOURCE_CLASS) | own | start)
    assert sorted(row["id"]["I64"] for row in values(len(expected))) == expected


@pytest.mark.parametrize("streaming_property", ["timestamp", ""])
def test_the_legacy_class_misses_nothing_while_it_is_down(
    streaming_property, neo4j, worker, kafka, topic, values, eventually
):
    add(neo4j, 0, 0, T)
    name = worker.create_connector(legacy(neo4j, topic) | {"neo4j.streaming.property": streaming_property})
    state = worker.folder / "state"
    eventually(lambda: any("lastCheck" in file.read_text() for file in state.glob("offsets/*.json")))
    worker.kill()
    add(neo4j, 1, 2, "timestamp()")
    worker.start()
    assert ids(values(2)) == [1, 2]
    add(neo4j, 3, 3, "timestamp()")
    assert ids(values(3)) == [1, 2, 3]
    assert all(record.key == record.value for record in kafka.read(topic))
    worker.raise_if_failed(name)


def test_an_edited_config_does_not_skip_to_now(neo4j, worker, topic, values, eventually):
    def edit(changes):
        worker.call("PUT", f"/connectors/{name}/stop")
        eventually(lambda: not worker.tasks(name))
        add(neo4j, 1, 1, T + 1)
        worker.call("PATCH", f"/connectors/{name}/config", changes)
        worker.call("PUT", f"/connectors/{name}/resume")

    add(neo4j, 0, 0, T)
    name = worker.create_connector(native(neo4j, topic))
    values(1)
    edit({"source.start.from": "NOW", "source.query": ROWS + " ORDER BY id"})
    eventually(lambda: 1 in ids(values(2)))
    edit({"source.streaming.property": "id"})
    assert "reset the connector's offsets" in worker.await_state(name, "FAILED")["trace"]


def test_each_payload_mode_has_its_form(neo4j, worker, kafka, eventually):
    [ends] = neo4j.run("CREATE (a:A {x: 1})-[r:R {y: 2.5}]->(b) RETURN id(a) AS a, id(r) AS r, id(b) AS b")
    query = """MATCH p = (a:A)-[r]->() WHERE 1 > $lastCheck RETURN 1 AS timestamp, a, r, p, null AS nothing,
        localdatetime('2024-03-01T10:15') AS at, duration('P1D') AS span, point({x: 1, y: 2}) AS place,
        [1, 'a'] AS mix"""

    def row(mode):
        topic = kafka.create_topic()
        worker.create_connector(native(neo4j, topic, query, payload_mode=mode))
        return json.loads(eventually(lambda: kafka.read(topic))[0].value)

    node = {"<id>": ends["a"], "<labels>": ["A"], "x": 1}
    relationship = {"<id>": ends["r"], "<type>": "R", "y": 2.5}
    compact, old, text, extended = row("COMPACT"), row("LEGACY"), json.loads(row("RAW_JSON_STRING")), row("EXTENDED")
    assert compact.pop("p")["relationships"] == [compact["r"]]
    assert compact == {
        "timestamp": 1,
        "a": node,
        "r": relationship | {"<start.id>": ends["a"], "<end.id>": ends["b"]},
        "nothing": None,
        "at": "2024-03-01T10:15:00",
        "span": {"months": 0, "days": 1, "seconds": 0, "nanoseconds": 0},
        "place": {"dimension": 2, "srid": 7203, "x": 1.0, "y": 2.0, "z": None},
        "mix": {"e0": 1, "e1": "a"},
    }
    assert text.pop("p")["nodes"][0] == old.pop("p")["nodes"][0] == node
    assert old == compact | {
        "r": relationship | {"<source.id>": ends["a"], "<target.id>": ends["b"]},
        "at": "2024-03-01T10:15",
        "span": "P0M1DT0S",
        "place": {"crs": "cartesian", "x": 1.0, "y": 2.0},
    }
    assert text == old | {"mix": [1, "a"]}
    assert (extended["a"]["<labels>"], extended["a"]["x"]["I64"]) == (["A"], 1)
    assert (extended["at"]["type"], extended["at"]["TLDT"]) == ("TLDT", "2024-03-01T10:15:00")


def test_a_query_that_cannot_work_fails_with_its_cause(neo4j, worker, topic):
    for query, cause in {
        "RETURN $lastCheck AS stamp": 'is not among the query\'s columns, which are ["stamp"]',
        "RETURN $lastCheck, date() AS timestamp": "is a date, and must be an integer",
        "RETURN $lastCheck AS timestamp, n": "Variable `n` not defined",
        "UNWIND [1, 0] AS n RETURN $lastCheck / n AS timestamp": "by zero",
        "CREATE (n) RETURN $lastCheck AS timestamp": "read access mode",
    }.items():
        assert cause in worker.await_state(worker.create_connector(native(neo4j, topic, query)), "FAILED")["trace"]
    assert neo4j.graph() == []
