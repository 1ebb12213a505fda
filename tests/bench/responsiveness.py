"""The worker without a backlog: its start, its idle memory, and the delay of single records."""

import json
import statistics
import time

from confluent_kafka import Producer

from bench.contenders import Bench, memory_mb

RECORDS_A_SECOND = 100
_STAMP = "CREATE (:Ping {number: event.number, sent: event.sent, executed: datetime.realtime()})"
_DELAYS = """MATCH (p:Ping) WHERE p.number >= 0
    RETURN collect((p.executed.epochSeconds * 1000000 + p.executed.microsecond - p.sent) / 1000.0)"""


def measure_start(bench: Bench) -> dict[str, float]:
    starts = []
    for _ in range(5):
        worker = bench.new_worker()
        launched = time.perf_counter()
        with worker:
            worker.call("GET", "/")
            starts.append(time.perf_counter() - launched)
            time.sleep(0.3)
            idle = memory_mb(worker, "VmRSS")
    return {"start_seconds": statistics.median(starts), "idle_mb": idle}


def measure_delay(bench: Bench, count: int) -> dict[str, float]:
    """From produced to executed in Neo4j, by the one clock that both share."""
    bench.neo4j.wipe()
    topic = bench.kafka.create_topic()
    producer = Producer(bench.kafka.client_config | {"linger.ms": 0})
    with bench.new_worker() as worker:
        name = worker.create_connector(bench.neo4j.connection() | {"topics": topic, "sink.template": _STAMP})
        # The first round goes faster and is not counted: it warms the servers' code for small transactions.
        for numbers, pace in ((range(-3 * count, 0), 5 * RECORDS_A_SECOND), (range(count), RECORDS_A_SECOND)):
            started = time.perf_counter()
            for sent, number in enumerate(numbers):
                time.sleep(max(0.0, started + sent / pace - time.perf_counter()))
                producer.produce(topic, json.dumps({"number": number, "sent": time.time_ns() // 1000}).encode())
            producer.flush()
            worker.await_caught_up(bench.kafka, name, topic)
    delays = bench.neo4j.value(_DELAYS)
    if len(delays) != count:
        raise RuntimeError(f"{len(delays)} of {count} records reached the graph")
    return {"delay_median_ms": statistics.median(delays), "delay_p99_ms": statistics.quantiles(delays, n=100)[98]}
