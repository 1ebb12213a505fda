"""A real Kafka broker."""

import base64
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from stack.java import QUICK_START, fetch_jars, java_command, run_tool
from stack.process import HOST, Server, free_port, write_properties

LOG_BINDING = "org.apache.logging.log4j:log4j-slf4j-impl:2.25.5"


def kafka_jars() -> Path:
    return fetch_jars("org.apache.kafka:kafka_2.13:4.4.0", LOG_BINDING)


class KafkaServer(Server):
    @classmethod
    def create(
        cls,
        folder: Path,
        settings: Mapping[str, object] | None = None,
        jvm_flags: tuple[str, ...] = QUICK_START,
        more_listeners: Sequence[str] = (),
        plugins: Path | None = None,
    ) -> Self:
        """Sets up one process that is broker and controller. Like many managed brokers it creates no topic unasked."""
        jars = kafka_jars()
        port, controller_port = free_port(), free_port()
        defaults = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{HOST}:{controller_port}",
            "controller.listener.names": "CONTROLLER",
            "listeners": ",".join(
                [f"PLAINTEXT://{HOST}:{port}", f"CONTROLLER://{HOST}:{controller_port}", *more_listeners]
            ),
            "log.dirs": folder / "data",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 500,
            "group.coordinator.append.linger.ms": 0,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
        }
        config = {**defaults, **(settings or {})}
        if advertised := config.get("advertised.listeners"):
            config["advertised.listeners"] = f"PLAINTEXT://{HOST}:{port},{advertised}"
        file = write_properties(folder / "server.properties", config)
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        format_storage = ("kafka.tools.StorageTool", "format", f"--cluster-id={cluster_id}", "-c", file)
        run_tool(java_command(jars, QUICK_START, *format_storage, plugins=plugins), folder)
        return cls.describe(folder, java_command(jars, jvm_flags, "kafka.Kafka", file, plugins=plugins), port)

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"
