"""Measures the Neo4j query source on rows that are already in the database. Exits with 1 if Graft's are wrong."""

import argparse
import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from bench.contenders import GRAFT, Bench, Run, rival_worker, start_servers
from bench.cost import fill, print_costs
from bench.report import print_table
from stack.neo4j_client import CURRENT_SOURCE_CLASS, LEGACY_SOURCE_CLASS
from stack.worker import Worker

GOAL = 2
WARM_UPS = 2
FIRST_STAMP = 1_700_000_000_000
QUERY = "MATCH (n:Row) WHERE n.timestamp > $lastCheck RETURN n.id AS id, n.name AS name, n.timestamp AS timestamp"
# The current connector keeps only a batch of each result, so it needs them in order.
ORDERED_QUERY = QUERY + " ORDER BY timestamp"
CONVERTERS = {"key.converter": "org.apache.kafka.connect.json.JsonConverter", "key.converter.schemas.enable": "false"}


def config_of(connector_class: str, topic: str) -> dict[str, str]:
    if connector_class == CURRENT_SOURCE_CLASS:
        own = {"query": ORDERED_QUERY, "query.topic": topic, "start-from": "EARLIEST", "payload-mode": "COMPACT"}
        return {f"neo4j.{key}": value for key, value in own.items()}
    own = {"source.query": QUERY, "streaming.property": "timestamp", "streaming.from": "ALL", "enforce.schema": "true"}
    return {f"neo4j.{key}": value for key, value in own.items()} | {"topic": topic}


def measure(bench: Bench, worker: Worker, connector_class: str, tuning: Mapping[str, str], count: int) -> Run:
    topic = bench.kafka.create_topic()
    config = bench.neo4j.connection(connector_class) | CONVERTERS | config_of(connector_class, topic) | dict(tuning)
    run = fill(bench.kafka, worker, config, topic, count)
    rows = sorted((json.loads(record.value) for record in bench.kafka.read(topic)), key=lambda row: row["id"])
    if rows != [{"id": id, "name": f"row {id}", "timestamp": FIRST_STAMP + id} for id in range(count)]:
        run.graph_difference = f"{len(rows)} records of {len({row['id'] for row in rows})} rows"
    bench.kafka.delete_topic(topic)
    return run


def contenders(
    bench: Bench, plugins: Sequence[Path], stack: ExitStack
) -> dict[str, tuple[Worker, str, dict[str, str]]]:
    found: dict[str, tuple[Worker, str, dict[str, str]]] = {
        GRAFT: (stack.enter_context(bench.new_worker()), LEGACY_SOURCE_CLASS, {})
    }
    for plugin in plugins:
        worker, name = stack.enter_context(rival_worker(bench, plugin, CURRENT_SOURCE_CLASS, LEGACY_SOURCE_CLASS))
        tuned = {"neo4j.batch-size" if name == CURRENT_SOURCE_CLASS else "neo4j.batch.size": "10000"}
        producer = {"producer.override.batch.size": str(1 << 19), "producer.override.linger.ms": "10"}
        variants = {"defaults": {}, "batches of 10,000": tuned, "those and a tuned producer": tuned | producer}
        found |= {f"{plugin.name} {variant}": (worker, name, keys) for variant, keys in variants.items()}
    return found


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench query", description=__doc__)
    add = parser.add_argument
    add("--records", type=int, default=300_000, help="default: %(default)s")
    add("--repeats", type=int, default=3, help="measured runs, after two to warm up, of which the median counts")
    add("--rival", type=Path, action="append", default=[], metavar="FOLDER", help="a Neo4j source connector's jars")
    options = parser.parse_args(arguments)
    with start_servers() as bench, ExitStack() as stack:
        create = "CREATE (:Row {id: id, name: 'row ' + id, timestamp: $first + id})"
        bench.neo4j.run(
            f"UNWIND range(0, $count - 1) AS id CALL {{ WITH id {create} }} IN TRANSACTIONS OF 20000 ROWS",
            count=options.records,
            first=FIRST_STAMP,
        )
        everyone = contenders(bench, options.rival, stack)
        # Neo4j gets quicker as it runs, so the order alternates.
        turns = [
            {
                name: measure(bench, *everyone[name], options.records)
                for name in list(everyone)[:: -1 if turn % 2 else 1]
            }
            for turn in range(WARM_UPS + options.repeats)
        ]
    runs = {name: sorted((turn[name] for turn in turns[WARM_UPS:]), key=lambda run: run.rate) for name in everyone}
    print_costs({name: each[len(each) // 2] for name, each in runs.items()})
    rates = {name: median(run.rate for run in each) for name, each in runs.items()}
    ours = rates.pop(GRAFT)
    rows = [[name, f"{ours / rate:.2f}x, {'met' if ours / rate >= GOAL else 'MISSED'}"] for name, rate in rates.items()]
    print_table([["Rival", f"Graft over it (goal {GOAL}x)"], *rows])
    return int(any(turn[GRAFT].graph_difference for turn in turns))
