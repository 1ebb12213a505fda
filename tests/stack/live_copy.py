"""A capture connector and a sink connector, run by a worker and known to `graft verify` by the same files."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stack.kafka_client import Kafka, unique_name
from stack.neo4j_client import Neo4j
from stack.paths import GRAFT
from stack.process import environment
from stack.worker import Worker


def verify(*arguments: object, env: Mapping[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    command = [str(GRAFT), "verify", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment() | dict(env or {}), check=False)


class Connector:
    def __init__(self, worker: Worker, config: Mapping[str, object]) -> None:
        self.name = unique_name("connector")
        self.config = config
        self.file: Path = worker.folder / f"{self.name}.json"
        self.file.write_text(json.dumps({"name": self.name, "config": config}))


class LiveCopy:
    """Captures one Neo4j, for any number of sinks."""

    def __init__(self, kafka: Kafka, worker: Worker, source: Neo4j, settings: Mapping[str, object]) -> None:
        self.kafka, self.worker, self.source = kafka, worker, source
        self.capture = self._start(source.source() | dict(settings))
        self.sinks: list[Connector] = []

    def _start(self, config: Mapping[str, object]) -> Connector:
        connector = Connector(self.worker, config)
        self.worker.create_connector(config, connector.name)
        return connector

    def add_sink(self, settings: Mapping[str, object], *topics: str) -> Connector:
        self.sinks.append(self._start({"topics": ",".join(topics), "decoder": "neo4j-cdc"} | dict(settings)))
        return self.sinks[-1]

    def await_caught_up(self, timeout: float = 90) -> None:
        self.worker.raise_if_failed(self.capture.name)
        self.source.await_reader(self.capture.name, timeout)
        for sink in self.sinks:
            for topic in str(sink.config["topics"]).split(","):
                self.worker.await_caught_up(self.kafka, sink.name, topic, timeout)

    def files(self, sink: Connector) -> list[Path]:
        return [self.worker.folder / "worker.properties", self.capture.file, sink.file]

    def report(self, sink: Connector) -> Any:
        """What `graft verify --json` prints. Raises if it could not compare."""
        result = verify("--json", *self.files(sink))
        if result.returncode not in (0, 1):
            raise RuntimeError(result.stderr)
        return json.loads(result.stdout)
