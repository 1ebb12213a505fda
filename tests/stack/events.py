"""Records for graph sinks: CUD operations, and change events in the Streams format."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

type Json = dict[str, object]
type State = tuple[Sequence[str], Mapping[str, object]]


def cud_node(op: str, labels: Sequence[str], ids: Mapping[str, object], **properties: object) -> Json:
    return {"type": "node", "op": op, "labels": labels, "ids": ids, "properties": properties}


def cud_relationship(op: str, start: object, kind: str, end: object, **properties: object) -> Json:
    """Between two nodes (:Plant {tag}), which a create or merge makes if need be."""
    how = "merge" if op in ("create", "merge") else "match"
    ends = {side: {"labels": ["Plant"], "ids": {"tag": tag}, "op": how} for side, tag in (("from", start), ("to", end))}
    return {"type": "relationship", "op": op, "rel_type": kind, "properties": properties, **ends}


def _event(payload: Json, before: object, after: object) -> Json:
    operation = "created" if before is None else "deleted" if after is None else "updated"
    meta = {"timestamp": 1, "username": "neo4j", "txId": 1, "txEventId": 0, "txEventsCount": 1}
    return {
        "meta": meta | {"operation": operation, "source": {"hostname": "source"}},
        "payload": payload | {"before": before, "after": after},
        "schema": {"properties": {}, "constraints": []},
    }


def node_event(key: object, before: State | None, after: State | None) -> Json:
    """Each state is labels and properties."""
    states = (state and {"labels": state[0], "properties": state[1]} for state in (before, after))
    return _event({"id": str(key), "type": "node"}, *states)


def relationship_event(
    key: object, start: object, kind: str, end: object, before: Json | None, after: Json | None
) -> Json:
    ends = {side: {"id": str(node), "labels": [], "ids": {}} for side, node in (("start", start), ("end", end))}
    states = (None if state is None else {"properties": state} for state in (before, after))
    return _event({"id": str(key), "type": "relationship", "label": kind, **ends}, *states)


def churn(count: int, ids: int) -> tuple[list[Any], dict[str, Any], dict[str, Any]]:
    """Events of a source that uses its few ids again and again, and the vertices and edges that it ends with."""
    dice = random.Random(5)
    events: list[Any] = []
    nodes: dict[str, Any] = {}
    edges: dict[str, Any] = {}

    def delete_edge(key: str) -> Json:
        start, kind, end, properties = edges.pop(key)
        return relationship_event(key, start, kind, end, properties, None)

    while len(events) < count:
        key, roll = str(dice.randrange(ids)), dice.random()
        if roll < 0.03 and key in nodes:
            for edge in [edge for edge, (a, _, b, _) in edges.items() if key in (a, b)]:
                events.append(delete_edge(edge))
            events.append(node_event(key, nodes.pop(key), None))
        elif roll < 0.6:
            labels = nodes[key][0] if key in nodes and roll > 0.06 else sorted(dice.sample("ABC", dice.randint(1, 2)))
            state = (labels, {dice.choice("pq"): len(events)})
            events.append(node_event(key, nodes.get(key), state))
            nodes[key] = state
        elif key in edges:
            events.append(delete_edge(key))
        elif nodes:
            start, kind, end = dice.choice(list(nodes)), dice.choice("RS"), dice.choice(list(nodes))
            edges[key] = (start, kind, end, {"no": len(events)})
            events.append(relationship_event(key, start, kind, end, None, edges[key][3]))
    for number, event in enumerate(events):
        event["meta"]["txId"] = number + 1
    return events, {key: ("::".join(labels), values) for key, (labels, values) in nodes.items()}, edges
