"""Seeded random transactions on a small graph, so that writers meet and Neo4j reuses ids."""

import random
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from neo4j.exceptions import ClientError, TransientError

from stack.neo4j_client import Neo4j

LABELS = ("Person", "Movie", "Studio")
TYPES = ("ACTED_IN", "KNOWS", "OWNS")
_SLOTS = 60
_VALUES: tuple[object, ...] = (
    None,
    0,
    -(2**63),
    1.0,
    0.1,
    True,
    "",
    "Neo",
    "'\"\\`${x}\n",
    "雪",
    ["b", "a", "b"],
    ["one"],
    [],
    [3, 1],
)

_ONE = "MATCH (a {slot: $a}) WITH a LIMIT 1"
_TWO = f"{_ONE} MATCH (b {{slot: $b}}) WITH a, b LIMIT 1"
_LINK = f"{_ONE} MATCH (a)-[r]-() WITH r LIMIT 1"
_STATEMENTS = {
    "CREATE (a:LABEL {slot: $a}) SET a += $values": 5,
    "CREATE (:LABEL {slot: $a})-[r:TYPE]->({slot: $b}) SET r += $values": 1,
    f"{_TWO} CREATE (a)-[r:TYPE]->(b) SET r += $values": 5,
    f"{_TWO} CREATE (a)-[:TYPE]->(b), (a)-[:TYPE]->(b), (a)-[:TYPE]->(a)": 1,
    f"{_ONE} SET a += $values": 4,
    f"{_ONE} SET a = {{slot: $a}}": 1,
    f"{_ONE} SET a:LABEL": 2,
    f"{_ONE} REMOVE a:LABEL": 3,
    f"{_LINK} SET r += $values": 3,
    f"{_LINK} DELETE r": 2,
    f"{_ONE} WHERE NOT (a)--() DELETE a": 2,
    f"{_ONE} DETACH DELETE a": 5,
    "MATCH (a {slot: $a}) DETACH DELETE a": 1,
}


class RandomWrites:
    def __init__(self, source: Neo4j, seed: int) -> None:
        self._source = source
        self._seed = seed
        self._is_over = threading.Event()
        self.committed = 0

    def write(self, chance: random.Random) -> None:
        """One transaction. One in ten is rolled back, and so is one that loses to another writer."""
        with (
            suppress(TransientError, ClientError),
            self._source.driver.session(database="neo4j") as session,
            session.begin_transaction() as transaction,
        ):
            for statement in chance.choices(list(_STATEMENTS), list(_STATEMENTS.values()), k=chance.randint(1, 4)):
                transaction.run(
                    statement.replace("LABEL", chance.choice(LABELS)).replace("TYPE", chance.choice(TYPES)),
                    a=chance.randrange(_SLOTS),
                    b=chance.randrange(_SLOTS),
                    values={name: chance.choice(_VALUES) for name in chance.sample(["name", "roles", "secret"], 2)},
                ).consume()
            if chance.random() < 0.1:
                transaction.rollback()
            else:
                transaction.commit()
                self.committed += 1

    def _keep_writing(self, writer: int) -> None:
        chance = random.Random(f"{self._seed} {writer}")
        # The pause leaves the processor to servers that are starting.
        while not self._is_over.wait(0.03):
            self.write(chance)

    @contextmanager
    def running(self, writers: int) -> Iterator[None]:
        with ThreadPoolExecutor(writers) as pool:
            started = [pool.submit(self._keep_writing, writer) for writer in range(writers)]
            try:
                yield
            finally:
                self._is_over.set()
            for writer in started:
                writer.result()
