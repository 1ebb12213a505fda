"""Kafka and Neo4j as a pair."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from stack.kafka_server import KafkaServer
from stack.neo4j_server import Neo4jServer
from stack.process import Server


def create_servers(folder: Path, plugins: Sequence[Path] = ()) -> tuple[KafkaServer, Neo4jServer]:
    with ThreadPoolExecutor() as pool:
        kafka = pool.submit(KafkaServer.create, folder / "kafka")
        neo4j = pool.submit(Neo4jServer.create, folder / "neo4j", plugins=plugins)
    return kafka.result(), neo4j.result()


@contextmanager
def running(*servers: Server) -> Iterator[None]:
    """Starts the servers side by side, and kills them afterwards."""
    with ExitStack() as cleanup:
        for server in servers:
            cleanup.callback(server.kill)
        for wait in [server.launch() for server in servers]:
            wait()
        yield
