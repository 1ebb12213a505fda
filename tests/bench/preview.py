"""Times `graft preview` from start to end, on few records and on many, and checks the graph that it prints."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from stack.paths import GRAFT, ROOT


def measure(folder: Path, count: int) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    orders = [{"order": n, "customer": n // 4, "name": f"Name {n // 4}", "sku": f"s{n % 1000}"} for n in range(count)]
    samples, printed = folder / "orders.jsonl", folder / "preview.json"
    samples.write_text("".join(json.dumps(order) + "\n" for order in orders))
    command: list[str | Path] = [GRAFT, "preview", "--json", ROOT / "examples/preview/orders-sink.yaml", samples]
    with printed.open("w") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    graph = json.loads(printed.read_text())["graph"]
    values = [node["properties"] for node in graph["nodes"]]
    found = [{**each["properties"], **values[each["start"]], **values[each["end"]]} for each in graph["relationships"]]
    if process.returncode != 0 or found != orders or len(values) != -(-count // 4) + min(count, 1000):
        raise RuntimeError(f"the preview of {count} records is wrong")
    return seconds, usage.ru_utime + usage.ru_stime


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench preview", description=__doc__)
    parser.add_argument("--records", type=int, default=100_000, help="of the large run (default: %(default)s)")
    parser.add_argument("--repeats", type=int, default=3, help="runs, of which the quickest counts")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory(prefix="graft-bench-") as scratch:
        for count in (10, options.records):
            seconds, cpu = min(measure(Path(scratch), count) for _ in range(options.repeats))
            print(f"preview of {count:,} records: {seconds * 1000:,.0f} ms, {cpu * 1000:,.0f} ms of CPU")
    return 0
