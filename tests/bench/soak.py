"""Runs connectors through rounds of broken connections, then checks the graphs and that memory has stayed flat."""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from bench.contenders import memory_mb
from stack.faulty_streams import faulty_streams
from stack.gremlin_client import Gremlin
from stack.gremlin_server import GremlinServer
from stack.neo4j_client import Neo4j
from stack.neo4j_server import Neo4jServer

MOST_GROWTH = 1.1


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("./dev soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=2, help="default: %(default)s")
    options = parser.parse_args(arguments)
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="graft-soak-")))
        neo4j = Neo4j(running.enter_context(Neo4jServer.create(folder / "neo4j")))
        running.enter_context(neo4j.driver)
        gremlin = running.enter_context(
            closing(Gremlin(running.enter_context(GremlinServer.create(folder / "gremlin"))))
        )
        streams = running.enter_context(faulty_streams(folder, neo4j, gremlin, options.seed))
        memory: list[float] = []
        deadline = time.monotonic() + options.minutes * 60
        try:
            while time.monotonic() < deadline or len(memory) < 4:
                streams.suffer_each_fault()
                memory.append(memory_mb(streams.worker, "VmRSS"))
                files = streams.worker.process.num_fds()
                print(f"{streams.count} records a topic, {memory[-1]:.1f} MB, {files} open files", file=sys.stderr)
            differences = streams.differences()
        except (RuntimeError, TimeoutError):
            print(streams.worker.log[-20000:], file=sys.stderr)
            raise
        print(*(line for line in streams.worker.log.splitlines() if "Sanitizer" in line), sep="\n")
        faults = {name: relay.done.total() for name, relay in streams.relays.items()}
    quarter = len(memory) // 4
    early, late = statistics.median(memory[quarter : 2 * quarter]), statistics.median(memory[-quarter:])
    print(f"Faults: {faults}\nMemory: {early:.1f} MB in the second quarter, {late:.1f} MB in the last")
    print(*differences or ["The graphs equal a clean run's"], sep="\n")
    return int(bool(differences) or late > early * MOST_GROWTH)
