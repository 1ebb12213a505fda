"""Sends each request to Graft and to Apache Kafka Connect, and notes where the replies differ."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from requests import Response

from stack.kafka_client import unique_name
from stack.waiting import eventually
from stack.worker import Worker

# Of these only the type is compared.
_OWN_VALUES = {"version", "commit", "worker_id", "trace", "last_modified"}
# Graft adds others to a task's state.
_STATE = {"id", "state", "worker_id", "trace", "version"}


def _members(body: dict[str, Any]) -> dict[str, Any]:
    return {key: each for key, each in body.items() if key in _STATE or "worker_id" not in body}


def values(body: Any) -> Any:
    if isinstance(body, dict):
        return {
            key: type(each).__name__ if key in _OWN_VALUES else values(each) for key, each in _members(body).items()
        }
    return [values(each) for each in body] if isinstance(body, list) else body


def shape(body: Any, path: str = "") -> set[str]:
    """The path and type of each leaf. Lists may have any length, and a null stands for any type."""
    if isinstance(body, dict):
        return {path}.union(*(shape(each, f"{path}.{key}") for key, each in _members(body).items()))
    if isinstance(body, list):
        return {f"{path}: list"}.union(*(shape(each, f"{path}[]") for each in body))
    return {path} if body is None else {path, f"{path}: {type(body).__name__}"}


class Lockstep:
    """TAG in a request stands for a name of each worker's own, since they share a broker."""

    def __init__(self, graft: Worker, connect: Worker) -> None:
        self.workers = {unique_name("graft"): graft, unique_name("kafka"): connect}
        self.differences: list[str] = []

    def _ask(self, tag: str, method: str, path: str, body: object = None, **options: Any) -> Response:
        """Asks again while Kafka Connect is rebalancing, as its tools do."""

        def answer() -> list[Response]:
            own_body = json.loads(json.dumps(body).replace("TAG", tag))
            reply = self.workers[tag].request(method, path.replace("TAG", tag), own_body, **options)
            return [] if reply.status_code == 409 and "already exists" not in reply.text else [reply]

        return eventually(answer)[0]

    def _seen(self, tag: str, reply: Response, view: Callable[[Any], object]) -> tuple[int, str, object]:
        """An error's words are compared only where they say what is absent, or is there already."""
        if not reply.ok:
            view = values if reply.status_code in (404, 409) and view is values else shape
        location = reply.headers.get("Location", "").replace(self.workers[tag].url, "").replace(tag, "TAG")
        body = view(json.loads(reply.content.decode().replace(tag, "TAG"))) if reply.content else None
        return reply.status_code, location, body

    def send(
        self, method: str, path: str, body: object = None, view: Callable[[Any], object] = values, **options: Any
    ) -> None:
        """Compares the status, the location and a view of the body. Reads may take a while to agree."""
        seen: list[object] = []

        def agree() -> bool:
            seen[:] = (self._seen(tag, self._ask(tag, method, path, body, **options), view) for tag in self.workers)
            return seen[0] == seen[1]

        with suppress(TimeoutError):
            if eventually(agree, timeout=30) if method == "GET" else agree():
                return
        self.differences.append(f"{method} {path} {body or ''}\n  " + "\n  ".join(map(str, seen)))

    def differ(self, method: str, path: str, body: object = None, *, graft: int, connect: int, **options: Any) -> None:
        """For a deliberate difference."""
        codes = [self._ask(tag, method, path, body, **options).status_code for tag in self.workers]
        if codes != [graft, connect]:
            self.differences.append(f"{method} {path} {body or ''}: {codes}")

    def await_each(self, path: str, is_wanted: Callable[[Any], bool]) -> None:
        def has_come() -> bool:
            for tag in self.workers:
                reply = self._ask(tag, "GET", path)
                assert reply.ok and is_wanted(reply.json()), (tag, reply.text)
            return True

        eventually(has_come)

    def await_states(self, name: str, *states: str) -> None:
        """Of the connector, then of its tasks."""
        self.await_each(
            f"/connectors/{name}/status",
            lambda status: tuple(each["state"] for each in (status["connector"], *status["tasks"])) == states,
        )
