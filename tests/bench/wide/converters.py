"""The CPU that each converter alone spends on reading a record, and on writing it."""

import base64
import json
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from string import ascii_letters
from typing import Any

from bench.report import print_table
from bench.wide.records import Json, difference, nested_records, schema_of
from bench.wide.servers import Servers
from bench.wide.survey import Load, Survey
from stack.recode import Keys, Recoder
from stack.registry_stand_in import RegistryStandIn

ROUNDS = 12
ENVELOPES = {"value.converter": "JsonConverter", "value.converter.schemas.enable": "true"}
PLAIN = ENVELOPES | {"value.converter.schemas.enable": "false"}
NUMBERS = {"Short": "h", "Integer": "i", "Long": "q", "Float": "f", "Double": "d", "Boolean": "?"}
BASE_COUNTS = {"Small": 300, "Large": 50, "Timestamps": 100, "Decimals": 100, "Map entries": 100}

# Records, and the values that they hold as JSON.
type Sample = tuple[list[bytes], list[Any]]


@dataclass
class Format:
    keys: Keys
    shapes: tuple[str, ...]
    sample: Callable[[str, Load], Sample]


def _payloads(shape: str, load: Load) -> tuple[Json, list[Json]]:
    """The schema, and the values. Those of the last three shapes hold 16 of one thing, and nothing else."""
    if shape in ("Small", "Large"):
        values = nested_records(load)
        return schema_of(values[0]), values
    pick, logical = load.random(), "org.apache.kafka.connect.data."
    kinds: dict[str, tuple[Json, Callable[[], object]]] = {
        "Timestamps": ({"type": "int64", "name": logical + "Timestamp"}, lambda: pick.randrange(10**12, 2 * 10**12)),
        "Decimals": (
            {"type": "bytes", "name": logical + "Decimal", "parameters": {"scale": "2"}},
            lambda: pick.randrange(10**6) / 100,
        ),
        "Map entries": ({"type": "int32"}, lambda: pick.randrange(100)),
    }
    item, make = kinds[shape]
    holder: Json = {"type": "array", "items": item}
    contents: list[Any] = [[make() for _ in range(16)] for _ in range(load.records)]
    if shape == "Map entries":
        holder = {"type": "map", "keys": {"type": "string"}, "values": item}
        contents = [dict(zip(pick.sample(ascii_letters, 16), each, strict=True)) for each in contents]
    return {"type": "struct", "fields": [holder | {"field": "all"}]}, [{"all": each} for each in contents]


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _plain(shape: str, load: Load) -> Sample:
    values = _payloads(shape, load)[1]
    return list(map(_json, values)), values


def _with_schema(recode: Recoder, keys: Keys, shape: str, load: Load) -> Sample:
    schema, values = _payloads(shape, load)
    results = recode(ENVELOPES, [_json({"schema": schema, "payload": each}) for each in values], keys)
    if results[0].error:
        raise ValueError(results[0].error)
    return [each.written.value for each in results], [each.value for each in results]


def _text(shown: Callable[[bytes], bytes], shape: str, load: Load) -> Sample:
    records = _plain(shape, load)[0]
    return records, [shown(each).decode() for each in records]


def _numbers(code: str, _: str, load: Load) -> Sample:
    pick = load.random()
    values = [pick.randrange(2 if code == "?" else 30_000) for _ in range(load.records)]
    return [struct.pack(">" + code, each) for each in values], values


def _formats(registry: RegistryStandIn, recode: Recoder) -> dict[str, Format]:
    every, sizes = tuple(BASE_COUNTS), ("Small", "Large")
    typed: dict[str, Keys] = {"JSON with a schema": ENVELOPES}
    typed |= {name: registry.converter(name) for name in ("Avro", "Protobuf", "JsonSchema")}

    def named(name: str) -> Keys:
        return {"value.converter": f"{name}Converter"}

    return (
        {"JSON": Format(PLAIN, every, _plain)}
        | {name: Format(keys, every, partial(_with_schema, recode, keys)) for name, keys in typed.items()}
        | {
            "String": Format(named("String"), sizes, partial(_text, bytes)),
            "ByteArray": Format(named("ByteArray"), sizes, partial(_text, base64.b64encode)),
            "SimpleHeader": Format(named("SimpleHeader"), sizes, _plain),
        }
        | {name: Format(named(name), ("Small",), partial(_numbers, code)) for name, code in NUMBERS.items()}
    )


def _cost(recode: Recoder, form: Format, shape: str, load: Load) -> tuple[float, float]:
    """Checks what is read, and what is read of what is written."""
    records, values = form.sample(shape, load)
    once = recode(form.keys, records, form.keys)
    for results in (once, recode(form.keys, [each.written for each in once])):
        if wrong := results[0].error or difference([each.value for each in results], values):
            raise ValueError(wrong)
    return recode.cpu_ns(form.keys, records, form.keys, ROUNDS)


def _row(survey: Survey, recode: Recoder, form: Format) -> list[str]:
    cells, growths = dict.fromkeys(BASE_COUNTS, ""), []
    for shape in form.shapes:
        loads = survey.loads(shape == "Large", BASE_COUNTS[shape])
        base, grown = (_cost(recode, form, shape, load) for load in loads)
        cells[shape] = " / ".join(f"{each:,.0f}" for each in grown)
        growths.append(sum(grown) / max(sum(base), 1))
    return [*cells.values(), f"{max(growths):.1f}"]


def measure(survey: Survey, _: Servers) -> None:
    with RegistryStandIn() as registry, Recoder() as recode:
        rows = [
            [name, *(survey.attempt(name, partial(_row, survey, recode, form)) or ["FAILED"] * (len(BASE_COUNTS) + 1))]
            for name, form in survey.chosen(_formats(registry, recode)).items()
        ]
    print_table([["Converter: ns to read / write", *BASE_COUNTS, "Tenfold"], *rows])
