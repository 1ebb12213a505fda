"""Those who write a workload to Neo4j: Graft, the ceiling, and a rival's plugin on Apache Kafka Connect."""

import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from bench import ceiling
from bench.check import expected_lines
from bench.workloads import PURCHASE_PATTERN, USERS_TEMPLATE, Workload
from stack.connect_server import ConnectWorker
from stack.kafka_client import Kafka
from stack.kafka_server import KafkaServer
from stack.neo4j_client import CURRENT_CLASS, LEGACY_CLASS, Neo4j
from stack.neo4j_server import Neo4jServer
from stack.servers import running
from stack.worker import Worker

GRAFT, CEILING = "Graft", "ceiling"
STALL_SECONDS = 300
# Neo4j's own configuration touches the heap at the start too. Otherwise the first runs would pay for its pages.
NEO4J_FLAGS = ("-Xms4g", "-Xmx4g", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch")


@dataclass
class Bench:
    kafka: Kafka
    neo4j: Neo4j
    folder: Path

    def new_worker(self) -> Worker:
        return Worker.create(Path(tempfile.mkdtemp(dir=self.folder)), self.kafka.address)


def create_kafka(folder: Path) -> KafkaServer:
    return KafkaServer.create(folder, jvm_flags=("-Xms1g", "-Xmx1g"))


def create_neo4j(folder: Path, *plugins: Path) -> Neo4jServer:
    settings = {"server.memory.pagecache.size": "2g", "db.tx_log.preallocate": None}
    return Neo4jServer.create(folder, settings, jvm_flags=NEO4J_FLAGS, plugins=plugins)


@contextmanager
def start_servers(*plugins: Path) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="graft-bench-") as scratch:
        folder = Path(scratch)
        kafka, neo4j = create_kafka(folder / "kafka"), create_neo4j(folder / "neo4j", *plugins)
        with running(kafka, neo4j):
            bench = Bench(Kafka(kafka), Neo4j(neo4j), folder)
            with bench.neo4j.driver:
                yield bench


class Backlog:
    """A workload that lies ready in a topic."""

    def __init__(self, kafka: Kafka, workload: Workload) -> None:
        self.workload = workload
        self.topic = kafka.create_topic(partitions=workload.partitions)
        kafka.produce(self.topic, workload.records)
        self.count = sum(kafka.end_offsets(self.topic).values())

    @cached_property
    def plan(self) -> ceiling.Plan:
        return self.workload.plan_ceiling()

    @cached_property
    def expected(self) -> Counter[str]:
        return expected_lines(self.workload.expected)


@dataclass
class Run:
    rate: float
    cpu_us_per_record: float | None = None
    peak_mb: float | None = None
    graph_difference: str | None = None


type Contender = Callable[[Backlog], Run]


def memory_mb(worker: Worker, field: str) -> float:
    return memory_mb_of(worker.process.pid, field)


def memory_mb_of(pid: int, field: str) -> float:
    [kilobytes] = re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes) * 1024 / 1e6


def cpu_seconds(worker: Worker) -> float:
    """From the process's CPU clock, as clock_getcpuclockid names it. /proc counts only hundredths of a second."""
    return time.clock_gettime(~worker.process.pid << 3 | 2)


def _await_last_commit(kafka: Kafka, worker: Worker, name: str, topic: str, count: int) -> float:
    """Returns the time of it. The worker is asked for its status only in a stall, since answering costs it CPU."""
    done, last_progress = 0, time.perf_counter()
    while done < count:
        time.sleep(0.02)
        before, done = done, sum(kafka.committed(name, topic).values())
        if done > before:
            last_progress = time.perf_counter()
        stalled = time.perf_counter() - last_progress
        if stalled > STALL_SECONDS:
            raise TimeoutError(f"stuck at {done} of {count} records: {worker.tasks(name)}")
        if stalled > 5:
            worker.raise_if_failed(name)
    return last_progress


