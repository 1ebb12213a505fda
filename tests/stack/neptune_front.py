"""A strict stand-in for Neptune, in front of a real Gremlin Server and, for openCypher, a real Neo4j.

It requires TLS and a signature, refuses what Neptune refuses, words errors as Neptune does, and fails when told to.
"""

import base64
import hashlib
import json
import re
import socket
import ssl
from collections import deque
from contextlib import closing, suppress
from http.client import parse_headers
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer
from typing import Any, BinaryIO, cast

from botocore.credentials import Credentials
from gremlin_python.process.graph_traversal import __
from gremlin_python.process.traversal import Bytecode, Cardinality, T
from gremlin_python.statics import long

from stack import bolt_front as bolt
from stack import gremlin_wire as wire
from stack.certificates import issue_certificate
from stack.gremlin_client import Gremlin
from stack.neo4j_server import PASSWORD, USERNAME
from stack.neptune_rules import REGION, RefusedError, check_cypher, check_signature, check_traversal, is_write, steps
from stack.process import HOST
from stack.serving import Serving

LOST_REPLY = "the write is committed, and then the connection ends"

_CODES = {
    "Conflict:": "ConcurrentModificationException",
    "already exists": "ConstraintViolationException",
    "fail()": "FailureByQueryException",
    "": "IllegalArgumentException",
}
_COMMIT, _RECORD = 0x12, 0x71


def _error_json(refused: RefusedError) -> str:
    return json.dumps({"requestId": "0", "code": refused.code, "detailedMessage": str(refused)})


def _packed_text(packed: bytes) -> tuple[str, bytes]:
    """The PackStream string at the start, and the rest."""
    width = 0 if packed[0] < 0x90 else 1 << (packed[0] - 0xD0)
    end = 1 + width + (int.from_bytes(packed[1 : 1 + width]) if width else packed[0] - 0x80)
    return packed[1 + width : end].decode(), packed[end:]


