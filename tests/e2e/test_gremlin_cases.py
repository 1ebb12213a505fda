"""The decoder cases of tests/cases give their graphs on Gremlin too, wherever the id rule can express them."""

import json
import re

import pytest
from gremlin_python.process.traversal import T

from stack.cases import cases
from stack.events import cud_node
from stack.kafka_client import Record, unique_name

KEYS = {"Plant": "tag", "Bed": "no"}

# Each gives one node two ids, two nodes one id, or a label that is created two sets of keys.
INEXPRESSIBLE = (
    "two keys name",
    "changes the key",
    "a key changes",
    "one key matches two",
    "label subsets",
    "first label",
    "each node operation",
)


def native(config):
    """What the current connector's class makes of these keys."""

    def pattern_mode(part):
        return "merge" if config.get(f"neo4j.pattern.merge-{part}-properties") == "true" else "replace"

    events = {"decoder": "neo4j-cdc", "properties": "diff", "labels": "merge", "streams.temporals": "text"}
    by_schema = {"strategy": "schema", "keys": "all", "ends": "match", "parallel.relationships": "merge-equal"}
    options = {
        "neo4j.cud.topics": {"decoder": "cud", "relationship.matches": "one"},
        "neo4j.cdc.source-id.topics": events,
        "neo4j.cdc.schema.topics": events | by_schema,
        "neo4j.pattern.topic.TOPIC": {
            "decoder": "pattern",
            "pattern": config.get("neo4j.pattern.topic.TOPIC"),
            "node.properties": pattern_mode("node"),
            "relationship.properties": pattern_mode("relationship"),
            "end.properties": "replace" if config.get("neo4j.pattern.merge-node-properties") == "false" else "merge",
        },
    }
    chosen = next((options[key] for key in options if key in config), {})
    return {key if key == "decoder" else f"decoder.{key}": value for key, value in chosen.items()}


CASES = cases(lambda case: native(case["config"]) and not any(words in case["name"] for words in INEXPRESSIBLE))


def as_cud(neo4j, setup):
    """Operations that make what the Cypher makes."""

    def end(labels, values):
        label = next(label for label in labels if label in KEYS)
        return {"labels": [label], "ids": {KEYS[label]: values[KEYS[label]]}}

    for statement in setup:
        neo4j.run(statement)
    nodes = neo4j.value("MATCH (n) RETURN collect([labels(n), properties(n)])")
    relationships = neo4j.value(
        "MATCH (a)-[r]->(b) RETURN collect([[labels(a), a {.*}], type(r), r {.*}, [labels(b), b {.*}]])"
    )
    return [cud_node("create", labels, {}) | {"properties": values} for labels, values in nodes] + [
        {"type": "relationship", "op": "create", "rel_type": kind, "properties": values, "from": end(*a), "to": end(*b)}
        for a, kind, values, b in relationships
    ]


def stored(line):
    """A line of a case as the Gremlin sink stores it."""
    line = re.sub(r', sourceId: "\w+"|sourceId: "\w+", | \{sourceId: "\w+"\}|:SourceEvent', "", line)
    line = re.sub(r"(?<=: )\[[^]]*]", lambda found: json.dumps(found[0].replace(", ", ",")), line)
    point = r"point\((\d+), ([^,)]+), ([^,)]+)(?:, ([^)]+))?\)"
    return re.sub(
        point, lambda p: json.dumps(f'{{"srid":{p[1]},"x":{p[2]},"y":{p[3]}{f',"z":{p[4]}' * bool(p[4])}}}'), line
    )


@pytest.mark.parametrize("case", CASES)
def test_case(case, request, kafka, gremlin, worker):
    if "setup" in case and "source id" in case["name"]:
        [[label, values]] = [
            [n["labels"], n["properties"]] for n in as_cud(request.getfixturevalue("neo4j"), case["setup"])
        ]
        label = "::".join(sorted(set(label) - {"SourceEvent"})) or "vertex"
        gremlin.g.merge_v({T.id: values.pop("sourceId"), T.label: label, **values}).next()
        case = {key: case[key] for key in case if key != "setup"}
    common = gremlin.connection() | {"sink.lists": "json"}
    if "setup" in case:
        common |= {f"sink.keys.{label}": KEYS[label] for label in KEYS}
        topic = kafka.create_topic()
        kafka.produce(topic, as_cud(request.getfixturevalue("neo4j"), case["setup"]))
        worker.await_caught_up(kafka, worker.create_connector(common | {"topics": topic, "decoder": "cud"}), topic)

    topic, dead_letter_topic = kafka.create_topic(), unique_name("dead")
    kafka.produce(topic, [Record(**record) for record in case["records"]])
    config = {key: value for key, value in case["config"].items() if key.startswith("key.")}
    config |= common | native(case["config"]) | {"topics": topic, "errors.tolerance": "all"}
    config |= {
        "errors.deadletterqueue.topic.name": dead_letter_topic,
        "errors.deadletterqueue.context.headers.enable": True,
    }
    worker.await_caught_up(kafka, worker.create_connector(config), topic, timeout=30)

    letters = kafka.dead_letters(dead_letter_topic)
    assert sorted(int(letter["offset"]) for letter in letters) == case["bad"], letters
    assert sorted(gremlin.graph()) == sorted(map(stored, case["graph"]))
