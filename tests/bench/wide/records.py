"""Seeded records of plants: small ones of about 150 bytes as JSON, and large ones of about 2,000."""

from random import Random
from typing import Any

from bench.wide.survey import Load

type Json = dict[str, Any]

_WORDS = ("quince", "pear", "whip", "tongue", "cleft", "bud", "clay", "north", "wall", "pruned", "in", "spring")


def flat(pick: Random, number: int, is_large: bool) -> Json:
    """Five properties, or 45."""
    plant: Json = {
        "id": number,
        "name": f"{pick.choice(_WORDS)} {pick.randrange(10**6)}",
        "kind": pick.choice(_WORDS),
        "height": pick.randrange(100, 3000) / 100,
        "planted": pick.randrange(1_500_000_000_000, 1_700_000_000_000),
    }
    for index in range(20 if is_large else 0):
        plant[f"note{index}"] = " ".join(pick.choices(_WORDS, k=pick.randrange(4, 20)))
        plant[f"yield{index}"] = pick.randrange(10**5)
    return plant


def flat_records(load: Load) -> list[Json]:
    pick = load.random()
    return [flat(pick, number, load.is_large) for number in range(load.records)]


def nested_records(load: Load) -> list[Json]:
    """Each also has a map and a list."""
    pick = load.random()
    return [
        plant | {"site": {"bed": pick.randrange(500), "row": pick.randrange(9)}, "tags": pick.sample(_WORDS, 2)}
        for plant in flat_records(load)
    ]


def schema_of(value: object) -> Json:
    """Kafka Connect's."""
    if isinstance(value, dict):
        return {"type": "struct", "fields": [schema_of(each) | {"field": name} for name, each in value.items()]}
    if isinstance(value, list):
        return {"type": "array", "items": schema_of(value[0])}
    return {"type": {bool: "boolean", int: "int64", float: "double", str: "string"}[type(value)]}


def difference(found: list[Any], expected: list[Any]) -> str | None:
    if len(found) != len(expected):
        return f"{len(found)} records in place of {len(expected)}"
    pairs = zip(found, expected, strict=True)
    return next((f"{one!s:.500} in place of {other!s:.500}" for one, other in pairs if one != other), None)
