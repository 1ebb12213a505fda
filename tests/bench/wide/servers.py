"""The servers that the parts share. Each starts when it is first needed."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path

from bench.contenders import create_kafka, create_neo4j
from bench.cost import CostBench
from stack.gremlin_client import Gremlin
from stack.gremlin_server import GremlinServer
from stack.kafka_client import Kafka
from stack.mongo_server import MongoServer
from stack.neo4j_client import Neo4j
from stack.paths import EXTENSION


class Servers:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder, self._stack = folder, stack

    @cached_property
    def kafka(self) -> Kafka:
        return Kafka(self._stack.enter_context(create_kafka(self.folder / "kafka")))

    @cached_property
    def bench(self) -> CostBench:
        return CostBench(self.kafka, self.folder)

    @cached_property
    def neo4j(self) -> Neo4j:
        neo4j = Neo4j(self._stack.enter_context(create_neo4j(self.folder / "neo4j", EXTENSION)))
        self._stack.enter_context(neo4j.driver)
        return neo4j

    @cached_property
    def gremlin(self) -> Gremlin:
        server = GremlinServer.create(self.folder / "gremlin", jvm_flags=("-Xms1g", "-Xmx2g", "-XX:+UseParallelGC"))
        return self._stack.enter_context(closing(Gremlin(self._stack.enter_context(server))))

    @cached_property
    def mongo(self) -> MongoServer:
        server = self._stack.enter_context(MongoServer.create(self.folder / "mongodb"))
        server.initiate().close()
        return server


@contextmanager
def started_on_demand() -> Iterator[Servers]:
    with tempfile.TemporaryDirectory(prefix="graft-bench-") as scratch, ExitStack() as stack:
        yield Servers(Path(scratch), stack)
