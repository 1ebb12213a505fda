"""The forms of change events and CUD that tests/cases leaves out. Neo4j's own constructors give the right values."""

import json

import jsonschema
import pytest

from stack.paths import ROOT
from stack.rendering import render_value

NAMESPACE = "org.neo4j.connectors.kafka."


def struct(fields, name=None):
    listed = [schema | {"field": field} for field, schema in fields.items()]
    return {"type": "struct", "optional": True, "name": name, "fields": listed}


def scalar(kind, name=None):
    return {"type": kind, "optional": True, "name": name and NAMESPACE + name}


def array(items):
    return {"type": "array", "optional": True, "items": items}


STRING, INTEGER, FLOAT = scalar("string"), scalar("int64"), scalar("double")
DURATION = struct(dict.fromkeys(["months", "days", "seconds", "nanoseconds"], INTEGER), NAMESPACE + "Duration")
POINT = struct({"dimension": INTEGER, "srid": INTEGER, "x": FLOAT, "y": FLOAT, "z": FLOAT}, NAMESPACE + "Point")

# By Java's name: the EXTENDED names of a value and of a list, the Cypher function and a value in Java's form.
TEMPORALS = {
    "LocalDate": ("TLD", "LTLD", "date", "1969-12-31"),
    "LocalTime": ("TLT", "LTLT", "localtime", "10:15"),
    "OffsetTime": ("TOT", "LTOT", "time", "10:15:30.000000001-03:30"),
    "LocalDateTime": ("TLDT", "LTLDT", "localdatetime", "2024-03-01T10:15:30.120"),
    "ZonedDateTime": ("TZDT", "LZDT", "datetime", "2024-10-27T02:30+01:00[Europe/Paris]"),
}

# By EXTENDED name: the COMPACT schema, the JSON and the Cypher.
SAMPLES = {"BA": (scalar("bytes"), "AP8=", "$bytes")}
for one, many, schema, value, cypher in [
    ("B", "LB", scalar("boolean"), True, "true"),
    ("I64", "LI64", INTEGER, 2**53 + 1, "9007199254740993"),
    ("F64", "LF64", FLOAT, 2.0, "2.0"),
    ("S", "LS", STRING, "2024-03-01", "'2024-03-01'"),
    (
        "TD",
        "LTD",
        DURATION,
        {"months": 14, "days": 3, "seconds": 5, "nanoseconds": 7},
        "duration('P14M3DT5.000000007S')",
    ),
    (
        "SP",
        "LSP",
        POINT,
        {"dimension": 2, "srid": 4326, "x": 12.5, "y": 55.5, "z": None},
        "point({longitude: 12.5, latitude: 55.5})",
    ),
    *((a, b, scalar("string", java), text, f"{make}('{text}')") for java, (a, b, make, text) in TEMPORALS.items()),
]:
    SAMPLES |= {one: (schema, value, cypher), many: (array(schema), [value], f"[{cypher}]")}

WRAPPER = struct(
    {"type": STRING} | {name: sample[0] for name, sample in SAMPLES.items()}, NAMESPACE + "Neo4jPropertyType"
)


def wrapped(name):
    return dict.fromkeys(SAMPLES) | {"type": name, name: SAMPLES[name][1]}


def capture_events(mode):
    """A node is created with every type and one more property, which a DIFF removes. Gives a schema and events."""
    if mode == "EXTENDED":
        values, key_schema = {name: wrapped(name) for name in SAMPLES}, WRAPPER
        properties = {"type": "map", "keys": STRING, "values": WRAPPER}
    else:
        values, key_schema = {name: sample[1] for name, sample in SAMPLES.items()}, INTEGER
        properties = struct({name: sample[0] for name, sample in SAMPLES.items()} | {"gone": STRING})
    state = struct({"labels": array(STRING), "properties": properties})
    body = dict.fromkeys(["elementId", "eventType", "operation"], STRING) | {
        "labels": array(STRING),
        "keys": struct({"Plant": array(struct({"I64": key_schema}))}),
        "state": struct({"before": state, "after": state}),
    }

    def event(operation, before, after):
        node = {
            "elementId": "4:x:1",
            "eventType": "NODE",
            "labels": ["Plant"],
            "keys": {"Plant": [{"I64": values["I64"]}]},
        }
        change = {"operation": operation, "state": {"before": before, "after": after}}
        return {"metadata": {"captureMode": "DIFF"}, "event": node | change}

    gone = {"gone": values["S"]}
    return struct({"metadata": struct({"captureMode": STRING}), "event": struct(body)}), [
        event("CREATE", None, {"labels": ["Plant"], "properties": values | gone}),
        event("UPDATE", {"labels": [], "properties": gone}, {"labels": ["Tree"], "properties": {}}),
    ]


def streams_event(payload, schema):
    return {"meta": {"operation": "created"}, "payload": payload, "schema": schema}


def streams_node(number, properties, schema):
    after = {"labels": ["Plant"], "properties": properties}
    return streams_event({"id": str(number), "type": "node", "before": None, "after": after}, schema)


def validate(schema_name, messages):
    validator = jsonschema.Draft4Validator(json.loads((ROOT / f"schemas/{schema_name}.schema.json").read_text()))
    validator.check_schema(validator.schema)
    for message in messages:
        validator.validate(message)


