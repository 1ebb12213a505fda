"""Writes nodes and relationships as the lines of tests/cases, in which values of different types never look alike."""

import json
from collections.abc import Iterable, Mapping

from neo4j.spatial import Point
from neo4j.time import Date, DateTime, Duration, Time


def render_value(value: object) -> str:
    match value:
        case Point():
            return f"point({value.srid}, {', '.join(map(repr, value))})"
        case Duration():
            return f"duration({value.iso_format()})"
        case Date():
            return f"date({value.iso_format()})"
        case Time():
            return f"{'time' if value.tzinfo else 'localtime'}({value.iso_format()})"
        case DateTime():
            zone = getattr(value.tzinfo, "zone", None)
            region = f"[{zone}]" if zone and zone != "UTC" else ""
            return f"{'datetime' if value.tzinfo else 'localdatetime'}({value.iso_format()}{region})"
        case bytes() | bytearray():
            return f"bytes({value.hex()})"
        case list():
            return f"[{', '.join(map(render_value, value))}]"
        case _:
            return json.dumps(value, ensure_ascii=False)


def _render_entity(names: Iterable[str], properties: Mapping[str, object]) -> str:
    labels = "".join(f":{name}" for name in sorted(names))
    pairs = ", ".join(f"{key}: {render_value(properties[key])}" for key in sorted(properties))
    return f"{labels} {{{pairs}}}".lstrip() if pairs else labels


def render_node(labels: Iterable[str], properties: Mapping[str, object]) -> str:
    return f"({_render_entity(labels, properties)})"


def render_relationship(start: str, kind: str, properties: Mapping[str, object], end: str) -> str:
    return f"{start}-[{_render_entity([kind], properties)}]->{end}"
