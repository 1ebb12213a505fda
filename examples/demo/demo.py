"""`./dev demo`: generated users travel through real Kafka into real Neo4j, and changes in Neo4j into Gremlin Server."""

import argparse
import json
import signal
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

from live_copy import show_live_copy

from stack.gremlin_client import Gremlin
from stack.gremlin_server import GremlinServer
from stack.kafka_client import Kafka
from stack.neo4j_client import Neo4j
from stack.paths import EXTENSION
from stack.servers import create_servers, running
from stack.worker import Worker

HERE = Path(__file__).parent
SINK = "Neo4jSinkConnector"
PATIENCE_SECONDS = 120


def register(worker: Worker, file_name: str, neo4j: Neo4j) -> None:
    text = (HERE / file_name).read_text().replace("bolt://localhost:7687", neo4j.uri)
    reply = worker.post_connector_text(text)
    print(f"POST {worker.url}/connectors < examples/demo/{file_name}: {reply.status_code} {reply.reason}")
    if not reply.ok:
        raise SystemExit(reply.text)


def watch(worker: Worker, kafka: Kafka, neo4j: Neo4j) -> None:
    total = json.loads((HERE / "datagen-source.json").read_text())["config"]["iterations"]
    print(f"\n{'records':>8} {'users':>8} {'regions':>8} {'FROM':>8}")
    for _ in range(PATIENCE_SECONDS):
        time.sleep(1)
        worker.raise_if_failed(SINK)
        written = sum(kafka.committed(SINK, "users").values())
        counts = [neo4j.value(f"MATCH {shape} RETURN count(*)") for shape in ("(:User)", "(:Region)", "()-[:FROM]->()")]
        print(*(f"{number:>8}" for number in (written, *counts)), flush=True)
        if written >= total:
            return
    raise SystemExit(f"The records did not all arrive. The worker's log:\n{worker.log}")


def show_graph(neo4j: Neo4j) -> None:
    print("\nIn Neo4j:")
    users = (
        "MATCH (u:User)-[:FROM]->(r:Region) WITH u, r ORDER BY r.id RETURN u, collect(r.id) AS regions ORDER BY u.id"
    )
    for row in neo4j.run(users):
        print(f"  {row['u']['id']} ({row['u']['gender']}) is from {', '.join(row['regions'])}")


def stay_up(worker: Worker) -> None:
    endless = json.loads((HERE / "datagen-source.json").read_text())
    worker.call("PATCH", f"/connectors/{endless['name']}/config", {"iterations": None})
    with suppress(KeyboardInterrupt):
        print(f"\nUsers keep coming. The console is at {worker.url}/console/ until you press Ctrl-C.", flush=True)
        signal.pause()


def main(folder: Path, stays: bool) -> None:
    print("Starting Kafka, Neo4j and Gremlin Server", flush=True)
    kafka_server, neo4j_server = create_servers(folder, plugins=[EXTENSION])
    gremlin_server = GremlinServer.create(folder / "gremlin")
    with (
        running(kafka_server, neo4j_server, gremlin_server),
        Worker.create(folder / "worker", kafka_server.address) as worker,
        closing(Gremlin(gremlin_server)) as gremlin,
    ):
        neo4j = Neo4j(neo4j_server)
        with neo4j.driver:
            neo4j.require_unique("User", "id")
            neo4j.require_unique("Region", "id")
            register(worker, "datagen-source.json", neo4j)
            register(worker, "neo4j-sink.json", neo4j)
            watch(worker, Kafka(kafka_server), neo4j)
            show_graph(neo4j)
            show_live_copy(worker, Kafka(kafka_server), neo4j, gremlin)
        if stays:
            stay_up(worker)
        print(f"\nThe worker uses {worker.process.memory_info().rss / 1e6:.0f} MB. Stopping everything.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev demo")
    parser.add_argument("--stay", action="store_true", help="keep everything up for the web console, until Ctrl-C")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="graft-demo-") as scratch:
        main(Path(scratch), arguments.stay)
