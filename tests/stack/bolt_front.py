"""A stand-in for one member of a cluster, in front of a real Neo4j.

Community Edition has no cluster and takes only passwords. This answers ROUTE, refuses to lead, and trades a token for
the password; everything else passes through.
"""

import socket
import struct
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import BinaryIO

from stack.neo4j_server import PASSWORD, USERNAME
from stack.process import HOST
from stack.serving import Serving

HELLO, BEGIN, RUN, ROUTE, LOGON, SUCCESS, FAILURE = 0x01, 0x11, 0x10, 0x66, 0x6A, 0x70, 0x7F


def pack(value: object) -> bytes:
    def header(tiny: int, marker: int, size: int) -> bytes:
        if size > 255:
            return struct.pack(">BI", marker + 2, size)
        return bytes([tiny + size] if size < 16 else [marker, size])

    match value:
        case int():
            return b"\xcb" + struct.pack(">q", value)
        case str():
            return header(0x80, 0xD0, len(value.encode())) + value.encode()
        case list():
            return header(0x90, 0xD4, len(value)) + b"".join(map(pack, value))
        case dict():
            return header(0xA0, 0xD8, len(value)) + b"".join(pack(key) + pack(value[key]) for key in value)
    raise TypeError(value)


def reply(tag: int, body: object) -> bytes:
    return bytes([0xB1, tag]) + pack(body)


def send(connection: socket.socket, message: bytes) -> None:
    chunks = (message[start : start + 0xFFFF] for start in range(0, len(message), 0xFFFF))
    connection.sendall(b"".join(struct.pack(">H", len(chunk)) + chunk for chunk in chunks) + b"\0\0")


def messages(stream: BinaryIO) -> Iterator[bytes]:
    message = b""
    while header := stream.read(2):
        if size := int.from_bytes(header):
            message += stream.read(size)
        else:
            yield message
            message = b""


def _pass_replies(server: socket.socket, client: socket.socket) -> None:
    with suppress(OSError):
        while received := server.recv(65536):
            client.sendall(received)
        client.shutdown(socket.SHUT_RDWR)


class _Session(BaseRequestHandler):
    server: "BoltFront"

    def handle(self) -> None:
        with suppress(OSError), socket.create_connection((HOST, self.server.neo4j_port)) as neo4j:
            for end in (neo4j, self.request):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=_pass_replies, args=(neo4j, self.request), daemon=True).start()
            neo4j.sendall(self.request.recv(20, socket.MSG_WAITALL))
            has_refused = False
            for message in messages(self.request.makefile("rb")):
                if has_refused:
                    continue
                if message[1] == ROUTE:
                    send(self.request, reply(SUCCESS, {"rt": self.server.routing_table()}))
                elif message[1] in (BEGIN, RUN) and not self.server.takes_writes:
                    code, has_refused = "Neo.ClientError.Cluster.NotALeader", True
                    send(self.request, reply(FAILURE, {"code": code, "neo4j_code": code, "message": "a follower"}))
                else:
                    send(neo4j, self.server.rewritten(message))
            neo4j.shutdown(socket.SHUT_RDWR)


class BoltFront(Serving, ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, neo4j_port: int) -> None:
        super().__init__((HOST, 0), _Session)
        self.neo4j_port = neo4j_port
        self.address = f"{HOST}:{self.socket.getsockname()[1]}"
        self.leader = self  # whom its routing table names
        self.ttl = 300
        self.takes_writes = True
        self.token: Mapping[str, str] | None = None  # what it takes in place of the password
        self.hides_utc_patch = False  # as Neo4j did before 4.4.9
        self.statements = 0

    def routing_table(self) -> dict[str, object]:
        roles = {"WRITE": self.leader.address, "ROUTE": self.address, "READ": self.address}
        return {"ttl": self.ttl, "servers": [{"role": role, "addresses": [roles[role]]} for role in roles]}

    def rewritten(self, message: bytes) -> bytes:
        self.statements += message[1] == RUN
        if message[1] == HELLO and self.hides_utc_patch:
            return message.replace(b"patch_bolt", b"patch_none")
        pairs = (pack(key) + pack(value) for key, value in (self.token or {}).items())
        if message[1] in (HELLO, LOGON) and self.token and all(pair in message for pair in pairs):
            basic = {"scheme": "basic", "principal": USERNAME, "credentials": PASSWORD}
            return reply(message[1], basic | ({"user_agent": "front"} if message[1] == HELLO else {}))
        return message
