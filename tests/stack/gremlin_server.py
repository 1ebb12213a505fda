"""A real Gremlin Server, set up to resemble Neptune: transactions, text ids, and sets by default."""

import json
import os
from pathlib import Path
from typing import Self

from stack.java import QUICK_START, fetch_jars, java_command
from stack.process import HOST, Server, free_port, write_properties

DEFAULT_VERSION = "3.7.5"

_PACKAGE = "org.apache.tinkerpop.gremlin"
_GRAPH = {
    "gremlin.graph": f"{_PACKAGE}.tinkergraph.structure.TinkerTransactionGraph",
    "gremlin.tinkergraph.vertexIdManager": "STRING",
    "gremlin.tinkergraph.edgeIdManager": "STRING",
    "gremlin.tinkergraph.vertexPropertyIdManager": "STRING",
    "gremlin.tinkergraph.defaultVertexPropertyCardinality": "set",
}


class GremlinServer(Server):
    @classmethod
    def create(cls, folder: Path, version: str | None = None, jvm_flags: tuple[str, ...] = QUICK_START) -> Self:
        """Sets up a server. Its graph is in memory, so it starts empty each time."""
        version = version or os.environ.get("GRAFT_GREMLIN_VERSION") or DEFAULT_VERSION
        parts = ("gremlin-server", "tinkergraph-gremlin", "gremlin-groovy")
        jars = fetch_jars(*(f"org.apache.tinkerpop:{part}:{version}" for part in parts))
        folder, port = folder.resolve(), free_port()
        write_properties(folder / "graph.properties", _GRAPH)
        (folder / "bind.groovy").write_text("[g: traversal().withEmbedded(graph)]\n")
        plugins = {
            f"{_PACKAGE}.server.jsr223.GremlinServerGremlinPlugin": {},
            f"{_PACKAGE}.jsr223.ScriptFileGremlinPlugin": {"files": ["bind.groovy"]},
        }
        settings = {
            "host": HOST,
            "port": port,
            "channelizer": f"{_PACKAGE}.server.channel.WsAndHttpChannelizer",
            "maxContentLength": 157286400,
            "gremlinPool": 8,
            "graphs": {"graph": "graph.properties"},
            "scriptEngines": {"gremlin-lang": {}, "gremlin-groovy": {"plugins": plugins}},
            "serializers": [
                {"className": f"{_PACKAGE}.util.ser.{name}"}
                for name in ("GraphSONMessageSerializerV3", "GraphBinaryMessageSerializerV1")
            ],
        }
        (folder / "server.yaml").write_text(json.dumps(settings))
        return cls.describe(
            folder, java_command(jars, jvm_flags, f"{_PACKAGE}.server.GremlinServer", "server.yaml"), port
        )

    @property
    def url(self) -> str:
        return f"ws://{HOST}:{self.port}/gremlin"
