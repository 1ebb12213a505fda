"""What a connector or a command costs: its rate, CPU a record and peak memory. Other benchmarks build on this."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.contenders import STALL_SECONDS, Run, cpu_seconds, create_kafka, drain, memory_mb, memory_mb_of
from bench.report import print_table
from stack.kafka_client import Kafka, unique_name
from stack.paths import GRAFT
from stack.process import environment
from stack.worker import Worker


@dataclass
class CostBench:
    kafka: Kafka
    folder: Path

    def new_worker(self, settings: Mapping[str, object] | None = None, env: Mapping[str, str] | None = None) -> Worker:
        """One whose connectors may use the files in `folder`."""
        settings = {"plugins.file.root": self.folder, **(settings or {})}
        return Worker.create(Path(tempfile.mkdtemp(dir=self.folder)), self.kafka.address, settings, env=env)


@contextmanager
def start_kafka() -> Iterator[CostBench]:
    with (
        tempfile.TemporaryDirectory(prefix="graft-bench-") as scratch,
        create_kafka(Path(scratch, "kafka")) as server,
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


def fill(
    kafka: Kafka,
    worker: Worker,
    config: Mapping[str, object],
    topic: str,
    count: int,
    await_end: Callable[[str], object] | None = None,
) -> Run:
    """Times a source connector from the REST call until the topic's offsets add up to `count`.

    Where transactions take offsets too, `await_end` gets the connector's name and waits for the rest.
    """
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
        if await_end:
            await_end(name)
        seconds, cpu = time.perf_counter() - started, cpu_seconds(worker) - cpu_before
        return Run(count / seconds, cpu * 1e6 / count, memory_mb(worker, "VmHWM"))
    finally:
        worker.delete_connector(name)


def command_cost(arguments: Sequence[str | Path], count: int) -> tuple[Run, bytes]:
    """Runs `graft` on `count` records, and also returns what it printed."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        peak, started = 0.0, time.perf_counter()
        process = subprocess.Popen([GRAFT, *arguments], env=environment(), stdout=output, stderr=errors)
        # The peak that the kernel reports at the end would be that of this process, of which it began as a copy.
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with suppress(OSError, ValueError):  # it has just ended
                peak = memory_mb_of(process.pid, "VmHWM")
            time.sleep(0.005)
        seconds, usage = time.perf_counter() - started, ended[2]
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            raise RuntimeError(f"graft ended with {process.returncode}: {errors.read(500)!r} {output.read(500)!r}")
        return Run(count / seconds, (usage.ru_utime + usage.ru_stime) * 1e6 / count, peak), output.read()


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
