"""The demo's connector files, which are Kafka Connect's own, run with only the address changed."""

import json
import runpy

import pytest

from stack.paths import ROOT
from stack.rendering import render_node, render_relationship

SINK = (ROOT / "examples/demo/neo4j-sink.json").read_text()
SOURCE = json.loads((ROOT / "examples/demo/datagen-source.json").read_text())


def graph_of(events):
    users, relationships = {}, set()
    for event in events:
        first_seen = {"registertime": event["registertime"], "gender": event["gender"], "source": "datagen"}
        user = users.setdefault(event["userid"], render_node(["User"], {"id": event["userid"]} | first_seen))
        relationships.add((user, render_node(["Region"], {"id": event["regionid"]})))
    nodes = {node for ends in relationships for node in ends}
    return sorted(nodes) + sorted(render_relationship(user, "FROM", {}, region) for user, region in relationships)


@pytest.mark.parametrize("line_end", ["\n", ""], ids=["as written", "as curl -d @file sends it"])
def test_generated_users_reach_the_graph(line_end, kafka, neo4j, worker, eventually):
    if kafka.partition_count("users"):
        kafka.delete_topic("users")
    assert "\\\n" in SINK

    worker.create_connector(SOURCE["config"] | {"max.interval": 1}, SOURCE["name"])
    reply = worker.post_connector_text(SINK.replace("bolt://localhost:7687", neo4j.uri).replace("\n", line_end))

    assert reply.status_code == 201, reply.text
    eventually(lambda: kafka.end_offsets("users") == {0: SOURCE["config"]["iterations"]})
    worker.await_caught_up(kafka, "Neo4jSinkConnector", "users")
    assert neo4j.graph() == graph_of(json.loads(record.value) for record in kafka.read("users"))
    # Leaves the group, so that the next run under this name need not wait for the session to time out.
    assert worker.stop() == 0


def test_changes_in_neo4j_reach_gremlin_server(kafka, source, gremlin, worker, capsys):
    runpy.run_path(str(ROOT / "examples/demo/live_copy.py"))["show_live_copy"](worker, kafka, source, gremlin)

    keanu, matrix = '(:Person {name: "Keanu Reeves"})', '(:Movie {title: "The Matrix"})'
    released = '(:Movie {released: 1999, title: "The Matrix"})'
    acted_in = keanu + r'-[:ACTED_IN {roles: "[\"Neo\"]"}]->'
    shown = [line.strip() for line in capsys.readouterr().out.splitlines() if line.startswith("  (")]
    assert shown == [matrix, keanu, acted_in + matrix, released, keanu, acted_in + released, released]
    kafka.delete_topic("movie-topic")
