"""For each decoder, records that put plants into beds, and the graph that they should make.

The first four fifths of the writes are of new plants. The rest change earlier ones, and move them where a decoder can.
"""

import base64
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bench.changes import Change, Graph, Node, Relationship, as_cud, as_streams_events
from bench.wide.records import Json, flat
from bench.wide.survey import Load
from stack.debezium_events import ChangeLog

PLANTS_IN_A_BED = 20
KEYS = (("Plant", "id"), ("Bed", "no"))


@dataclass
class Feed:
    config: Mapping[str, str]
    records: Sequence[object]
    expected: Graph
    keys: Sequence[tuple[str, str]] = KEYS  # that want a constraint


class Write(NamedTuple):
    values: Json
    bed: int


def _writes(load: Load, may_move: bool) -> Iterator[Write]:
    pick, plants = load.random(), load.records * 4 // 5
    beds = [pick.randrange(plants // PLANTS_IN_A_BED + 1) for _ in range(plants)]
    for place in range(load.records):
        number = place if place < plants else pick.randrange(plants)
        bed = pick.choice(beds) if may_move and place >= plants else beds[number]
        yield Write(flat(pick, number, load.is_large), bed)


def _changes(write: Write) -> list[Change]:
    plant = Node("Plant", "id", write.values["id"])
    grows = Relationship(plant, "GROWS_IN", Node("Bed", "no", write.bed))
    return [Change("merge", plant, write.values), Change("merge", grows, {})]


def _last_of_each(writes: Sequence[Write]) -> Iterator[Write]:
    yield from {write.values["id"]: write for write in writes}.values()


def _graph(writes: Sequence[Write]) -> Graph:
    """A bed stays when its plants have left."""
    beds = [Change("merge", Node("Bed", "no", write.bed), {}) for write in writes]
    return Graph.after([*beds, *(change for write in _last_of_each(writes) for change in _changes(write))])


def cud(load: Load) -> Feed:
    writes, records = list(_writes(load, may_move=False)), []
    for write in writes:
        plant, grows = map(as_cud, _changes(write))
        records.append([plant, grows | {"to": grows["to"] | {"op": "merge"}}])
    return Feed({"decoder": "cud"}, records, _graph(writes))


def pattern(load: Load) -> Feed:
    writes = list(_writes(load, may_move=False))
    text = f"(:Plant{{!{', '.join(writes[0].values)}}})-[:GROWS_IN]->(:Bed{{!no: bed}})"
    records = [write.values | {"bed": write.bed} for write in writes]
    return Feed({"decoder": "pattern", "decoder.pattern": text}, records, _graph(writes))


def change_events(load: Load) -> Feed:
    """Each bed, plant and relationship has an event of its own, so there are fewer plants."""
    changes: list[Change] = []
    made: set[Node | Relationship] = set()
    for write in _writes(load._replace(records=load.records * 5 // 9 + 1), may_move=False):
        plant, grows = _changes(write)
        bed = Change("merge", Node("Bed", "no", write.bed), {})
        grows = grows._replace(properties={"row": write.bed % 9})
        changes += [each for each in (bed, plant, grows) if each is plant or each.target not in made]
        made |= {bed.target, grows.target}
    changes = changes[: load.records]
    return Feed({"decoder": "neo4j-cdc"}, list(as_streams_events(changes)), Graph.after(changes), keys=())


def debezium(load: Load) -> Feed:
    writes, log = list(_writes(load, may_move=True)), ChangeLog({"plants": ["id"]})
    for place, (values, bed) in enumerate(writes):
        height = base64.b64encode(round(values["height"] * 100).to_bytes(2)).decode()
        log.add("r" if values["id"] == place else "u", "plants", values | {"height": height, "bed": bed})
    mapping = {
        "decoder": "debezium",
        "decoder.node.plants": "(:Plant{!id})-[:GROWS_IN]->(:Bed{!no: bed})",
        "decoder.types.plants": "height:Decimal(2)",
    }
    return Feed(mapping, log.records["plants"], _graph(writes))


def document(load: Load) -> Feed:
    """A plant has two sub-documents, so it makes three nodes and three relationships."""

    def parts(values: Json) -> dict[str, Json]:
        return {"stock": {"kind": values["kind"]}, "care": {"since": values["planted"]}}

    writes, changes = list(_writes(load, may_move=True)), []
    for values, bed in _last_of_each(writes):
        plant = Node("Plant", "_id", str(values["id"]))
        below = {Node(name, "_id", plant.id): each for name, each in parts(values).items()}
        changes.append(Change("merge", plant, values))
        below[Node("Bed", "_id", str(bed))] = {}
        for node, properties in below.items():
            holds = Relationship(plant, f"Plant_{node.label}", node)
            changes += [Change("merge", node, properties), Change("merge", holds, {})]
    records = [{"_id": values["id"], **values, **parts(values), "Bed_id": bed} for values, bed in writes]
    return Feed({"decoder": "document", "decoder.collection": "Plant"}, records, Graph.after(changes), keys=())


FEEDS: dict[str, Callable[[Load], Feed]] = {
    "cud": cud,
    "pattern": pattern,
    "neo4j-cdc": change_events,
    "debezium": debezium,
    "document": document,
}
