"""What a tap at every stage and a scrape of the metrics, five times a second, add to the worker's CPU a record."""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any

from bench.contenders import Run, drain
from bench.cost import CostBench, print_costs, start_kafka, topic_cost
from stack.kafka_client import unique_name
from stack.worker import Worker

CHAIN = {
    "transforms": "cast,replace,insert",
    "transforms.cast.type": "Cast$Value",
    "transforms.cast.spec": "id:string",
    "transforms.replace.type": "ReplaceField$Value",
    "transforms.replace.exclude": "token",
    "transforms.replace.renames": "name:user",
    "transforms.insert.type": "InsertField$Value",
    "transforms.insert.offset.field": "offset",
}


def user(number: int) -> dict[str, Any]:
    texts = {"name": f"User {number}", "email": f"u{number}@example.com", "city": "Oslo", "plan": "basic"}
    return {"id": number, **texts, "age": number % 90, "logins": number % 1000, "token": number}


def transformed(number: int) -> dict[str, Any]:
    value = user(number) | {"id": str(number), "offset": number}
    value["user"] = value.pop("name")
    del value["token"]
    return value


def watch(worker: Worker, is_over: Event) -> int:
    """Returns how many samples it got."""
    samples, after, pause = 0, 0, 0.005
    while not is_over.wait(pause):
        for name in worker.call("GET", "/connectors"):
            worker.request("GET", "/metrics").raise_for_status()
            if reply := worker.request("GET", f"/connectors/{name}/tap?after={after}"):
                samples, after, pause = samples + len(reply.json()["samples"]), reply.json()["next"], 0.2
    return samples


def watched_cost(bench: CostBench, topic: str, count: int) -> tuple[Run, list[object]]:
    file, is_over = bench.folder / unique_name("lines"), Event()
    config = {"connector.class": "GraftSink", "sink": "file", "sink.file": file.name, "sink.format": "json", **CHAIN}
    with bench.new_worker() as worker, ThreadPoolExecutor(1) as pool:
        samples = pool.submit(watch, worker, is_over)
        try:
            run = drain(bench.kafka, worker, config, topic, count)
        finally:
            is_over.set()
        if samples.result() == 0:
            raise SystemExit("The tap saw nothing; use more records")
    return run, [json.loads(line) for line in file.read_bytes().splitlines()]


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench watching", description=__doc__)
    parser.add_argument("--records", type=int, default=500_000, help="default: %(default)s")
    records = parser.parse_args(arguments).records
    with start_kafka() as bench:
        topic = bench.kafka.create_topic()
        bench.kafka.produce(topic, map(user, range(records)))
        topic_cost(bench, CHAIN, topic)  # warms the broker up
        outcomes = {"Alone": topic_cost(bench, CHAIN, topic), "Watched": watched_cost(bench, topic, records)}
    if any(values != list(map(transformed, range(records))) for _, values in outcomes.values()):
        raise SystemExit("The file holds other values than expected")
    return print_costs({name: run for name, (run, _) in outcomes.items()})
