"""The REST API of a worker with idle connectors. A large connector has 50 transforms, and a small one has one."""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import requests

from bench.contenders import Run, cpu_seconds, memory_mb
from bench.wide import feeds
from bench.wide.commands import offline_config, preview_difference
from bench.wide.servers import Servers
from bench.wide.survey import Load, Subject, Survey
from stack.kafka_client import unique_name
from stack.waiting import eventually
from stack.worker import Worker

CONNECTORS = (8, 4)
REPEATS = 5
CALLS = ("Create", "Validate", "Status of one", "Status of all", "`/metrics`", "Delete")


class Client:
    """Keeps its connection, as a tool that watches a worker does."""

    def __init__(self, worker: Worker, session: requests.Session) -> None:
        self.worker, self.session = worker, session
        session.trust_env = False

    def call(self, method: str, path: str, body: object = None) -> Any:
        reply = self.session.request(method, self.worker.url + path, json=body, timeout=60)
        reply.raise_for_status()
        return reply.json() if "json" in reply.headers.get("Content-Type", "") and reply.content else reply.text

    def timed(self, count: int, calls: Callable[[], list[Any]], is_right: Callable[[Any], bool]) -> Run:
        cpu_before, started = cpu_seconds(self.worker), time.perf_counter()
        replies = calls()
        seconds, cpu = time.perf_counter() - started, cpu_seconds(self.worker) - cpu_before
        wrong = next((f"the reply {reply!s:.500}" for reply in replies if not is_right(reply)), None)
        return Run(count / seconds, cpu * 1e6 / count, memory_mb(self.worker, "VmHWM"), wrong)


def _config(topic: str, is_large: bool) -> dict[str, str]:
    aliases = [f"t{number}" for number in range(50 if is_large else 1)]
    config = {"connector.class": "GraftSink", "topics": topic, "sink": "file", "sink.file": "idle"}
    for alias in aliases:
        config |= {f"transforms.{alias}.type": "ReplaceField$Value", f"transforms.{alias}.exclude": alias}
    return config | {"transforms": ",".join(aliases)}


def _is_running(status: Any) -> bool:
    return [task["state"] for task in status["tasks"]] == ["RUNNING"]


def _life_of_connectors(servers: Servers, load: Load) -> dict[str, Run]:
    config, count = _config(servers.kafka.create_topic(), load.is_large), load.records
    names = [unique_name("idle") for _ in range(count)]
    with servers.bench.new_worker() as worker, requests.Session() as session:
        client = Client(worker, session)

        def for_each(request: Callable[[str], object], is_right: Callable[[Any], bool]) -> Run:
            return client.timed(count, lambda: list(map(request, names)), is_right)

        def for_all(path: str, is_right: Callable[[Any], bool]) -> Run:
            return client.timed(count * REPEATS, lambda: [client.call("GET", path) for _ in range(REPEATS)], is_right)

        def are_running(listing: Any) -> bool:
            return all(_is_running(listing[name]["status"]) for name in names)

        validate = "/connector-plugins/GraftSink/config/validate"
        runs = [
            for_each(
                lambda name: client.call("POST", "/connectors", {"name": name, "config": config}),
                lambda reply: reply["config"]["transforms"] == config["transforms"],
            )
        ]
        eventually(lambda: are_running(client.call("GET", "/connectors?expand=status")))
        runs += [
            for_each(
                lambda name: client.call("PUT", validate, config | {"name": name}), lambda r: not r["error_count"]
            ),
            for_each(lambda name: client.call("GET", f"/connectors/{name}/status"), _is_running),
            for_all("/connectors?expand=status", are_running),
            for_all("/metrics", lambda text: all(name in text for name in names)),
            for_each(
                lambda name: client.call("DELETE", f"/connectors/{name}"),
                lambda _: not worker.call("GET", "/connectors"),
            ),
        ]
    return dict(zip(CALLS, runs, strict=True))


def _preview(servers: Servers, load: Load) -> Run:
    """A request takes at most 1,000 records and 256 KiB, so a larger load is sent as several."""
    size = min(load.records, 80 if load.is_large else 1000)
    feed, times = feeds.pattern(load._replace(records=size)), REPEATS * (load.records // size)
    body = {"config": offline_config(feed), "records": feed.records}
    with servers.bench.new_worker() as worker, requests.Session() as session:
        client = Client(worker, session)
        return client.timed(
            size * times,
            lambda: [client.call("POST", "/preview", body) for _ in range(times)],
            lambda reply: not preview_difference(reply, feed),
        )


def measure(survey: Survey, servers: Servers) -> None:
    life = cache(partial(_life_of_connectors, servers))

    def run(call: str, load: Load) -> Run:
        return life(load)[call]

    subjects = {f"{call}, a connector": Subject(partial(run, call), CONNECTORS) for call in CALLS}
    survey.print_table("REST call", subjects | {"`/preview`, a record": Subject(partial(_preview, servers), (100, 8))})
