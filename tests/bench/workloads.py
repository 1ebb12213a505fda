"""The seeded workloads."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Literal

from bench import ceiling
from bench.changes import Change, Graph, Node, Properties, Relationship, as_cud, as_streams_events
from stack.kafka_client import Record

USERS_TEMPLATE = (
    "MERGE (u:User{id: event.userid}) "
    "ON CREATE SET u.registertime = event.registertime, u.gender = event.gender, u.source = 'datagen' "
    "MERGE (r:Region{id: event.regionid}) MERGE (u)-[:FROM]->(r)"
)
PURCHASE_PATTERN = "(:User{!userId})-[:BOUGHT{price,currency}]->(:Product{!productId})"
CURRENCIES = ("EUR", "USD", "SEK", "GBP")

type Strategy = Literal["template", "cud", "pattern", "cdc"]


@dataclass
class Workload:
    strategy: Strategy
    partitions: int
    records: Iterable[Record]
    expected: Graph
    plan_ceiling: Callable[[], ceiling.Plan]

    @property
    def keys(self) -> set[tuple[str, str]]:
        return {(node.label, node.key) for node in self.expected.entities if isinstance(node, Node)}


def _skewed(random: Random, count: int) -> int:
    return int(count * random.random() ** 3)


def _person(random: Random, number: int) -> Properties:
    return {
        "name": f"User {number}",
        "email": f"user{number}@example.com",
        "age": random.randrange(18, 90),
        "score": random.randrange(100, 100_000) / 100,
    }


def _purchase(random: Random) -> Properties:
    return {"price": random.randrange(100, 100_000) / 100, "currency": random.choice(CURRENCIES)}


def template(random: Random, count: int, users: int = 50_000, regions: int = 100) -> Workload:
    records, expected = [], Graph()
    for _ in range(count):
        number = random.randrange(users)
        user, region = Node("User", "id", f"User_{number}"), Node("Region", "id", f"Region_{random.randrange(regions)}")
        details = {
            "registertime": random.randrange(1_487_000_000_000, 1_519_000_000_000),
            "gender": random.choice(("MALE", "FEMALE", "OTHER")),
        }
        records.append(Record({"userid": user.id, "regionid": region.id, **details}, user.id, partition=number % 4))
        if user not in expected.entities:
            expected.apply(Change("merge", user, details | {"source": "datagen"}))
        expected.apply(Change("merge", Relationship(user, "FROM", region), {}))
    events = [record.value for record in records]
    return Workload("template", 4, records, expected, partial(ceiling.one_unwind, USERS_TEMPLATE, events))


def cud_nodes(
    random: Random,
    count: int,
    properties: Callable[[Random, int], Properties] = _person,
    labels: tuple[str, ...] = ("User",),
    partitions: int = 4,
) -> Workload:
    changes = [Change("merge", Node(random.choice(labels), "id", n), properties(random, n)) for n in range(count)]
    records = (Record(as_cud(change), str(n), partition=n % partitions) for n, change in enumerate(changes))
    return Workload("cud", partitions, records, Graph.after(changes), partial(ceiling.distinct_nodes, changes))


def _shop_changes(random: Random, count: int) -> Iterator[Change]:
    users = products = 0
    live: list[Relationship] = []
    is_live: set[Relationship] = set()
    for _ in range(count):
        dice = random.randrange(100)
        if dice < 25 or not users:
            yield Change("merge", Node("User", "id", users), _person(random, users))
            users += 1
        elif dice < 30 or not products:
            details = {"name": f"Product {products}", **_purchase(random)}
            yield Change("merge", Node("Product", "id", products), details)
            products += 1
        elif dice < 55:
            recent = Node("User", "id", users - 1 - _skewed(random, users))
            yield Change("update", recent, {"score": random.randrange(100, 100_000) / 100})
        elif dice < 96 or not live:
            user, product = Node("User", "id", _skewed(random, users)), Node("Product", "id", _skewed(random, products))
            bought = Relationship(user, "BOUGHT", product)
            if bought not in is_live:
                is_live.add(bought)
                live.append(bought)
            yield Change("merge", bought, _purchase(random))
        else:
            gone = live.pop(random.randrange(len(live)))
            is_live.remove(gone)
            yield Change("delete", gone, {})


def shop(random: Random, count: int, strategy: Strategy) -> Workload:
    changes = list(_shop_changes(random, count))
    values = as_streams_events(changes) if strategy == "cdc" else map(as_cud, changes)
    return Workload(strategy, 1, map(Record, values), Graph.after(changes), partial(ceiling.folded, changes))


def pattern(random: Random, count: int, products: int = 5_000) -> Workload:
    records, changes = [], []
    for _ in range(count):
        user, product, details = random.randrange(50_000), _skewed(random, products), _purchase(random)
        records.append(Record({"userId": user, "productId": product, **details}, partition=user % 4))
        bought = Relationship(Node("User", "userId", user), "BOUGHT", Node("Product", "productId", product))
        changes.append(Change("merge", bought, details))
    return Workload("pattern", 4, records, Graph.after(changes), partial(ceiling.disjoint_ends, changes))


def _hundred_properties(random: Random, _: int) -> Properties:
    return {f"p{at}": random.randrange(1000) if at % 2 else f"text {random.randrange(1000)}" for at in range(100)}


def _large_text(random: Random, _: int) -> Properties:
    return {"text": random.randbytes(5000).hex()}


STANDARD: dict[str, Callable[[Random, int], Workload]] = {
    "template": template,
    "template-hot": partial(template, users=9, regions=9),
    "cud-nodes": cud_nodes,
    "cud-mix": partial(shop, strategy="cud"),
    "pattern": pattern,
    "cdc": partial(shop, strategy="cdc"),
}
# Shapes that no target covers. The two with large records take a tenth as many.
EXTRA: dict[str, Callable[[Random, int], Workload]] = {
    "many-labels": partial(cud_nodes, labels=tuple(f"Label{number}" for number in range(50))),
    "100-properties": lambda random, count: cud_nodes(random, max(2, count // 10), _hundred_properties),
    "10kb-values": lambda random, count: cud_nodes(random, max(2, count // 10), _large_text),
    "hot-node": partial(pattern, products=1),
    "64-partitions": partial(cud_nodes, partitions=64),
}


def generate(name: str, count: int) -> Workload:
    return (STANDARD | EXTRA)[name](Random(1), count)
