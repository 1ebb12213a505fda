"""The ceiling: Neo4j alone, fed transactions that were planned by hand for one workload."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import batched
from typing import Any

from bench.bolt import Connection, Statement, Transaction
from bench.changes import Change, Node, Properties, Relationship

BATCH = 20_000
BATCH_BYTES = 20_000_000

type Lane = list[Transaction]
type Step = list[Lane]  # The lanes of a step run side by side, and the next step waits for them all.
type Plan = list[Step]


def run(plan: Plan, port: int) -> float:
    """Returns the seconds taken."""

    def send(connection: Connection, lane: Lane) -> None:
        for transaction in lane:
            connection.commit(transaction)

    with closing(Connection(port)) as first, closing(Connection(port)) as second, ThreadPoolExecutor(2) as pool:
        started = time.perf_counter()
        for step in plan:
            list(pool.map(send, (first, second), step))
        return time.perf_counter() - started


def _match(variable: str, node: Node, value: str) -> str:
    return f"({variable}:{node.label} {{{node.key}: {value}}})"


def _set(variable: str, names: Iterable[str], first: int, row: str = "row") -> str:
    assignments = ", ".join(f"{variable}.{name} = {row}[{at}]" for at, name in enumerate(names, first))
    return f" SET {assignments}" if assignments else ""


def _cypher(change: Change) -> str:
    op, target, properties = change
    verb = "MERGE" if op == "merge" else "MATCH"
    if isinstance(target, Node):
        return f"{verb} {_match('n', target, 'row[0]')}{_set('n', properties, 1)}"
    ends = f"MATCH {_match('a', target.start, 'row[0]')} MATCH {_match('b', target.end, 'row[1]')}"
    return f"{ends} {verb} (a)-[r:{target.kind}]->(b){' DELETE r' if op == 'delete' else _set('r', properties, 2)}"


def _fold(changes: Iterable[Change]) -> list[Change]:
    """One change an entity. Sound here because every relationship merge sets the same properties."""
    folded: dict[Node | Relationship, Change] = {}
    for change in changes:
        earlier = folded.get(change.target)
        if earlier and change.op == "update":
            change = earlier._replace(properties=earlier.properties | change.properties)
        folded[change.target] = change
    return list(folded.values())


def _flat(changes: Iterable[Change]) -> Transaction:
    """One statement a shape, nodes first, with positional rows sorted by key."""
    groups: dict[tuple[bool, str], list[list[Any]]] = defaultdict(list)
    for change in changes:
        target = change.target
        keys = [target.id] if isinstance(target, Node) else [target.start.id, target.end.id]
        groups[isinstance(target, Relationship), _cypher(change)].append([*keys, *change.properties.values()])
    return Transaction(
        (f"UNWIND $rows AS row {cypher}", {"rows": sorted(rows)}) for (_, cypher), rows in sorted(groups.items())
    )


def one_unwind(template: str, events: Sequence[Properties]) -> Plan:
    cypher = f"UNWIND $events AS event {template}"
    return [[[Transaction([(cypher, {"events": list(batch)})]) for batch in batched(events, BATCH)]]]


def distinct_nodes(changes: Sequence[Change]) -> Plan:
    """Two connections that never meet, so neither waits for the other."""
    half = (len(changes) + 1) // 2
    size = min(BATCH, BATCH_BYTES // len(str(changes[0].properties)))
    return [[[_flat(batch) for batch in batched(part, size)] for part in (changes[:half], changes[half:])]]


def folded(changes: Sequence[Change]) -> Plan:
    return [[[_flat(_fold(batch)) for batch in batched(changes, BATCH)]]]


def _by_start(relationships: dict[Relationship, Properties]) -> list[Statement]:
    """Merges each start node once, and then its relationships."""
    rows: dict[int | str, list[list[Any]]] = defaultdict(list)
    for relationship, properties in sorted(relationships.items()):
        rows[relationship.start.id].append([relationship.end.id, *properties.values()])
    (start, kind, end), names = next(iter(relationships.items()))
    cypher = (
        f"UNWIND $rows AS row MERGE {_match('a', start, 'row[0]')} WITH a, row UNWIND row[1] AS item "
        f"MATCH {_match('b', end, 'item[0]')} MERGE (a)-[r:{kind}]->(b){_set('r', names, 1, 'item')}"
    )
    return [(cypher, {"rows": [list(row) for row in rows.items()]})]


def disjoint_ends(changes: Sequence[Change]) -> Plan:
    """For each batch: the end nodes, then two rounds in which two connections share no node."""

    def side(node: Node) -> int:
        return int(node.id) % 2

    def step[T](parts: Iterable[T], encode: Callable[[T], Transaction]) -> Step:
        return [[encode(part)] for part in parts if part]

    plan: Plan = []
    for batch in batched(changes, BATCH):
        latest = {change.target: change.properties for change in batch if isinstance(change.target, Relationship)}
        ends = {relationship.end for relationship in latest}
        plan.append(step(([Change("merge", end, {}) for end in ends if side(end) == lane] for lane in (0, 1)), _flat))
        for turn in (0, 1):
            cells = (
                {r: values for r, values in latest.items() if (side(r.start), side(r.end)) == (lane, lane ^ turn)}
                for lane in (0, 1)
            )
            plan.append(step(cells, lambda cell: Transaction(_by_start(cell))))
    return plan