@pytest.fixture
def deliver(kafka, neo4j, worker):
    def run(records, config):
        topic = kafka.create_topic()
        kafka.produce(topic, records)
        worker.await_caught_up(kafka, worker.create_connector(neo4j.connection() | {"topics": topic} | config), topic)

    return run


def assert_properties(neo4j, label, expected):
    """`expected` gives the Cypher of each property of the only node with that label."""
    stored = neo4j.value(f"MATCH (n:{label}) RETURN properties(n)")
    stored.pop("sourceId", None)
    right = neo4j.value(f"RETURN {{{', '.join(map(': '.join, expected.items()))}}}", bytes=b"\0\xff")
    assert {name: render_value(stored[name]) for name in stored} == {name: render_value(right[name]) for name in right}


@pytest.mark.parametrize("strategy", ["source-id", "schema"])
@pytest.mark.parametrize("has_schema", [True, False], ids=["envelope", "schemaless"])
@pytest.mark.parametrize("mode", ["EXTENDED", "COMPACT"])
def test_neo4j_5_values_keep_their_types(mode, has_schema, strategy, deliver, neo4j):
    schema, events = capture_events(mode)
    validate("neo4j-cdc-event", events)
    converter = {"value.converter": "JsonConverter", "value.converter.schemas.enable": str(has_schema).lower()}
    deliver(
        [{"schema": schema, "payload": event} if has_schema else event for event in events],
        {"decoder": "neo4j-cdc", "decoder.strategy": strategy} | converter,
    )

    expected = {name: sample[2] for name, sample in SAMPLES.items()}
    if mode == "COMPACT" and not has_schema:
        unnamed = ["BA", *(name for temporal in TEMPORALS.values() for name in temporal[:2])]
        expected |= {name: json.dumps(SAMPLES[name][1]) for name in unnamed}
    assert_properties(neo4j, "Plant:Tree", expected)


def test_streams_values_keep_their_types(deliver, neo4j):
    point = {"crs": "wgs-84-3d", "longitude": 12.5, "latitude": 55.5, "height": 3.0}
    samples = {java: (text, f"{make}('{text}')") for java, (_, _, make, text) in TEMPORALS.items()}
    samples["PointValue"] = (point, "point({longitude: 12.5, latitude: 55.5, height: 3.0})")
    properties, types, expected = {}, {}, {}
    for java, (value, cypher) in samples.items():
        properties |= {java: value, f"{java}s": [value]}
        types |= {java: java, f"{java}s": f"{java}[]"}
        expected |= {java: cypher, f"{java}s": f"[{cypher}]"}
    events = [streams_node(1, properties, {"properties": types, "constraints": []})]
    validate("streams-event", events)
    deliver(events, {"decoder": "neo4j-cdc"})
    assert_properties(neo4j, "Plant", expected)


def test_events_of_old_plugins_are_read_and_their_points_corrected(deliver, neo4j):
    first_schema = {"properties": [], "constraints": None}
    swapped = {"crs": "wgs-84", "latitude": 12.5, "longitude": 55.5}
    ends = {"start": {"id": "1", "labels": ["Plant"]}, "end": {"id": "2", "labels": ["Plant"]}}
    events = [
        streams_event(
            {"id": "9", "type": "relationship", "label": "NEAR", "after": {"properties": {}}} | ends, first_schema
        ),
        streams_node(1, {"at": swapped}, first_schema),
        streams_node(2, {"at": swapped | {"height": None}}, {"properties": {"at": "PointValue"}, "constraints": []}),
    ]
    validate("streams-event", events)
    deliver(events, {"decoder": "neo4j-cdc"})
    first, second = (f'(:Plant:SourceEvent {{at: point(4326, 12.5, 55.5), sourceId: "{number}"}})' for number in (1, 2))
    assert neo4j.graph() == [first, second, f'{first}-[:NEAR {{sourceId: "9"}}]->{second}']


@pytest.mark.parametrize("key", ["_id", "_elementId"])
def test_cud_finds_elements_by_the_targets_own_ids(key, deliver, neo4j):
    has_element_ids = not neo4j.value("CALL dbms.components() YIELD versions RETURN versions[0] LIMIT 1").startswith(
        "4."
    )
    own_id = "id({})" if key == "_id" else "elementId({})" if has_element_ids else "toString(id({}))"
    listed = ", ".join(own_id.format(name) for name in "abcrs")
    found = neo4j.value(f"CREATE (a:A)-[r:KEPT]->(b:B), (a)-[s:GONE]->(b), (c:C) RETURN [{listed}]")
    a, b, c, kept, gone = ({"ids": {key: each}} for each in found)
    relationship = {"type": "relationship", "from": a, "to": b}
    messages = [
        {"type": "node", "op": "update", "properties": {"v": 1}} | a,
        {"type": "node", "op": "delete"} | c,
        relationship | {"op": "update", "rel_type": "KEPT", "properties": {"v": 2}} | kept,
        relationship | {"op": "delete", "rel_type": "GONE"} | gone,
        relationship | {"op": "merge", "rel_type": "NEW"},
    ]
    validate("cud", messages)
    deliver(messages, {"decoder": "cud"})
    assert neo4j.graph() == ["(:A {v: 1})", "(:B)", "(:A {v: 1})-[:KEPT {v: 2}]->(:B)", "(:A {v: 1})-[:NEW]->(:B)"]
