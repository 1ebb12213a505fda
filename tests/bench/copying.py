"""A live copy of Neo4j: the delay from commit to visible in the target, and the rate and memory of `graft verify`."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from bench.cost import command_cost
from stack.gremlin_client import Gremlin
from stack.gremlin_server import GremlinServer
from stack.kafka_client import Kafka
from stack.kafka_server import KafkaServer
from stack.live_copy import Connector, LiveCopy
from stack.neo4j_client import Neo4j
from stack.neo4j_server import Neo4jServer
from stack.paths import EXTENSION
from stack.servers import running
from stack.worker import Worker

MOST_MEDIAN_MS = 100
POLL_SECONDS = 0.002
_FILL = """UNWIND range(1, $count) AS i
    CREATE (:Person {name: 'Person ' + i, born: i})-[:ACTED_IN {roles: ['Role ' + i]}]->
        (:Movie {title: 'Movie ' + i})"""


def measure_delay(source: Neo4j, is_visible: Callable[[str], bool], count: int) -> str:
    """From the request to commit until a reader of the target has seen the node. The next commit follows at once."""
    delays = []
    with source.driver.session(database="neo4j") as session:
        for _ in range(2 * count):
            with session.begin_transaction() as transaction:
                [[node]] = transaction.run("CREATE (n:Ping) RETURN toString(id(n))").values()
                started = time.perf_counter()
            while not is_visible(node):
                if time.perf_counter() - started > 60:
                    raise TimeoutError("a node did not reach the target")
                time.sleep(POLL_SECONDS)
            delays.append((time.perf_counter() - started) * 1000)
    # The first half warms the servers.
    median, p99 = statistics.median(delays[count:]), statistics.quantiles(delays[count:], n=100, method="inclusive")[98]
    verdict = "met" if median < MOST_MEDIAN_MS else "MISSED"
    return f"median {median:.0f} ms, p99 {p99:.0f} ms (target: a median under {MOST_MEDIAN_MS} ms, {verdict})"


def measure_verify(copy: LiveCopy, sink: Connector) -> str:
    report = copy.report(sink)
    if not report["clean"]:
        raise SystemExit(f"The copy has drifted: {report['totals']}")
    elements = sum(report["totals"]["source"].values())
    run, _ = command_cost(["verify", *copy.files(sink)], elements)
    return f"{elements:,} elements, {run.rate:,.0f} a second, at most {run.peak_mb:.0f} MB"


def measure(copy: LiveCopy, sink: Connector, is_visible: Callable[[str], bool], options: argparse.Namespace) -> None:
    copy.await_caught_up()
    # The first write makes the target's index.
    copy.source.run(_FILL, count=1)
    copy.await_caught_up()
    print("Commit to visible:", measure_delay(copy.source, is_visible, options.commits), flush=True)
    for done in range(0, options.elements // 3, 10_000):
        copy.source.run(_FILL, count=min(10_000, options.elements // 3 - done))
    copy.await_caught_up(timeout=3600)
    print("graft verify:", measure_verify(copy, sink))


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench copy", description=__doc__)
    parser.add_argument("--target", choices=["gremlin", "neo4j"], default="gremlin")
    parser.add_argument("--commits", type=int, default=200, help="whose delay is measured (default: %(default)s)")
    parser.add_argument("--elements", type=int, default=300_000, help="to verify (default: %(default)s)")
    options = parser.parse_args(arguments)
    if options.commits < 2:
        parser.error("--commits must be 2 or more")
    heap = ("-Xms1g", "-Xmx2g", "-XX:+UseG1GC")
    with tempfile.TemporaryDirectory(prefix="graft-bench-") as scratch:
        folder = Path(scratch)
        broker = KafkaServer.create(folder / "kafka")
        settings = {"server.memory.pagecache.size": "512m"}
        origin = Neo4jServer.create(folder / "source", settings, jvm_flags=heap, plugins=[EXTENSION])
        target: GremlinServer | Neo4jServer = (
            GremlinServer.create(folder / "target", jvm_flags=heap)
            if options.target == "gremlin"
            else Neo4jServer.create(folder / "target", settings, jvm_flags=heap)
        )
        source = Neo4j(origin)
        with running(broker, origin, target), source.driver, Worker.create(folder / "worker", broker.address) as worker:
            kafka = Kafka(broker)
            topic = kafka.create_topic("neo4j")
            copy = LiveCopy(kafka, worker, source, {})
            if isinstance(target, GremlinServer):
                with closing(Gremlin(target)) as gremlin:
                    sink = copy.add_sink(gremlin.connection(), topic)
                    measure(copy, sink, lambda node: bool(gremlin.g.V(node).id_().to_list()), options)
            else:
                neo4j, find = Neo4j(target), "MATCH (n:SourceEvent {sourceId: $id}) RETURN 1"
                with neo4j.driver:
                    sink = copy.add_sink(neo4j.connection(), topic)
                    measure(copy, sink, lambda node: bool(neo4j.run(find, id=node)), options)
    return 0
