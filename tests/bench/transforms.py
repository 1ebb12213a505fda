"""What a chain of three transforms adds to the worker's CPU a record, on the way from Kafka to a file."""

import argparse
from typing import Any

from bench.contenders import Run
from bench.cost import CostBench, print_costs, start_kafka, topic_cost

CHAIN = {
    "transforms": "cast,replace,insert",
    "transforms.cast.type": "Cast$Value",
    "transforms.cast.spec": "id:string",
    "transforms.replace.type": "ReplaceField$Value",
    "transforms.replace.exclude": "token",
    "transforms.replace.renames": "name:user",
    "transforms.insert.type": "InsertField$Value",
    "transforms.insert.offset.field": "offset",
}


def user(number: int) -> dict[str, Any]:
    """The chain drops about as much text as it adds, so that writing the file costs the same."""
    texts = {"name": f"User {number}", "email": f"u{number}@example.com", "city": "Oslo", "plan": "basic"}
    return {"id": number, **texts, "age": number % 90, "logins": number % 1000, "token": number}


def transformed(number: int) -> dict[str, Any]:
    value = user(number) | {"id": str(number), "offset": number}
    value["user"] = value.pop("name")
    del value["token"]
    return value


FIELDS = [{"field": name, "type": "string" if isinstance(value, str) else "int64"} for name, value in user(0).items()]
SCHEMA = {"type": "struct", "fields": FIELDS}


def measure(bench: CostBench, has_schemas: bool, records: int, repeats: int) -> tuple[Run, Run]:
    """The cheapest run without the chain, and with it."""
    topic = bench.kafka.create_topic()
    users, results = (list(map(make, range(records))) for make in (user, transformed))
    bench.kafka.produce(topic, ({"schema": SCHEMA, "payload": each} for each in users) if has_schemas else users)
    converter = {"value.converter": "JsonConverter", "value.converter.schemas.enable": str(has_schemas)}
    runs: tuple[list[Run], list[Run]] = ([], [])
    for _ in range(repeats):
        for kept, chain, expected in zip(runs, ({}, CHAIN), (users, results), strict=True):
            run, values = topic_cost(bench, converter | chain, topic)
            if values != expected:
                raise SystemExit(f"The file holds other values than expected, with the chain {chain}")
            kept.append(run)
    plain, chained = (min(each, key=lambda run: run.cpu_us_per_record or 0) for each in runs)
    return plain, chained


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench transforms", description=__doc__)
    parser.add_argument("--records", type=int, default=200_000, help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=2, help="runs, of which the cheapest counts")
    options = parser.parse_args(arguments)
    with start_kafka() as bench:
        pairs = {
            name: measure(bench, has_schemas, options.records, options.repeats)
            for name, has_schemas in (("without a schema", False), ("with a schema", True))
        }
    steps = ("no transform", "three transforms")
    code = print_costs({f"{step}, {name}": run for name in pairs for step, run in zip(steps, pairs[name], strict=True)})
    for name, (plain, chained) in pairs.items():
        added = (chained.cpu_us_per_record or 0) - (plain.cpu_us_per_record or 0)
        print(f"Three transforms add {added:.2f} µs a record {name} (target: under 1)")
    return code
