"""Measures Graft's Gremlin sink against one addV a request on one socket, on loopback and through a 2 ms delay.

Exits with 1 if a graph is wrong. A missed target is only reported.
"""

import argparse
import gc
import multiprocessing
import socket
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from gremlin_python.process.graph_traversal import __
from gremlin_python.process.traversal import T
from gremlin_python.statics import long

from bench.contenders import Run, drain
from stack import gremlin_wire as wire
from stack.events import node_event
from stack.gremlin_client import Gremlin
from stack.gremlin_server import GremlinServer
from stack.kafka_client import Kafka
from stack.kafka_server import KafkaServer
from stack.process import HOST
from stack.servers import running
from stack.worker import Worker

DELAY_SECONDS = 0.002
DELAYED_BASELINE_RECORDS = 1000


def properties(number: int) -> dict[str, Any]:
    return {"name": f"user {number}", "born": long(1940 + number % 70), "score": number / 8, "active": number % 3 == 0}


def _forward(source: socket.socket, target: socket.socket, delay: float) -> None:
    with suppress(OSError):
        while received := source.recv(1 << 20):
            time.sleep(delay)
            target.sendall(received)
        target.shutdown(socket.SHUT_RDWR)


def _serve_delayed(listener: socket.socket, port: int) -> None:
    while True:
        client, server = listener.accept()[0], socket.create_connection((HOST, port))
        for source, target, delay in ((client, server, DELAY_SECONDS), (server, client, 0)):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=_forward, args=(source, target, delay), daemon=True).start()


@contextmanager
def delayed(port: int) -> Iterator[int]:
    """A port that holds each request back. It has a process of its own, so that it waits for no lock of this one."""
    with socket.create_server((HOST, 0)) as listener:
        process = multiprocessing.Process(target=_serve_delayed, args=(listener, port), daemon=True)
        process.start()
        try:
            yield listener.getsockname()[1]
        finally:
            process.kill()


def encode_baseline(number: int) -> bytes:
    traversal = __.add_v("User").property(T.id, str(number))
    for entry in properties(number).items():
        traversal.property(*entry)
    return wire.frame(wire.request(traversal.id_().bytecode), masked=True)


def run_baseline(port: int, requests: Sequence[bytes]) -> Run:
    with closing(wire.RawConnection(port)) as connection:
        started = time.perf_counter()
        for request in requests:
            connection.exchange(request)
        return Run(len(requests) / (time.perf_counter() - started))


def measure(gremlin: Gremlin, contender: Callable[[], Run], count: int, is_checked: bool) -> Run:
    gremlin.wipe()
    gc.freeze()
    run = contender()
    if is_checked and gremlin.vertices() != {str(number): ("User", properties(number)) for number in range(count)}:
        run.graph_difference = "the graph is wrong"
    return run


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench gremlin", description=__doc__)
    parser.add_argument(
        "--records", type=int, default=50_000, help="change events that make a node (default: %(default)s)"
    )
    parser.add_argument("--repeats", type=int, default=1, help="measured runs, of which the median counts")
    options = parser.parse_args(arguments)
    count, is_right = options.records, True
    with tempfile.TemporaryDirectory(prefix="graft-bench-") as scratch:
        folder = Path(scratch)
        broker = KafkaServer.create(folder / "kafka")
        server = GremlinServer.create(folder / "gremlin", jvm_flags=("-Xms3g", "-Xmx3g", "-XX:+UseParallelGC"))
        with delayed(server.port) as slow_port, running(broker, server), closing(Gremlin(server)) as gremlin:
            kafka = Kafka(broker)
            topic = kafka.create_topic()
            kafka.produce(topic, (node_event(number, None, (["User"], properties(number))) for number in range(count)))
            requests = [encode_baseline(number) for number in range(count)]

            def compare(port: int, baseline_count: int, is_checked: bool) -> tuple[Run, Run]:
                config = gremlin.connection() | {"sink.endpoint": f"ws://{HOST}:{port}", "decoder": "neo4j-cdc"}
                with Worker.create(Path(tempfile.mkdtemp(dir=folder)), kafka.address) as worker:
                    ours = measure(gremlin, lambda: drain(kafka, worker, config, topic, count), count, is_checked)
                sent = requests[:baseline_count]
                return ours, measure(gremlin, lambda: run_baseline(port, sent), len(sent), is_checked)

            compare(server.port, count, is_checked=False)
            print(f"{'':12}{'one addV':>10}{'Graft':>10}{'ratio':>8}{'target':>8}{'CPU µs':>8}{'peak MB':>9}")
            for name, port, baseline_count, target in (
                ("loopback", server.port, count, 2),
                ("2 ms delay", slow_port, DELAYED_BASELINE_RECORDS, 20),
            ):
                pairs = [compare(port, baseline_count, is_checked=True) for _ in range(options.repeats)]
                ours, theirs = (statistics.median(pair[side].rate for pair in pairs) for side in (0, 1))
                faults = {run.graph_difference for pair in pairs for run in pair if run.graph_difference}
                is_right = is_right and not faults
                last, verdict = pairs[-1][0], "met" if ours >= target * theirs else "MISSED"
                figures = f"{theirs:10,.0f}{ours:10,.0f}{ours / theirs:8.1f}{target:8}"
                print(
                    f"{name:12}{figures}{last.cpu_us_per_record:8.1f}{last.peak_mb:9.0f}  {verdict}",
                    *faults,
                    flush=True,
                )
    return int(not is_right)