class _Session(StreamRequestHandler):
    server: "NeptuneFront"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.term, self.stream = self.server.term, cast(BinaryIO, self.rfile)
        with suppress(OSError):
            self._bolt() if self.stream.read(4) == b"\x60\x60\xb0\x17" else self._http()

    def _next_fault(self) -> str | None:
        """For a write. Raises a fault that is a refusal."""
        if self.term != self.server.term or self.server.role == "reader":
            raise RefusedError("ReadOnlyViolationException", "The request violates a read-only restriction")
        self.server.writes += 1
        with suppress(IndexError):
            if (fault := self.server.faults.popleft()) not in (None, LOST_REPLY):
                raise RefusedError(str(fault), f"{fault} was injected")
            return fault
        return None

    def _answer(self, status: str, headers: dict[str, object], body: str = "") -> None:
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.wfile.write(f"HTTP/1.1 {status}\r\n{lines}\r\n{body}".encode())

    def _http(self) -> None:
        path = self.stream.readline().split()[0].decode()
        headers = dict(parse_headers(self.rfile))
        try:
            check_signature(path, headers, self.server.credentials)
        except RefusedError as refused:
            return self._answer("403 Forbidden", {"Content-Length": len(_error_json(refused))}, _error_json(refused))
        self.server.hosts.add(headers["Host"])
        if path == "/status":
            body = json.dumps({"status": "healthy", "role": self.server.role, "dbEngineVersion": "1.4.6.2"})
            return self._answer("200 OK", {"Transfer-Encoding": "chunked"}, f"{len(body):x}\r\n{body}\r\n0\r\n\r\n")
        digest = hashlib.sha1(f"{headers['Sec-WebSocket-Key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest()
        accept = base64.b64encode(digest).decode()
        self._answer("101 Switching", {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Accept": accept})
        with closing(wire.RawConnection(self.server.gremlin.server.port)) as upstream:
            while parts := self._traverse(upstream, wire.read_frame(self.stream)):
                self.wfile.write(b"".join(wire.frame(part, masked=False) for part in parts))
        return None

    def _traverse(self, upstream: wire.RawConnection, message: bytes) -> list[bytes]:
        request_id, arguments = wire.read_request(message)
        try:
            try:
                check_traversal(arguments)
            except RefusedError as refused:
                self.server.violations.append(str(refused))
                raise
            fault = self._next_fault() if is_write(arguments["gremlin"]) else None
            if self.server.apply_labels(arguments["gremlin"]):
                message = wire.request(arguments["gremlin"], request_id)
            parts = upstream.exchange(wire.frame(message, masked=True))
            status, text = wire.status_of(parts[-1])
            if status >= 400:
                raise RefusedError(next(code for words, code in _CODES.items() if words in text), text)
            return [] if fault else parts
        except RefusedError as refused:
            return [wire.refusal(request_id, 500, _error_json(refused))]

    def _bolt(self) -> None:
        offers = self.stream.read(16)
        if b"\0\0\0\x04" not in [offers[start : start + 4] for start in range(0, 16, 4)]:
            self.wfile.write(bytes(4))
            return
        self.wfile.write(b"\0\0\0\x04")
        with socket.create_connection((HOST, self.server.neo4j_port)) as neo4j, neo4j.makefile("rb") as stream:
            neo4j.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            neo4j.sendall(b"\x60\x60\xb0\x17\0\0\x04\x04" + bytes(12))
            stream.read(4)
            replies = bolt.messages(stream)
            for message in bolt.messages(self.stream):
                try:
                    fault = self._next_fault() if message[1] == _COMMIT else None
                    bolt.send(neo4j, self._for_neo4j(message))
                except RefusedError as refused:
                    failure = {"code": "BoltProtocol.unexpectedException", "message": _error_json(refused)}
                    bolt.send(self.request, bolt.reply(bolt.FAILURE, failure))
                    break
                while (answer := next(replies))[1] == _RECORD:
                    bolt.send(self.request, answer)
                if fault:
                    return
                bolt.send(self.request, answer)
                if answer[1] == bolt.FAILURE:
                    break
        # An error ends the connection. What the client has sent is taken first, so that no reset overtakes the reply.
        self.request.settimeout(0.05)
        while self.request.recv(65536):
            pass

    def _for_neo4j(self, message: bytes) -> bytes:
        """There, an id is the property ~id."""
        if message[1] == bolt.HELLO:
            _, has_credentials, rest = message.partition(b"\x8bcredentials")
            check_signature(
                "/opencypher", json.loads(_packed_text(rest)[0]) if has_credentials else {}, self.server.credentials
            )
            token = {"scheme": "basic", "principal": USERNAME, "credentials": PASSWORD, "user_agent": "front"}
            return bolt.reply(bolt.HELLO, token)
        if message[1] != bolt.RUN:
            return message
        query, rest = _packed_text(message[2:])
        check_cypher(query)
        return message[:2] + bolt.pack(re.sub(r"\bid\((\w+)\)", r"\1.`~id`", query)) + rest


class NeptuneFront(Serving, ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, folder: Path, gremlin: Gremlin, neo4j_port: int = 0) -> None:
        super().__init__((HOST, 0), _Session)
        self.gremlin, self.neo4j_port = gremlin, neo4j_port
        self.authority = issue_certificate(folder)
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(folder / "public.crt", folder / "private.key")
        self.address = f"{HOST}:{self.socket.getsockname()[1]}"
        self.credentials = Credentials("AKIDEXAMPLE", "secret", "session-token")
        self.faults: deque[str | None] = (
            deque()
        )  # for the next writes: Neptune's codes, LOST_REPLY, or None for no fault
        self.role = "writer"
        self.term = 0  # raising it is a failover: the connections that are open then lead to a reader
        self.writes = 0
        self.violations: list[str] = []
        self.hosts: set[str] = set()

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, peer = super().get_request()
        return self._tls.wrap_socket(connection, server_side=True, do_handshake_on_connect=False), peer

    def connection(self, sink: str = "gremlin") -> dict[str, str]:
        """The keys of a connector that writes here."""
        endpoint = f"wss://{self.address}/gremlin" if sink == "gremlin" else f"bolt+s://{self.address}"
        options = {"endpoint": endpoint, "aws.region": REGION, "tls.ca.files": str(self.authority)}
        return {"connector.class": "GraftSink", "sink": sink} | {f"sink.{key}": options[key] for key in options}

    def environment(self) -> dict[str, str]:
        names = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
        return dict(zip(names, self.credentials.get_frozen_credentials()[:3], strict=True))

    def apply_labels(self, bytecode: Any) -> bool:
        """Gives labels an order of its own, and lets `hasLabel` find and `V(id).addV` add one of several.

        True if the traversal has changed.
        """
        has_changed = False
        for step in list(steps(bytecode)):
            if step[0] == "hasLabel":
                step[:], has_changed = ["filter", __.label().split("::").unfold().is_(step[1]).bytecode], True
            if step[0] == "addV" and "::" in step[1]:
                step[1], has_changed = "::".join(sorted(step[1].split("::"), reverse=True)), True
            for place, child in enumerate(step):
                match child.step_instructions if isinstance(child, Bytecode) else child:
                    case [["V", key], ["addV", label], ["property", T.id, same]] if key == same:
                        self._add_label(key, label)
                        step[place], has_changed = __.identity().bytecode, True
                    case int() if not isinstance(child, bool) and step[0] != "substring":
                        step[place] = long(child)
        return has_changed

    def _add_label(self, key: str, label: str) -> None:
        g = self.gremlin.g
        labels, values = g.V(key).label().next(), g.V(key).value_map().next()
        if label in labels.split("::"):
            raise RefusedError("ConstraintViolationException", f"Vertex with id already exists: {key}")
        edges = {name: edge for name, edge in self.gremlin.edges().items() if key in (edge[0], edge[2])}
        g.V(key).drop().to_list()
        copy = g.add_v(f"{label}::{labels}").property(T.id, key)
        for name in values:
            for value in values[name]:
                copy.property(Cardinality.set_, name, value)
        for name, (start, kind, end, properties) in edges.items():
            copy.add_e(kind).from_(__.V(start)).to(__.V(end)).property(T.id, name)
            for entry in properties.items():
                copy.property(*entry)
        copy.to_list()
