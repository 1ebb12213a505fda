"""Reads and empties a Gremlin server with TinkerPop's own client."""

import struct
from datetime import datetime, timedelta
from typing import Any, BinaryIO

from gremlin_python.driver.driver_remote_connection import DriverRemoteConnection
from gremlin_python.process.anonymous_traversal import traversal
from gremlin_python.process.graph_traversal import __
from gremlin_python.process.traversal import T
from gremlin_python.structure.io import graphbinaryV1

from stack.gremlin_server import GremlinServer
from stack.rendering import render_node, render_relationship

POSITION_LABEL = "GraftOffset"


class _OffsetDateTime:
    """The dates of TinkerPop 3.8, which the 3.7 client cannot read."""

    @staticmethod
    def objectify(stream: BinaryIO, *_: object) -> datetime:
        year, month, day, nanos, offset = struct.unpack(">xibbqi", stream.read(19))
        return datetime(year, month, day) + timedelta(seconds=-offset, microseconds=nanos // 1000)


graphbinaryV1._deserializers[graphbinaryV1.DataType.offsetdatetime] = _OffsetDateTime


def _plain(value: object) -> object:
    return f"date({value.replace(tzinfo=None).isoformat()})" if isinstance(value, datetime) else value


class Gremlin:
    def __init__(self, server: GremlinServer) -> None:
        self.server = server
        self._connect()

    def _connect(self) -> None:
        self._connection = DriverRemoteConnection(self.server.url, "g", pool_size=1, max_content_length=0)
        self.g: Any = traversal().with_remote(self._connection)

    def close(self) -> None:
        self._connection.close()

    def start(self) -> None:
        """Starts the server if a test has ended it, and connects anew."""
        self.server.start()
        self.close()
        self._connect()

    def connection(self) -> dict[str, str]:
        """The keys of a connector that writes here."""
        return {"connector.class": "GraftSink", "sink": "gremlin", "sink.endpoint": self.server.url}

    def wipe(self) -> None:
        self.g.V().drop().to_list()

    def vertices(self) -> dict[str, tuple[str, dict[str, Any]]]:
        """Label and properties by id, without positions. Several values of one name are a sorted list."""
        found = self.g.V().not_(__.has_label(POSITION_LABEL)).project("id", "label", "values")
        return {
            each["id"]: (
                each["label"],
                {
                    name: _plain(values[0]) if len(values) == 1 else sorted(map(_plain, values), key=repr)
                    for name, values in each["values"].items()
                },
            )
            for each in found.by(T.id).by(T.label).by(__.value_map()).to_list()
        }

    def edges(self) -> dict[str, tuple[str, str, str, dict[str, Any]]]:
        """Start, type, end and properties by id."""
        found = self.g.E().project("id", "from", "label", "to", "values").by(T.id).by(__.out_v().id_()).by(T.label)
        return {
            each["id"]: (each["from"], each["label"], each["to"], {k: _plain(v) for k, v in each["values"].items()})
            for each in found.by(__.in_v().id_()).by(__.value_map()).to_list()
        }

    def graph(self) -> list[str]:
        """The whole graph as the lines of tests/cases."""
        nodes = {
            key: render_node([] if label == "vertex" else label.split("::"), values)
            for key, (label, values) in self.vertices().items()
        }
        edges = (render_relationship(nodes[a], kind, values, nodes[b]) for a, kind, b, values in self.edges().values())
        return sorted(nodes.values()) + sorted(edges)
