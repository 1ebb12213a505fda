"""Names and values that are written to break out of a query, a log line or a metric."""

import json

import pytest
from prometheus_client.parser import text_string_to_metric_families

from stack.kafka_client import unique_name

FORGED = '\n2030-01-01T00:00:00.000+00:00 error forged\r\x1b[2J\x9b2J"} 1\nforged_total{a="\\'
TEXTS = [
    "a`]->() DETACH DELETE n //",
    "\\u0060}) DETACH DELETE n /*",
    "\\uuu0060\\\\u0060\\U00000060\\",
    "'); g.V().drop().iterate(); //${1+1}\"",
    "$rows {} %s {0} \u2028\U0001f333",
    FORGED,
]


def records_with(text):
    def end(key, op="match"):
        return {"labels": [text], "ids": {text: key}, "op": op}

    link = {"type": "relationship", "rel_type": text, "from": end(text), "to": end("other", "merge")}
    link["ids"] = {text: text}
    node = {"type": "node", "op": "merge", "labels": [text]}
    return [
        node | {"ids": {text: text}, "properties": {f"p{text}": text}},
        node | {"ids": {text: "gone"}, "properties": {}},
        link | {"op": "merge", "properties": {}},
        link | {"op": "update", "to": end("other"), "properties": {f"p{text}": text}},
        node | {"op": "delete", "ids": {text: "gone"}},
        # One that matches nothing, and a bad one, bring the text into messages.
        node | {"op": "update", "ids": {text: "absent"}, "properties": {"a": 1}},
        node | {"ids": {text: None}, "properties": {}},
    ]


def links_in_neo4j(neo4j):
    assert len(neo4j.graph()) == 3 * len(TEXTS)
    rows = neo4j.run("MATCH (a)-[r]->(b) RETURN a, r, b")
    return {
        row["r"].type: ((*row["a"].labels, dict(row["a"])), dict(row["r"]), (*row["b"].labels, dict(row["b"])))
        for row in rows
    }


def links_in_gremlin(gremlin):
    vertices, edges = gremlin.vertices(), gremlin.edges()
    assert len(vertices) + len(edges) == 3 * len(TEXTS)
    return {kind: (vertices[start], values, vertices[end]) for start, kind, end, values in edges.values()}


@pytest.mark.parametrize(
    ("store", "read_links", "log_format"), [("neo4j", links_in_neo4j, "text"), ("gremlin", links_in_gremlin, "json")]
)
def test_text_stays_text(request, kafka, start_worker, store, read_links, log_format):
    graph, topic = request.getfixturevalue(store), kafka.create_topic()
    worker = start_worker({"log.level": "debug", "log.format": log_format})
    kafka.produce(topic, [record for text in TEXTS for record in records_with(text)])
    config = {"topics": topic, "decoder": "cud", "errors.tolerance": "all", "errors.log.enable": "true"}
    config |= {"transforms": FORGED.strip(), f"transforms.{FORGED.strip()}.type": "DropHeaders"}
    config |= {f"transforms.{FORGED.strip()}.headers": "none", f"unknown{FORGED}": "1"}
    name = worker.create_connector(graph.connection() | config, unique_name('"} 1 \\'))
    worker.await_caught_up(kafka, name, topic)

    def both(text):
        return {text: text, f"p{text}": text}

    assert read_links(graph) == {text: ((text, both(text)), both(text), (text, {text: "other"})) for text in TEXTS}
    counters = worker.tasks(name)[0]["counters"]
    assert counters["bad_records"] == counters["unmatched_changes"] == len(TEXTS)

    metrics = worker.request("GET", "/metrics").text
    samples = [sample for family in text_string_to_metric_families(metrics) for sample in family.samples]
    assert {sample.name.split("_")[0] for sample in samples} == {"graft", "process"}
    assert any("forged_total" in sample.labels.get("stage", "") for sample in samples)

    worker.stop()
    log = (worker.folder / "output.log").read_bytes().decode()
    lines = log.removesuffix("\n").split("\n")
    if log_format == "json":
        lines = [json.loads(line)["message"] for line in lines]
    assert any("refused" in line and "forged" in line for line in lines)
    assert [line for line in lines if line.startswith(("2030", "forged")) or set(line) & set("\n\r\x1b\x9b")] == []
