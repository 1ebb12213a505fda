"""The demo's second part: a live copy of Neo4j's movies in Gremlin Server."""

import textwrap
from pathlib import Path

from stack.gremlin_client import Gremlin
from stack.kafka_client import Kafka
from stack.live_copy import verify
from stack.neo4j_client import Neo4j
from stack.waiting import eventually
from stack.worker import Worker

HERE = Path(__file__).parent
CHANGES = (
    "CREATE (:Person {name: 'Keanu Reeves'})-[:ACTED_IN {roles: ['Neo']}]->(:Movie {title: 'The Matrix'})",
    "MATCH (m:Movie {title: 'The Matrix'}) SET m.released = 1999",
    "MATCH (p:Person {name: 'Keanu Reeves'}) DETACH DELETE p",
)


def show_live_copy(worker: Worker, kafka: Kafka, neo4j: Neo4j, gremlin: Gremlin) -> None:
    print()
    kafka.create_topic("movie-topic")
    files = [worker.folder / name for name in ("neo4j-capture.json", "gremlin-sink.json")]
    for file in files:
        text = (HERE / file.name).read_text().replace("bolt://localhost:7687", neo4j.uri)
        file.write_text(text.replace("ws://localhost:8182/gremlin", gremlin.server.url))
        reply = worker.post_connector_text(file.read_text())
        print(f"POST {worker.url}/connectors < examples/demo/{file.name}: {reply.status_code} {reply.reason}")
        if not reply.ok:
            raise SystemExit(reply.text)

    for cypher in CHANGES:
        print(f"\nIn Neo4j: {cypher}", flush=True)
        neo4j.run(cypher)
        eventually(lambda: verify(*files).returncode == 0)
        print("In Gremlin Server:", *gremlin.graph(), sep="\n  ")
    print("\ngraft verify neo4j-capture.json gremlin-sink.json")
    print(textwrap.indent(verify(*files).stdout, "  "), end="")
