"""What a workload does to the graph, and the messages that say so."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

type Properties = dict[str, Any]


class Node(NamedTuple):
    label: str
    key: str
    id: int | str


class Relationship(NamedTuple):
    start: Node
    kind: str
    end: Node


class Change(NamedTuple):
    op: Literal["merge", "update", "delete"]
    target: Node | Relationship
    properties: Properties


@dataclass
class Graph:
    """The expected result: the changes applied one by one."""

    entities: dict[Node | Relationship, Properties] = field(default_factory=dict)

    def apply(self, change: Change) -> None:
        if change.op == "delete":
            del self.entities[change.target]
            return
        target = change.target
        for node in (target.start, target.end) if isinstance(target, Relationship) else (target,):
            self.entities.setdefault(node, {node.key: node.id})
        self.entities[target] = self.entities.get(target, {}) | change.properties

    @staticmethod
    def after(changes: Iterable[Change]) -> "Graph":
        graph = Graph()
        for change in changes:
            graph.apply(change)
        return graph


def _cud_node(node: Node) -> Properties:
    return {"labels": [node.label], "ids": {node.key: node.id}}


def as_cud(change: Change) -> Properties:
    op, target, properties = change
    body = {"op": op} if op == "delete" else {"op": op, "properties": properties}
    if isinstance(target, Node):
        return {"type": "node", **_cud_node(target), **body}
    ends = {"from": _cud_node(target.start), "to": _cud_node(target.end)}
    return {"type": "relationship", "rel_type": target.kind, **ends, **body}


def as_streams_events(changes: Iterable[Change]) -> Iterator[Properties]:
    """The events that the Neo4j Streams plugin would publish, ten to a transaction."""
    type_names = {int: "Long", float: "Double", str: "String"}
    source, source_ids = Graph(), dict[Node | Relationship, str]()
    for number, change in enumerate(changes):
        target = change.target
        before = source.entities.get(target)
        source.apply(change)
        after = source.entities.get(target)
        payload: Properties = {"id": source_ids.setdefault(target, str(number))}
        if isinstance(target, Node):
            nodes, labels = [target], {"labels": [target.label]}
            payload["type"] = "node"
        else:
            nodes, labels = [target.start, target.end], {}
            start, end = ({"id": source_ids[node], **_cud_node(node)} for node in nodes)
            payload |= {"type": "relationship", "label": target.kind, "start": start, "end": end}
        payload["before"] = before and {**labels, "properties": before}
        payload["after"] = after and {**labels, "properties": after}
        meta = {
            "timestamp": 1_700_000_000_000 + number,
            "username": "neo4j",
            "txId": 1 + number // 10,
            "txEventId": number % 10,
            "txEventsCount": 10,
            "operation": "created" if not before else "updated" if after else "deleted",
            "source": {"hostname": "db1"},
        }
        schema = {
            "properties": {name: type_names[type(value)] for name, value in (after or before or {}).items()},
            "constraints": [{"label": node.label, "properties": [node.key], "type": "UNIQUE"} for node in nodes],
        }
        yield {"meta": meta, "payload": payload, "schema": schema}
