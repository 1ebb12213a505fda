"""Compares a whole graph with the expected one."""

from collections import Counter
from collections.abc import Sequence

from bench.changes import Graph, Node, Properties
from stack.gremlin_client import Gremlin
from stack.neo4j_client import Neo4j

# One string an entity is many times quicker for the Python driver to read than maps are.
_PROPERTIES = """reduce(s = '', k IN [k IN keys(x) WHERE NOT k IN $ignored] |
    s + '|' + k + CASE x[k] WHEN toString(x[k]) THEN '="' ELSE '=' END + toString(x[k]))"""
_NODES = f"""MATCH (x) WHERE NOT x:GraftOffset
    WITH x, [label IN labels(x) WHERE NOT label IN $ignored] AS labels
    RETURN collect(id(x) + reduce(s = '', label IN labels | s + '|:' + label) + {_PROPERTIES})"""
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


def neo4j_lines(neo4j: Neo4j, ignored: Sequence[str] = ()) -> Counter[str]:
    """Without the labels and properties of those names."""
    rows = neo4j.value(_NODES, ignored=ignored)
    nodes = {node_id: _text(parts) for node_id, *parts in (row.split("|") for row in rows)}
    found = Counter(nodes.values())
    for row in neo4j.value(_RELATIONSHIPS, ignored=ignored):
        start, end, *parts = row.split("|")
        found[f"({nodes[start]})-[{_text(parts)}]->({nodes[end]})"] += 1
    return found


def gremlin_lines(gremlin: Gremlin, ignored: Sequence[str]) -> Counter[str]:
    def text(label: str, properties: Properties) -> str:
        name = "::".join(each for each in label.split("::") if each not in ignored)
        return _expected_text(name, {key: value for key, value in properties.items() if key not in ignored})

    nodes = {key: text(*vertex) for key, vertex in gremlin.vertices().items()}
    edges = (f"({nodes[a]})-[{text(kind, values)}]->({nodes[b]})" for a, kind, b, values in gremlin.edges().values())
    return Counter([*nodes.values(), *edges])


def mismatch(expected: Counter[str], found: Counter[str]) -> str | None:
    sides = {"missing": expected - found, "unexpected": found - expected}
    notes = [f"{lines.total()} {side}, such as {next(iter(lines)):.300}" for side, lines in sides.items() if lines]
    return "; ".join(notes) or None


def difference(neo4j: Neo4j, expected: Counter[str]) -> str | None:
    """Says how the graph differs, if it does."""
    return mismatch(expected, neo4j_lines(neo4j))
