"""Apache Kafka Connect, to compare with: a worker, or its transforms alone."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from stack.java import QUICK_START, fetch_jars, java_command
from stack.kafka_server import LOG_BINDING
from stack.process import free_port, write_properties
from stack.worker import Worker, group_settings, worker_settings

VERSION = "4.3.1"
LOGGING = {"appender.out.type": "Console", "appender.out.name": "out", "rootLogger": "ERROR, out"}


def connect_jars() -> Path:
    artifacts = (f"org.apache.kafka:connect-{name}:{VERSION}" for name in ("runtime", "json", "file"))
    return fetch_jars(*artifacts, LOG_BINDING)


class ConnectWorker(Worker):
    @classmethod
    def standalone(cls, folder: Path, brokers: str, settings: Mapping[str, object], flags: tuple[str, ...]) -> Self:
        offsets = {"offset.storage.file.filename": folder / "offsets"}
        return cls._run("ConnectStandalone", folder, brokers, {**offsets, **settings}, flags)

    @classmethod
    def distributed(cls, folder: Path, brokers: str, settings: Mapping[str, object]) -> Self:
        """The only worker of a new group."""
        config = group_settings(replicas=1) | {"plugin.discovery": "service_load"}
        config |= {"offset.storage.partitions": 1, "status.storage.partitions": 1}
        return cls._run("ConnectDistributed", folder, brokers, {**config, **settings}, QUICK_START)

    @classmethod
    def _run(
        cls, main: str, folder: Path, brokers: str, settings: Mapping[str, object], flags: tuple[str, ...]
    ) -> Self:
        port = free_port()
        file = write_properties(folder / "worker.properties", {**worker_settings(brokers, port), **settings})
        logging = write_properties(folder / "log4j2.properties", LOGGING)
        flags = (*flags, f"-Dlog4j2.configurationFile={logging}")
        command = java_command(connect_jars(), flags, f"org.apache.kafka.connect.cli.{main}", file)
        return cls.describe(folder, command, port)

    def is_ready(self, new_log: str) -> bool:
        return super().is_ready(new_log) and self.request("GET", "/health").ok


def run_kafka_chains(groups: object) -> Any:
    """What Kafka's own transforms make of the records; see RunChains.java."""
    flags = (*QUICK_START, "-Duser.timezone=UTC", "-Duser.language=en", "-Duser.country=US")
    command = java_command(connect_jars(), flags, str(Path(__file__).with_name("RunChains.java")))
    return json.loads(subprocess.check_output(command, input=json.dumps(groups).encode()))
