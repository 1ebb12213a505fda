"""Random writes to MongoDB, and the graph that a database's documents should make."""

from collections.abc import Callable, Iterable, Mapping
from random import Random
from typing import Any

from bson import Int64, ObjectId
from gremlin_python.driver.protocol import GremlinServerError
from neo4j.exceptions import Neo4jError
from pymongo.database import Database

from stack.rendering import render_node, render_relationship
from stack.waiting import eventually

Document = dict[str, Any]
COLLECTIONS = ("plants", "beds")
IDS = (*range(8), *"0123", *(ObjectId(f"{number:024}") for number in range(4)))


class RandomDocuments:
    """Few ids and names, so that references come before and outlast their targets, and fields change their kind."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)

    def value(self, name: str, depth: int) -> object:
        # Only one field has arrays of documents, since Neo4j compiles a statement for each label and type.
        kind = self.random.randrange(3 if depth == 2 else 6 if (name, depth) == ("site", 0) else 5)
        if kind < 3:
            return (None, Int64(self.random.randrange(9)), [1, 2])[kind]
        return self.fields(depth + 1) if kind < 5 else [self.fields(2) for _ in range(self.random.randint(1, 2))]

    def fields(self, depth: int = 0) -> Document:
        plain = {name: self.value(name, depth) for name in ("site", "beds") if self.random.random() < 0.6}
        targets = [name for name in COLLECTIONS if self.random.random() < 0.3]
        return plain | {f"{name}_id": self.random.choice((*IDS, [0, 1])) for name in targets}

    def write(self, database: Database[Document], count: int) -> None:
        for _ in range(count):
            collection, key = database[self.random.choice(COLLECTIONS)], {"_id": self.random.choice(IDS)}
            match self.random.randrange(5):
                case 0:
                    collection.delete_one(key)
                case 1:
                    collection.replace_one(key, self.fields(), upsert=True)
                case 2:
                    collection.update_one(key, {"$unset": {self.random.choice(("site", "site.beds", "beds_id")): 1}})
                case _:
                    collection.update_one(key, {"$set": self.fields()}, upsert=True)


def expected_graph(database: str, collections: Mapping[str, Iterable[Document]]) -> list[str]:
    """For documents of sub-documents, references, scalars, and arrays of either. Names need no escapes."""
    nodes: dict[str, tuple[str, Document]] = {}
    links: set[tuple[str, str]] = set()

    def key_of(collection: str, identifier: object) -> str:
        return f"{database}/{collection}{'#' if isinstance(identifier, int) else '/'}{identifier}"

    def add(key: str, label: str, fields: Document, properties: Document) -> None:
        nodes[key] = (label, properties)
        for name, value in fields.items():
            parts = {}
            if name == "_id" or value is None:
                continue
            if name.endswith("_id"):
                for target in value if isinstance(value, list) else [value]:
                    nodes.setdefault(key_of(name[:-3], target), (name[:-3], {"_id": str(target)}))
                    links.add((key, key_of(name[:-3], target)))
            elif isinstance(value, dict):
                parts = {name: (name, value)}
            elif isinstance(value, list) and isinstance(value[0], dict):
                parts = {f"{name}#{index}": (f"{name}{index}", item) for index, item in enumerate(value)}
            else:
                properties[name] = value
            for step, (part_label, part) in parts.items():
                add(f"{key}/{step}", part_label, part, {"_id": properties["_id"]})
                links.add((key, f"{key}/{step}"))

    for collection, documents in collections.items():
        for each in documents:
            add(key_of(collection, each["_id"]), collection, each, {"_id": str(each["_id"]), "_held": True})
    shown = {key: render_node(["Document", label], values | {"_key": key}) for key, (label, values) in nodes.items()}
    typed = (render_relationship(shown[a], f"{nodes[a][0]}_{nodes[b][0]}", {"_held": True}, shown[b]) for a, b in links)
    return sorted(shown.values()) + sorted(typed)


def await_reading(read: Callable[[], object], expected: object) -> None:
    """Reading a graph can fail while a sink deletes from it, which counts as not yet."""

    def is_as_expected() -> bool:
        try:
            found = read()
        except (KeyError, Neo4jError, GremlinServerError) as error:
            raise AssertionError(error) from error
        assert found == expected, f"found {found}, expected {expected}"
        return True

    eventually(is_as_expected, longest_pause=0.3)


def fresh_load(database: Database[Document]) -> list[str]:
    return expected_graph(database.name, {name: database[name].find() for name in database.list_collection_names()})
