"""Measures what idle connectors cost, and how soon a dead worker's tasks move."""

import argparse
import signal
import time
from collections.abc import Sequence
from contextlib import ExitStack

from bench.contenders import cpu_seconds, memory_mb
from bench.cost import CostBench, start_kafka
from bench.report import print_table
from stack.waiting import eventually
from stack.worker import Worker, group_settings

IDLE_SECONDS = 10


def measure_idle(bench: CostBench, count: int) -> list[list[str]]:
    topic = bench.kafka.create_topic()
    bench.kafka.produce(topic, [{"n": 1}])
    config = {"connector.class": "GraftSink", "topics": topic, "sink": "file", "sink.file": "idle"}
    with bench.new_worker() as worker:
        bare = memory_mb(worker, "VmRSS")
        for _ in range(count):
            worker.create_connector(config)
        eventually(lambda: len((bench.folder / "idle").read_text().splitlines()) == count, timeout=120)
        time.sleep(2)
        before = cpu_seconds(worker)
        time.sleep(IDLE_SECONDS)
        return [
            [f"CPU of {count} idle sinks", f"{(cpu_seconds(worker) - before) / IDLE_SECONDS:.1%} of a core"],
            ["Memory of each", f"{(memory_mb(worker, 'VmRSS') - bare) / count:.2f} MB"],
        ]


def measure_takeover(bench: CostBench, how: signal.Signals) -> list[str]:
    """From the signal until both of a source's tasks have written from the worker that is left."""
    settings = group_settings()
    topic = bench.kafka.create_topic()
    source = {"connector.class": "GraftSource", "source": "datagen", "source.kafka.topic": topic}
    with ExitStack() as running:
        victim, survivor = (running.enter_context(bench.new_worker(settings)) for _ in range(2))
        name = survivor.create_connector(source | {"source.max.interval": 10, "tasks.max": 2})

        def await_writers(*workers: Worker) -> None:
            def writers() -> list[str]:
                tasks = survivor.tasks(name)
                return sorted(
                    f"http://{task['worker_id']}" for task in tasks if task["counters"].get("records_written")
                )

            eventually(lambda: writers() == sorted(worker.url for worker in workers))

        await_writers(victim, survivor)
        started = time.perf_counter()
        victim.process.send_signal(how)
        await_writers(survivor, survivor)
        seconds = time.perf_counter() - started
    made = [(record.headers or {}) for record in bench.kafka.read(topic)]
    for task in (b"0", b"1"):
        numbers = [int(headers["current.iteration"]) for headers in made if headers["task.id"] == task]
        if numbers != list(range(len(numbers))):
            raise RuntimeError(f"records were lost or repeated after {how.name}")
    return [f"Tasks move after {how.name}", f"{seconds:.1f} s"]


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench workers", description=__doc__)
    parser.add_argument("--connectors", type=int, default=200, help="idle ones (default: %(default)s)")
    parser.add_argument("--only-idle", action="store_true")
    options = parser.parse_args(arguments)
    with start_kafka() as bench:
        rows = measure_idle(bench, options.connectors)
        if not options.only_idle:
            rows += [measure_takeover(bench, how) for how in (signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP)]
    print_table([["What", "Measured"], *rows])
    return 0
