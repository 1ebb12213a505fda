"""Measures the MongoDB source, and the document decoder with the Neo4j sink. Checks the graph after each."""

import argparse
import json
from collections.abc import Sequence

from bench.contenders import Run, drain
from bench.cost import print_costs, source_cost, start_kafka
from stack.documents import Document, expected_graph
from stack.mongo_server import MongoServer
from stack.neo4j_client import Neo4j
from stack.neo4j_server import Neo4jServer
from stack.servers import running

DATABASE, COLLECTION = "conference", "talks"
# Four nodes and three relationships make a document cost Neo4j far more than it costs the source.
DOCUMENTS_FOR_ONE_IN_GRAPH = 20


def talk(number: int, with_speaker: bool = True) -> Document:
    session = {"title": f"Talk {number}", "minutes": 20 + number % 40}
    speaker = {"speaker": {"handle": f"speaker{number % 977}"}} if with_speaker else {}
    return {"_id": number, "session": session, "topics": ["graphs", "kafka"], "rooms_id": number % 50} | speaker


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench mongodb", description=__doc__)
    parser.add_argument("--records", type=int, default=100_000, help="of which a twentieth go to Neo4j (%(default)s)")
    count = parser.parse_args(arguments).records
    in_graph = max(count // DOCUMENTS_FOR_ONE_IN_GRAPH, 1)
    runs: dict[str, Run] = {}
    with start_kafka() as bench:
        kafka, mongo = bench.kafka, MongoServer.create(bench.folder / "mongodb")
        server = Neo4jServer.create(bench.folder / "neo4j", jvm_flags=("-Xms2g", "-Xmx2g"))
        with running(mongo, server), mongo.initiate() as client, (neo4j := Neo4j(server)).driver:
            talks = [talk(number) for number in range(count)]
            before = client.admin.command("ping")["operationTime"].time
            client[DATABASE][COLLECTION].insert_many(talks)
            stream = {"source.start.from": "time", "source.start.time": before}
            for name, start in (("snapshot", {}), ("change stream", stream)):
                topic = kafka.create_topic()
                route = {"source.database": DATABASE, "source.topic.map": json.dumps({"*": topic})}
                run = runs[f"source, {name}"] = source_cost(bench, mongo.source() | route | start, topic, count)
                events = [json.loads(record.value) for record in kafka.read(topic)]
                if [event["fullDocument"] for event in events] != talks:
                    run.graph_difference = "the records are not the documents"

            updates = [
                event | {"operationType": "update", "fullDocument": talk(number, with_speaker=number % 2 == 0)}
                for number, event in enumerate(events[:in_graph])
            ]
            # The first pair warms Neo4j up.
            for is_measured in (False, True):
                neo4j.delete_data()
                for name, records in (("inserts", events[:in_graph]), ("updates", updates)):
                    topic = kafka.create_topic()
                    kafka.produce(topic, records)
                    with bench.new_worker() as worker:
                        run = drain(kafka, worker, neo4j.connection() | {"decoder": "document"}, topic, in_graph)
                    runs[f"document to Neo4j, {name}"] = run
                    documents = [record["fullDocument"] for record in records]
                    if is_measured and neo4j.graph() != expected_graph(DATABASE, {COLLECTION: documents}):
                        run.graph_difference = "the graph is not that of a fresh load"
    return print_costs(runs)
