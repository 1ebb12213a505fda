"""Measures the CPU that each format costs a record, beside JSON. Exits with 1 if a result is wrong."""

import argparse
import json
import random
from collections.abc import Callable, Sequence
from typing import Any

from bench.contenders import Run
from bench.cost import print_costs, sink_cost, source_cost, start_kafka, topic_cost
from bench.report import print_table
from stack.recode import Keys, Recoder
from stack.registry_stand_in import RegistryStandIn

ENVELOPES = {"value.converter": "JsonConverter", "value.converter.schemas.enable": "true"}
BATCH = 500


def small(pick: random.Random) -> dict[str, Any]:
    number = pick.randrange(10**9)
    return {"id": number, "name": f"plant {number}", "height": round(pick.uniform(0, 9), 2), "hardy": number % 2 == 0}


def large(pick: random.Random) -> dict[str, Any]:
    notes = {f"note{index}": "grafted on quince, in a clay pot " * pick.randrange(4) for index in range(10)}
    rows = [pick.randrange(10**6) for _ in range(40)]
    return small(pick) | notes | {"rows": rows, "scions": [small(pick) for _ in range(20)]}


def schema_of(value: object) -> dict[str, object]:
    if isinstance(value, dict):
        return {"type": "struct", "fields": [schema_of(each) | {"field": name} for name, each in value.items()]}
    if isinstance(value, list):
        return {"type": "array", "items": schema_of(value[0])}
    return {"type": {bool: "boolean", int: "int64", float: "double", str: "string"}[type(value)]}


def sample(make: Callable[[random.Random], dict[str, Any]]) -> tuple[list[dict[str, Any]], list[bytes]]:
    pick = random.Random(1)
    values = [make(pick) for _ in range(BATCH)]
    return values, [json.dumps({"schema": schema_of(each), "payload": each}).encode() for each in values]


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench formats", description=__doc__)
    parser.add_argument("--records", type=int, default=200_000, help="through a worker; 0 for none")
    count = parser.parse_args(arguments).records // BATCH * BATCH
    with RegistryStandIn() as registry, Recoder() as recode:
        formats: dict[str, Keys] = {"JSON": ENVELOPES | {"value.converter.schemas.enable": "false"}}
        formats |= {name: registry.converter(name) for name in ("Avro", "Protobuf", "JsonSchema")}
        rows, encoded, is_wrong = [], {}, False
        for make in (small, large):
            values, envelopes = sample(make)
            for name, keys in formats.items():
                records = encoded[make, name] = [each.written.value for each in recode(ENVELOPES, envelopes, keys)]
                is_right = [each.value for each in recode(keys, records)] == values
                is_wrong |= not is_right
                costs = (f"{each / 1000:.3f}" for each in recode.cpu_ns(keys, records, keys, rounds=40))
                size = sum(map(len, records)) // BATCH
                rows.append([f"{name}, {make.__name__}", str(size), *costs, "right" if is_right else "WRONG"])
        print_table([["Converter alone", "Bytes", "Read µs", "Write µs", "Result"], *rows])
        if count == 0:
            return int(is_wrong)

        runs: dict[str, Run] = {}
        with start_kafka() as bench:
            for name, keys in formats.items():
                for make, repeats in ((small, count // BATCH), (large, max(1, count // BATCH // 10))):
                    run, read = sink_cost(bench, keys, encoded[make, name] * repeats)
                    run.graph_difference = None if read == sample(make)[0] * repeats else "the values differ"
                    runs[f"{name}, {make.__name__}, to a file"] = run
                topic = bench.kafka.create_topic()
                options = {"kafka.topic": topic, "max.interval": "0", "iterations": str(count)}
                source = {"source": "datagen"} | {f"source.{key}": value for key, value in options.items()}
                run = runs[f"{name}, from datagen"] = source_cost(bench, {**source, **keys}, topic, count)
                if (users := sum("userid" in each for each in topic_cost(bench, keys, topic)[1])) != count:
                    run.graph_difference = f"{users} users"
    return print_costs(runs) or int(is_wrong)
