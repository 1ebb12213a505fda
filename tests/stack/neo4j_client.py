"""The graph, through the official driver."""

import logging
from typing import Any

from neo4j import Driver, GraphDatabase

from stack.neo4j_server import PASSWORD, USERNAME, Neo4jServer
from stack.rendering import render_node, render_relationship
from stack.waiting import eventually

CURRENT_CLASS = "org.neo4j.connectors.kafka.sink.Neo4jConnector"
LEGACY_CLASS = "streams.kafka.connect.sink.Neo4jSinkConnector"
CURRENT_SOURCE_CLASS = "org.neo4j.connectors.kafka.source.Neo4jConnector"
LEGACY_SOURCE_CLASS = "streams.kafka.connect.source.Neo4jSourceConnector"
OWN_NODE = "n:GraftOffset OR n:GraftOutbox OR n:GraftReader"

# Queries here must also run on 4.4, so later servers warn about them.
logging.getLogger("neo4j.notifications").setLevel(logging.ERROR)


class Neo4j:
    username = USERNAME
    password = PASSWORD

    def __init__(self, server: Neo4jServer) -> None:
        self.server = server
        self.uri = server.uri
        # The liveness check lets the driver outlast a restart of the server.
        self.driver: Driver = GraphDatabase.driver(self.uri, auth=(USERNAME, PASSWORD), liveness_check_timeout=0)

    def run(self, cypher: str, /, **parameters: object) -> list[dict[str, Any]]:
        with self.driver.session(database="neo4j") as session:
            return [dict(row) for row in session.run(cypher, parameters)]

    def value(self, cypher: str, /, **parameters: object) -> Any:
        """The only column of the only row."""
        [row] = self.run(cypher, **parameters)
        [value] = row.values()
        return value

    def graph(self) -> list[str]:
        """All but Graft's own nodes: nodes, then relationships, each sorted."""
        rows = self.run(f"MATCH (n) WHERE NOT ({OWN_NODE}) RETURN id(n) AS id, labels(n) AS l, properties(n) AS p")
        nodes = {row["id"]: render_node(row["l"], row["p"]) for row in rows}
        rows = self.run("MATCH (a)-[r]->(b) RETURN id(a) AS a, type(r) AS t, properties(r) AS p, id(b) AS b")
        relationships = (render_relationship(nodes[row["a"]], row["t"], row["p"], nodes[row["b"]]) for row in rows)
        return sorted(nodes.values()) + sorted(relationships)

    def delete_data(self) -> None:
        for shape in ("()-[x]->()", "(x)"):
            while self.value(f"MATCH {shape} WITH x LIMIT 50000 DETACH DELETE x RETURN count(*)") == 50000:
                pass

    def wipe(self) -> None:
        """Removes data, constraints and indexes. The constraint on stored positions stays, as it is slow to make."""
        self.delete_data()
        for kind, listing in (("CONSTRAINT", "CONSTRAINTS"), ("INDEX", "INDEXES")):
            for row in self.run(f"SHOW {listing} YIELD name, labelsOrTypes"):
                if row["labelsOrTypes"] not in (None, [], ["GraftOffset"]):
                    self.run(f"DROP {kind} `{row['name'].replace('`', '``')}`")

    def require_unique(self, label: str, key: str) -> None:
        self.run(f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:`{label}`) REQUIRE n.`{key}` IS UNIQUE")

    def connection(self, connector_class: str = "GraftSink") -> dict[str, str]:
        """The keys that point a connector of that class at this server."""
        basic = {"neo4j.authentication.basic.username": USERNAME, "neo4j.authentication.basic.password": PASSWORD}
        native = {"sink": "neo4j", "sink.endpoint": self.uri, "sink.username": USERNAME, "sink.password": PASSWORD}
        by_class = {
            "GraftSink": native,
            CURRENT_CLASS: basic | {"neo4j.uri": self.uri},
            LEGACY_CLASS: basic | {"neo4j.server.uri": self.uri},
            CURRENT_SOURCE_CLASS: basic | {"neo4j.uri": self.uri},
            LEGACY_SOURCE_CLASS: basic | {"neo4j.server.uri": self.uri},
        }
        return {"connector.class": connector_class} | by_class[connector_class]

    def source(self, plugin: str = "neo4j-outbox") -> dict[str, str]:
        """The keys that point a native source connector at this server."""
        login = {"source.endpoint": self.uri, "source.username": USERNAME, "source.password": PASSWORD}
        return {"connector.class": "GraftSource", "source": plugin} | login

    def await_reader(self, name: str, timeout: float = 60) -> None:
        """Waits until that outbox connector has registered, and has published its snapshot and all changes."""
        status = "CALL graft.outbox.status() YIELD reader, snapshot, backlog RETURN *"
        eventually(lambda: {"reader": name, "snapshot": "done", "backlog": 0} in self.run(status), timeout)

    def unregister_readers(self) -> None:
        self.run("CALL graft.outbox.status() YIELD reader CALL graft.outbox.unregister(reader) YIELD entries RETURN 1")