def drain(kafka: Kafka, worker: Worker, config: Mapping[str, object], topic: str, count: int) -> Run:
    """Times a connector from the REST call to its last committed offset."""
    cpu_before, started = cpu_seconds(worker), time.perf_counter()
    name = worker.create_connector({**config, "topics": topic})
    try:
        seconds = _await_last_commit(kafka, worker, name, topic, count) - started
        cpu = cpu_seconds(worker) - cpu_before
        return Run(count / seconds, cpu * 1e6 / count, memory_mb(worker, "VmHWM"))
    finally:
        worker.delete_connector(name)


def run_ceiling(bench: Bench, backlog: Backlog) -> Run:
    return Run(backlog.count / ceiling.run(backlog.plan, bench.neo4j.server.port))


def run_graft(bench: Bench, settings: Mapping[str, str], backlog: Backlog) -> Run:
    strategy = {
        "template": {"sink.template": USERS_TEMPLATE},
        "cud": {"decoder": "cud"},
        "pattern": {"decoder": "pattern", "decoder.pattern": PURCHASE_PATTERN},
        "cdc": {"decoder": "neo4j-cdc", "decoder.strategy": "schema"},
    }[backlog.workload.strategy]
    with bench.new_worker() as worker:
        return drain(
            bench.kafka, worker, {**bench.neo4j.connection(), **strategy, **settings}, backlog.topic, backlog.count
        )


def _run_rival(bench: Bench, worker: Worker, connector_class: str, tuned_tasks: int | None, backlog: Backlog) -> Run:
    topic, is_current = backlog.topic, connector_class == CURRENT_CLASS
    current_key, legacy_key, value = {
        "template": (f"cypher.topic.{topic}", f"topic.cypher.{topic}", USERS_TEMPLATE),
        "cud": ("cud.topics", "topic.cud", topic),
        "pattern": (f"pattern.topic.{topic}", f"topic.pattern.relationship.{topic}", PURCHASE_PATTERN),
        "cdc": ("cdc.schema.topics", "topic.cdc.schema", topic),
    }[backlog.workload.strategy]
    config = bench.neo4j.connection(connector_class) | {f"neo4j.{current_key if is_current else legacy_key}": value}
    if tuned_tasks:
        config |= {
            "tasks.max": str(tuned_tasks),
            "neo4j.batch-size" if is_current else "neo4j.batch.size": "10000",
            "consumer.override.max.poll.records": "10000",
            "consumer.override.max.partition.fetch.bytes": str(16 << 20),
        }
    return drain(bench.kafka, worker, config, backlog.topic, backlog.count)


@contextmanager
def rival_worker(bench: Bench, plugin: Path, *wanted: str) -> Iterator[tuple[Worker, str]]:
    """Starts Apache Kafka Connect with the plugin, and says which of the wanted classes that has."""
    folder = Path(tempfile.mkdtemp(dir=bench.folder))
    (folder / "plugins").mkdir()
    (folder / "plugins" / plugin.name).symlink_to(plugin.resolve(strict=True))
    # Runs end at the last committed offset, which the default of a minute would delay.
    settings = {"plugin.path": folder / "plugins", "offset.flush.interval.ms": 100}
    flags = ("-Xms256m", "-Xmx2g", "-XX:+UseG1GC")
    with ConnectWorker.standalone(folder, bench.kafka.address, settings, flags) as worker:
        classes = {each["class"] for each in worker.call("GET", "/connector-plugins")} & set(wanted)
        if not classes:
            raise SystemExit(f"{plugin} holds neither {' nor '.join(wanted)}")
        yield worker, min(classes)


@contextmanager
def rival(bench: Bench, plugin: Path) -> Iterator[dict[str, Contender]]:
    """Gives the runs of the plugin's sink, at defaults and tuned."""
    with rival_worker(bench, plugin, CURRENT_CLASS, LEGACY_CLASS) as (worker, connector_class):
        run = partial(_run_rival, bench, worker, connector_class)
        variants = {"defaults": None, "tuned, 1 task": 1, "tuned, 2 tasks": 2}
        yield {f"{plugin.name} {variant}": partial(run, tasks) for variant, tasks in variants.items()}
