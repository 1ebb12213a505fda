"""A talk is written to MongoDB, changed and deleted, and Neo4j follows.

./dev build && ./dev run python examples/mongodb/talks.py
"""

import tempfile
from pathlib import Path
from typing import Any

from pymongo import MongoClient

from stack.documents import await_reading, fresh_load
from stack.kafka_client import Kafka
from stack.mongo_server import PASSWORD, MongoServer
from stack.neo4j_client import Neo4j
from stack.servers import create_servers, running
from stack.worker import Worker

HERE = Path(__file__).parent
TALK = {
    "_id": "t1",
    "session": {"title": "Grafting pears", "minutes": 40},
    "speaker": {"handle": "orchard"},
    "topics": ["fruit", "graphs"],
}


def show(folder: Path, kafka: Kafka, server: MongoServer, client: MongoClient[dict[str, Any]], neo4j: Neo4j) -> None:
    database = client.conference

    def report(step: str) -> None:
        await_reading(neo4j.graph, fresh_load(database))
        nodes = neo4j.value("MATCH (n:Document) WITH n ORDER BY n._key RETURN collect(n._key)")
        types = neo4j.value("MATCH ()-[r]->() WITH type(r) AS type ORDER BY type RETURN collect(type)")
        print(f"{step}\n  nodes: {', '.join(nodes)}\n  relationships: {', '.join(types)}")

    for topic in ("conference.talks", "conference.rooms"):
        if kafka.partition_count(topic):
            kafka.delete_topic(topic)
        kafka.create_topic(topic)
    database.talks.insert_one(TALK)
    passwords = {"MONGODB_PASSWORD": PASSWORD, "NEO4J_PASSWORD": neo4j.password}
    with Worker.create(folder, kafka.address, env=passwords) as worker:
        for file in ("source.json", "sink.json"):
            text = (HERE / file).read_text().replace("bolt://localhost:7687", neo4j.uri)
            text = text.replace("mongodb://localhost:27017/?replicaSet=rs", server.uri)
            worker.post_connector_text(text).raise_for_status()
        report("The snapshot")
        database.talks.update_one({"_id": "t1"}, {"$unset": {"speaker": 1}, "$set": {"rooms_id": "barn"}})
        report("Without the speaker, and in a room that has no document yet")
        database.rooms.insert_one({"_id": "barn", "seats": 80})
        database.talks.delete_one({"_id": "t1"})
        report("With the room, and the talk deleted")
        worker.stop()


def main(folder: Path) -> None:
    print("Starting Kafka, Neo4j and MongoDB", flush=True)
    kafka, neo4j_server = create_servers(folder)
    mongo = MongoServer.create(folder / "mongodb")
    with running(kafka, neo4j_server, mongo), mongo.initiate() as client:
        neo4j = Neo4j(neo4j_server)
        with neo4j.driver:
            show(folder / "worker", Kafka(kafka), mongo, client, neo4j)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="graft-mongodb-") as scratch:
        main(Path(scratch))
