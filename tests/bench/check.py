"""Compares the whole graph in Neo4j with the expected one."""

from collections import Counter

from bench.changes import Graph, Node, Properties
from stack.neo4j_client import Neo4j

# One string an entity is many times quicker for the Python driver to read than maps are.
_PROPERTIES = """reduce(s = '', k IN keys(x) |
    s + '|' + k + CASE x[k] WHEN toString(x[k]) THEN '="' ELSE '=' END + toString(x[k]))"""
_NODES = f"""MATCH (x) WHERE NOT x:GraftOffset
    RETURN collect(id(x) + reduce(s = '', label IN labels(x) | s + '|:' + label) + {_PROPERTIES})"""
_RELATIONSHIPS = f"MATCH (a)-[x]->(b) RETURN collect(id(a) + '|' + id(b) + '|:' + type(x) + {_PROPERTIES})"


def _text(parts: list[str]) -> str:
    return " ".join(sorted(parts))


def _expected_text(name: str, properties: Properties) -> str:
    pairs = (f'{key}="{value}' if isinstance(value, str) else f"{key}={value}" for key, value in properties.items())
    return _text([f":{name}", *pairs])


def expected_lines(graph: Graph) -> Counter[str]:
    nodes = {x: _expected_text(x.label, values) for x, values in graph.entities.items() if isinstance(x, Node)}
    return Counter(
        nodes[x] if isinstance(x, Node) else f"({nodes[x.start]})-[{_expected_text(x.kind, values)}]->({nodes[x.end]})"
        for x, values in graph.entities.items()
    )


def difference(neo4j: Neo4j, expected: Counter[str]) -> str | None:
    """Says how the graph differs, if it does."""
    nodes = {node_id: _text(parts) for node_id, *parts in (row.split("|") for row in neo4j.value(_NODES))}
    found = Counter(nodes.values())
    for row in neo4j.value(_RELATIONSHIPS):
        start, end, *parts = row.split("|")
        found[f"({nodes[start]})-[{_text(parts)}]->({nodes[end]})"] += 1
    sides = {"missing": expected - found, "unexpected": found - expected}
    notes = [f"{lines.total()} {side}, such as {next(iter(lines)):.300}" for side, lines in sides.items() if lines]
    return "; ".join(notes) or None
