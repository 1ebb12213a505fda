"""What a connector costs the worker: its rate, CPU a record and peak memory. Other benchmarks build on this.

with start_kafka() as bench:
    run, values = sink_cost(bench, {"value.converter": "JsonConverter"}, records)
    print_costs({"JSON": run})
"""

import json
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.contenders import STALL_SECONDS, Run, cpu_seconds, drain, memory_mb
from bench.report import print_table
from stack.kafka_client import Kafka, unique_name
from stack.kafka_server import KafkaServer
from stack.worker import Worker


@dataclass
class CostBench:
    kafka: Kafka
    folder: Path

    def new_worker(self, settings: Mapping[str, object] | None = None) -> Worker:
        """One whose connectors may use the files in `folder`."""
        settings = {"plugins.file.root": self.folder, **(settings or {})}
        return Worker.create(Path(tempfile.mkdtemp(dir=self.folder)), self.kafka.address, settings)


@contextmanager
def start_kafka() -> Iterator[CostBench]:
    with (
        tempfile.TemporaryDirectory(prefix="graft-bench-") as scratch,
        KafkaServer.create(Path(scratch, "kafka"), jvm_flags=("-Xms1g", "-Xmx1g")) as server,
    ):
        yield CostBench(Kafka(server), Path(scratch))


def topic_cost(bench: CostBench, config: Mapping[str, object], topic: str) -> tuple[Run, list[Any]]:
    """Drains a topic on a new worker. Unless the config names a sink, that is a file, whose values are returned."""
    file = bench.folder / unique_name("lines")
    file.touch()
    sink = {} if "sink" in config else {"sink": "file", "sink.file": file.name, "sink.format": "json"}
    count = sum(bench.kafka.end_offsets(topic).values())
    with bench.new_worker() as worker:
        run = drain(bench.kafka, worker, {"connector.class": "GraftSink", **sink, **config}, topic, count)
    values = [json.loads(line) for line in file.read_bytes().splitlines()]
    file.unlink()
    return run, values


def sink_cost(bench: CostBench, config: Mapping[str, object], records: Iterable[object]) -> tuple[Run, list[Any]]:
    """As `topic_cost`, for records as `Kafka.produce` takes them."""
    topic = bench.kafka.create_topic()
    bench.kafka.produce(topic, records)
    try:
        return topic_cost(bench, config, topic)
    finally:
        bench.kafka.delete_topic(topic)


def fill(kafka: Kafka, worker: Worker, config: Mapping[str, object], topic: str, count: int) -> Run:
    """Times a source connector from the REST call until the topic's offsets add up to `count`."""
    cpu_before, started = cpu_seconds(worker), time.perf_counter()
    name = worker.create_connector(config)
    try:
        while (done := sum(kafka.end_offsets(topic).values())) < count:
            waited = time.perf_counter() - started
            if waited > STALL_SECONDS:
                raise TimeoutError(f"stuck at {done} of {count} records: {worker.tasks(name)}")
            if waited > 10:
                worker.raise_if_failed(name)
            time.sleep(0.02)
        seconds, cpu = time.perf_counter() - started, cpu_seconds(worker) - cpu_before
        return Run(count / seconds, cpu * 1e6 / count, memory_mb(worker, "VmHWM"))
    finally:
        worker.delete_connector(name)


def source_cost(bench: CostBench, config: Mapping[str, object], topic: str, count: int) -> Run:
    """As `fill`, on a new worker."""
    with bench.new_worker() as worker:
        return fill(bench.kafka, worker, {"connector.class": "GraftSource", **config}, topic, count)


def print_costs(runs: Mapping[str, Run]) -> int:
    """Returns the exit code: 1 if a run has a `graph_difference`, which is whatever its check found wrong."""
    rows = [
        [
            name,
            f"{run.rate / 1000:.1f}",
            f"{run.cpu_us_per_record:.2f}",
            f"{run.peak_mb:.0f}",
            f"WRONG: {run.graph_difference}" if run.graph_difference else "right",
        ]
        for name, run in runs.items()
    ]
    print_table([["Workload", "1000 records/s", "CPU µs/record", "Peak MB", "Result"], *rows])
    return int(any(run.graph_difference for run in runs.values()))
