"""Measures Graft at its default settings on real Kafka and Neo4j, and checks the graph after every run.

Exits with 1 if Graft or the ceiling leaves a wrong graph. A missed target is only reported.
`./dev bench wide` measures every other part instead, `gremlin` the Gremlin sink, and `copy` a live copy.
"""

import argparse
import gc
import json
import sys
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path

from bench import copying, gremlin, query, soak, watching, workers
from bench.capture import measure_capture
from bench.chart import chart
from bench.check import difference
from bench.contenders import (
    CEILING,
    GRAFT,
    Backlog,
    Bench,
    Contender,
    Run,
    rival,
    run_ceiling,
    run_graft,
    start_servers,
)
from bench.report import Results, print_report
from bench.responsiveness import measure_delay, measure_start
from bench.wide import program as wide
from bench.workloads import EXTRA, STANDARD, generate
from stack.paths import EXTENSION

MOST_WARM_UP_RECORDS = 100_000
# With 1,000, a single pause of a tenth of a second would be the whole slowest percent.
DELAY_SAMPLES = 3000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    add = parser.add_argument
    standard, extra = ", ".join(STANDARD), ", ".join(EXTRA)
    add(
        "workloads",
        nargs="*",
        help=f"any of {standard} (by default, all of those); {extra} ('extra' is all of these); or capture, alone",
    )
    add("--records", type=int, default=200_000, help="records a workload (default: %(default)s)")
    add("--repeats", type=int, default=1, help="measured runs of each contender, of which the median counts")
    add(
        "--rival", type=Path, action="append", default=[], metavar="FOLDER", help="a Neo4j connector's jars; repeatable"
    )
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a key for Graft's connector; repeatable")
    add("--skip", action="append", default=[], choices=["ceiling", "graft", "delay"], help="repeatable")
    add("--json", type=Path, metavar="FILE", help="also write every run's figures there")
    add("--chart", type=Path, metavar="FILE", help="also draw Graft's rates beside the rivals' there, as SVG")
    options = parser.parse_args()
    options.workloads = [
        name for each in options.workloads or STANDARD for name in (EXTRA if each == "extra" else [each])
    ]
    if options.workloads != ["capture"] and (unknown := set(options.workloads) - {*STANDARD, *EXTRA}):
        parser.error(f"no such workload: {', '.join(unknown)}")
    if options.records < 10 or options.repeats < 1 or not all("=" in setting for setting in options.set):
        parser.error("--records must be 10 or more, --repeats 1 or more, and --set takes KEY=VALUE")
    if options.chart and (not options.rival or "graft" in options.skip):
        parser.error("--chart needs Graft and a --rival")
    return options


def measure(
    bench: Bench, name: str, contenders: dict[str, Contender], options: argparse.Namespace, warm_ups: int
) -> dict[str, list[Run]]:
    """All contenders warm up before any is measured, and every run starts on a database that was just emptied."""
    sizes = (min(options.records // 2, MOST_WARM_UP_RECORDS), options.records)
    warm_up, backlog = (Backlog(bench.kafka, generate(name, size)) for size in sizes)
    bench.neo4j.wipe()
    for label, key in backlog.workload.keys | warm_up.workload.keys:
        bench.neo4j.require_unique(label, key)
    # A second task would have no partition.
    useful = [each for each in contenders if backlog.workload.partitions > 1 or not each.endswith("2 tasks")]
    runs: dict[str, list[Run]] = {contender: [] for contender in useful}
    for turn in range(-warm_ups, options.repeats):
        # Neo4j gets quicker as it runs, so the order alternates. Graft goes first in the first measured turn.
        for contender in list(runs)[:: -1 if turn % 2 else 1]:
            bench.neo4j.delete_data()
            gc.freeze()  # Python must not sweep the generated records while a run is timed.
            try:
                run = contenders[contender](warm_up if turn < 0 else backlog)
            except (RuntimeError, TimeoutError) as failure:
                if contender in (GRAFT, CEILING):
                    raise
                print(f"{name}, {contender}: left out, as it failed: {failure!s:.500}", file=sys.stderr)
                del runs[contender]
                continue
            if turn >= 0:
                run.graph_difference = difference(bench.neo4j, backlog.expected)
                runs[contender].append(run)
                print(f"{name}, {contender}: {run.rate:,.0f} a second", run.graph_difference or "", file=sys.stderr)
    for each in (warm_up, backlog):
        bench.kafka.delete_topic(each.topic)
    return runs


def main() -> int:
    options = parse_arguments()
    if options.workloads == ["capture"]:
        with start_servers(EXTENSION) as bench:
            measure_capture(bench, options.records, options.repeats)
        return 0
    results: Results = {}
    worker_figures: dict[str, float] = {}
    with start_servers() as bench:
        contenders: dict[str, Contender] = {}
        if "graft" not in options.skip:
            contenders[GRAFT] = partial(run_graft, bench, dict(setting.split("=", 1) for setting in options.set))
        if "ceiling" not in options.skip:
            contenders[CEILING] = partial(run_ceiling, bench)
        with ExitStack() as rivals:
            for plugin in options.rival:
                contenders |= rivals.enter_context(rival(bench, plugin))
            for name in options.workloads:
                results[name] = measure(bench, name, contenders, options, warm_ups=1 if results else 2)
        if GRAFT in contenders:
            worker_figures = measure_start(bench)
            if "delay" not in options.skip:
                worker_figures |= measure_delay(bench, min(options.records, DELAY_SAMPLES))
    print_report(results, worker_figures)
    if options.json:
        document = {"records": options.records, "workloads": results, "worker": worker_figures}
        options.json.write_text(json.dumps(document, default=asdict, indent=2))
    if options.chart:
        options.chart.write_text(chart(results))
    ours = (run for runs in results.values() for name in (GRAFT, CEILING) for run in runs.get(name, []))
    return int(any(run.graph_difference for run in ours))


PROGRAMS = {
    "copy": copying.main,
    "gremlin": gremlin.main,
    "query": query.main,
    "soak": soak.main,
    "watching": watching.main,
    "wide": wide.main,
    "workers": workers.main,
}
sys.exit(PROGRAMS[sys.argv[1]](sys.argv[2:]) if sys.argv[1:] and sys.argv[1] in PROGRAMS else main())
