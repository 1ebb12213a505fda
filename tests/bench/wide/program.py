"""Measures every part of the product on small and on large records, at a base count and at ten times that.

Every run's result is checked. Exits with 1 if one is wrong, or a run fails.
"""

import argparse
import sys
import time
from collections.abc import Sequence

from bench.wide import api, commands, converters, graphs, sources, transforms
from bench.wide.servers import started_on_demand
from bench.wide.survey import Survey

PARTS = {
    "converters": converters.measure,
    "transforms": transforms.measure,
    "api": api.measure,
    "neo4j": graphs.measure_neo4j,
    "gremlin": graphs.measure_gremlin,
    "opencypher": graphs.measure_opencypher,
    "sources": sources.measure,
    "commands": commands.measure,
}


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench wide", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (by default, all)")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the rows in whose name this is found")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every count")
    parser.add_argument("--seed", type=int, default=1, help="of the records")
    options = parser.parse_args(arguments)
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    survey = Survey(options.scale, options.seed, options.only)
    with started_on_demand() as servers:
        for part in options.parts or PARTS:
            started = time.perf_counter()
            PARTS[part](survey, servers)
            sys.stdout.flush()
            print(f"{part} took {time.perf_counter() - started:.0f} s", file=sys.stderr)
    return int(survey.has_faults)
