"""A worker process and its REST API."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import requests

from stack.kafka_client import Kafka, unique_name
from stack.paths import GRAFT
from stack.process import HOST, Server, free_port, write_properties
from stack.waiting import eventually


def worker_settings(bootstrap_servers: str, port: int) -> dict[str, object]:
    """What Graft and Apache Kafka Connect both need: text keys and schemaless JSON values."""
    return {
        "bootstrap.servers": bootstrap_servers,
        "listeners": f"http://{HOST}:{port}",
        "key.converter": "org.apache.kafka.connect.storage.StringConverter",
        "value.converter": "org.apache.kafka.connect.json.JsonConverter",
        "value.converter.schemas.enable": "false",
    }


def group_settings(name: str | None = None, replicas: int | None = None) -> dict[str, object]:
    """What makes workers one group, which is a new one unless named."""
    name = name or unique_name("workers")
    settings: dict[str, object] = {"group.id": name}
    for kind in ("config", "offset", "status"):
        settings |= {f"{kind}.storage.topic": f"{name}-{kind}", f"{kind}.storage.replication.factor": replicas}
    return settings


class Worker(Server):
    @classmethod
    def create(
        cls,
        folder: Path,
        bootstrap_servers: str,
        settings: Mapping[str, object] | None = None,
        connector_files: Sequence[Path] = (),
        env: Mapping[str, str] | None = None,
        program: Path = GRAFT,
    ) -> Self:
        """Sets up `graft run`. A setting of None leaves that key out, and {port} in `listeners` is the worker's."""
        port = free_port()
        config = {**worker_settings(bootstrap_servers, port), "state.dir": folder / "state", **(settings or {})}
        if listeners := config["listeners"]:
            config["listeners"] = str(listeners).replace("{port}", str(port))
        file = write_properties(folder / "worker.properties", config)
        return cls.describe(folder, [program, "run", file, *connector_files], port, env)

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def request(self, method: str, path: str, body: object = None, **options: Any) -> requests.Response:
        """Any call, whatever its status. The body is sent as JSON; options are those of `requests`."""
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, self.url + path, json=body, timeout=60, **options)

    def call(self, method: str, path: str, body: object = None) -> Any:
        """A call that must succeed. Returns the reply's JSON, if it has any."""
        reply = self.request(method, path, body)
        if not reply.ok:
            raise RuntimeError(f"{method} {path}: {reply.status_code} {reply.text}")
        return reply.json() if reply.content else None

    def create_connector(self, config: Mapping[str, object], name: str | None = None) -> str:
        """Returns the name, which is a new one unless given."""
        name = name or unique_name("connector")
        self.call("POST", "/connectors", {"name": name, "config": config})
        return name

    def post_connector_text(self, text: str) -> requests.Response:
        """Sends a connector's JSON just as it is written."""
        return self.request("POST", "/connectors", data=text.encode(), headers={"Content-Type": "application/json"})

    def delete_connector(self, name: str) -> None:
        self.call("DELETE", f"/connectors/{quote(name, safe='')}")

    def tasks(self, name: str) -> list[dict[str, Any]]:
        """The status of each task."""
        return list(self.call("GET", f"/connectors/{quote(name, safe='')}/status")["tasks"])

    def await_state(self, name: str, state: str) -> dict[str, Any]:
        """Waits until all tasks are in that state, and returns the status of the first."""

        def first_task() -> dict[str, Any] | None:
            tasks = self.tasks(name)
            assert {task["state"] for task in tasks} == {state}, tasks
            return tasks[0]

        return eventually(first_task)

    def raise_if_failed(self, name: str) -> None:
        for task in self.tasks(name):
            if task["state"] == "FAILED":
                raise RuntimeError(f"a task of {name} failed: {task.get('trace')}")

    def await_caught_up(self, kafka: Kafka, name: str, topic: str, timeout: float = 60) -> None:
        """Waits until the connector has committed the end of the topic. Gives up at once if a task fails."""

        def is_caught_up() -> bool:
            self.raise_if_failed(name)
            return kafka.is_caught_up(name, topic)

        try:
            eventually(is_caught_up, timeout)
        except TimeoutError as failure:
            failure.add_note(f"at {kafka.committed(name, topic)} of {kafka.end_offsets(topic)}: {self.tasks(name)}")
            raise
