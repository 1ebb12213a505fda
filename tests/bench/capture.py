"""What change capture costs the source's fastest writers, whether it keeps up with them, and its delay."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from operator import truediv
from statistics import median, quantiles

from confluent_kafka import Consumer, TopicPartition

from bench.bolt import Connection, Transaction
from bench.contenders import Bench
from bench.report import print_table
from stack.waiting import eventually
from stack.worker import Worker

MOST_SLOWDOWN = 0.15
ROWS = 5000
# Until then the compilers of Neo4j and Kafka take more CPU than capture does.
WARM_UPS = 3
OFF, OUTBOX, PUBLISHING = "no capture", "outbox alone", "publishing"

_CREATE = "UNWIND $rows AS r CREATE (:User {id: r[0], name: r[1], score: r[2], region: r[3]})"
_UPDATE = "UNWIND $rows AS r MATCH (n:Known {id: r[0]}) SET n.score = n.score + 1"
_LINK = "UNWIND $rows AS r MATCH (a:Known {id: r[0]}), (b:Known {id: r[4]}) CREATE (a)-[:KNOWS {score: r[2]}]->(b)"

# The statement, the rows in a transaction, and how many times fewer records make a run of a like length.
WRITERS = {
    "creates": (_CREATE, ROWS, 1),
    "updates": (_UPDATE, ROWS, 1),
    "relationships": (_LINK, ROWS, 2),
    "single creates": (_CREATE, 1, 40),
}


def _rows(count: int) -> list[list[object]]:
    return [[index, f"User_{index}", index / 8, f"Region_{index % 100}", index * 7 % ROWS] for index in range(count)]


@contextmanager
def _capturing(bench: Bench, worker: Worker) -> Iterator[tuple[str, str]]:
    topic = bench.kafka.create_topic()
    routes = {f"source.topic.{kind}.{topic}": "*" for kind in ("nodes", "relationships")}
    name = worker.create_connector(bench.neo4j.source() | routes | {"source.snapshot": "false"})
    bench.neo4j.await_reader(name)
    yield name, topic
    worker.delete_connector(name)
    bench.neo4j.unregister_readers()
    bench.kafka.delete_topic(topic)


def _timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _run(bench: Bench, worker: Worker, mode: str, write: Callable[[], None], records: int) -> tuple[float, float]:
    """The seconds that the writer took, and those that publishing took after it."""
    if mode == OFF:
        return _timed(write), 0
    with _capturing(bench, worker) as (name, _):
        if mode == OUTBOX:
            worker.call("PUT", f"/connectors/{name}/pause")
            worker.await_state(name, "PAUSED")
        writing = _timed(write)
        worker.call("PUT", f"/connectors/{name}/resume")
        rest = _timed(lambda: eventually(lambda: _published(worker, name) >= records, longest_pause=0.02))
        if _published(worker, name) != records:
            raise RuntimeError(f"{records} changes gave {_published(worker, name)} records")
        return writing, rest


def _published(worker: Worker, name: str) -> int:
    return int(worker.tasks(name)[0]["counters"].get("records_written", 0))


def _measure_writer(bench: Bench, worker: Worker, name: str, records: int, repeats: int) -> list[str]:
    cypher, size, divisor = WRITERS[name]
    count = max(1, records // divisor // size)
    transaction = Transaction([(cypher, {"rows": _rows(size)})])
    runs: dict[str, list[tuple[float, float]]] = {OFF: [], OUTBOX: [], PUBLISHING: []}
    with closing(Connection(bench.neo4j.server.port)) as connection:

        def write() -> None:
            for _ in range(count):
                connection.commit(transaction)

        for turn in range(-WARM_UPS, repeats):
            for mode in list(runs)[:: -1 if turn % 2 else 1]:
                runs[mode].append(_run(bench, worker, mode, write, count * size))
    seconds = {mode: [writing for writing, _ in runs[mode][WARM_UPS:]] for mode in runs}
    rests = {mode: median(rest for _, rest in runs[mode][WARM_UPS:]) for mode in runs}
    # The graph grows, so a run is held against its neighbour.
    slowdowns = {mode: 1 - median(map(truediv, seconds[OFF], seconds[mode])) for mode in runs}
    return [
        name,
        f"{count * size / median(seconds[OFF]):,.0f}",
        f"{slowdowns[OUTBOX]:.0%}",
        f"{slowdowns[PUBLISHING]:.0%}, {'met' if slowdowns[PUBLISHING] < MOST_SLOWDOWN else 'MISSED'}",
        f"{rests[PUBLISHING] * 1000:.0f}",
        f"{count * size / rests[OUTBOX]:,.0f}",
    ]


def _measure_delay(bench: Bench, worker: Worker, count: int) -> list[float]:
    """From a commit's reply to a consumer of committed records. Each change follows the last one's arrival."""
    transaction = Transaction([(_CREATE, {"rows": _rows(1)})])
    options = {"group.id": "delay", "enable.auto.commit": False, "isolation.level": "read_committed"}
    with (
        _capturing(bench, worker) as (_, topic),
        closing(Connection(bench.neo4j.server.port)) as connection,
        Consumer(bench.kafka.client_config | options) as consumer,
    ):
        consumer.assign([TopicPartition(topic, 0, 0)])
        delays = []
        for index in range(count):
            time.sleep(index % 10 / 200)
            connection.commit(transaction)
            delays.append(1000 * _timed(lambda: eventually(lambda: consumer.poll(1) is not None)))
    return delays


def measure_capture(bench: Bench, records: int, repeats: int) -> None:
    bench.neo4j.wipe()
    bench.neo4j.require_unique("Known", "id")
    bench.neo4j.run("UNWIND range(0, $last) AS id CREATE (:Known {id: id, name: 'K' + id, score: 0})", last=ROWS - 1)
    header = ["Writer", "A second", "Slowed by the outbox", "and by publishing", "Behind at the end, ms"]
    with bench.new_worker() as worker:
        rows = [_measure_writer(bench, worker, name, records, repeats) for name in WRITERS]
        delays = _measure_delay(bench, worker, min(records // 100, 100) + 2)
    print_table([[*header, "Backlog published a second"], *rows])
    print(
        f"\nFrom commit to Kafka: median {median(delays):.0f} ms, 90th percentile {quantiles(delays, n=10)[-1]:.0f} ms"
    )
