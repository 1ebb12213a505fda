"""Apache Kafka Connect, to compare with: a standalone worker, or its transforms alone."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stack.java import QUICK_START, fetch_jars, java_command
from stack.kafka_server import LOG_BINDING
from stack.process import free_port, write_properties
from stack.worker import Worker, worker_settings

VERSION = "4.3.1"


def connect_jars() -> Path:
    artifacts = (f"org.apache.kafka:connect-{name}:{VERSION}" for name in ("runtime", "json", "file"))
    return fetch_jars(*artifacts, LOG_BINDING)


class ConnectWorker(Worker):
    @classmethod
    def standalone(
        cls, folder: Path, bootstrap_servers: str, settings: Mapping[str, object], flags: tuple[str, ...] = QUICK_START
    ) -> "ConnectWorker":
        port = free_port()
        config = {**worker_settings(bootstrap_servers, port), "offset.storage.file.filename": folder / "offsets"}
        file = write_properties(folder / "worker.properties", {**config, **settings})
        main = "org.apache.kafka.connect.cli.ConnectStandalone"
        return cls.describe(folder, java_command(connect_jars(), flags, main, file), port)

    def is_ready(self, new_log: str) -> bool:
        return super().is_ready(new_log) and self.request("GET", "/health").ok


def run_kafka_chains(groups: object) -> Any:
    """What Kafka's own transforms make of the records; see RunChains.java."""
    flags = (*QUICK_START, "-Duser.timezone=UTC", "-Duser.language=en", "-Duser.country=US")
    command = java_command(connect_jars(), flags, str(Path(__file__).with_name("RunChains.java")))
    return json.loads(subprocess.check_output(command, input=json.dumps(groups).encode()))
