"""WebSocket frames and Gremlin messages as bytes. TinkerPop's own codec reads and writes what is inside."""

import io
import socket
import struct
from typing import Any, BinaryIO

from gremlin_python.process.traversal import Cardinality
from gremlin_python.structure.io.graphbinaryV1 import GraphBinaryReader, GraphBinaryWriter

from stack.process import HOST

_MEDIA_TYPE = b"\x20application/vnd.graphbinary-v1.0"
PARTIAL = 206

# The reader looks a constant up by Java's name, where Python's class has an underscore after it.
Cardinality._member_map_["set"] = Cardinality.set_
Cardinality._member_map_["list"] = Cardinality.list_


def frame(payload: bytes, masked: bool) -> bytes:
    """A mask of zeros leaves the payload as it is."""
    size, flag = len(payload), 0x80 * masked
    if size < 126:
        head = bytes([0x82, flag | size])
    else:
        head = (
            struct.pack(">BBH", 0x82, flag | 126, size) if size < 65536 else struct.pack(">BBQ", 0x82, flag | 127, size)
        )
    return head + bytes(4 * masked) + payload


def read_frame(stream: BinaryIO) -> bytes:
    """Raises ConnectionError at the end, and for a fragment or anything else but a binary frame."""
    head = stream.read(2)
    if len(head) < 2 or head[0] != 0x82:
        raise ConnectionError(f"no binary frame starts with {head!r}")
    size = head[1] & 0x7F
    if size >= 126:
        size = int.from_bytes(stream.read(2 if size == 126 else 8))
    if not head[1] & 0x80:
        return stream.read(size)
    mask = (stream.read(4) * (size // 4 + 1))[:size]
    return (int.from_bytes(stream.read(size)) ^ int.from_bytes(mask)).to_bytes(size)


def _text(content: str) -> bytes:
    return struct.pack(">i", len(content.encode())) + content.encode()


def request(bytecode: Any, request_id: bytes = bytes(16)) -> bytes:
    arguments = bytes(GraphBinaryWriter().to_dict({"gremlin": bytecode, "aliases": {"g": "g"}}))[2:]
    return _MEDIA_TYPE + b"\x81" + request_id + _text("bytecode") + _text("traversal") + arguments


def read_request(message: bytes) -> tuple[bytes, dict[str, Any]]:
    """The id and the arguments."""
    start = _MEDIA_TYPE + b"\x81"
    request_id, rest = message.removeprefix(start)[:16], message.removeprefix(start)[16:]
    operation = _text("bytecode") + _text("traversal")
    if not message.startswith(start) or not rest.startswith(operation):
        raise ConnectionError("a request is not bytecode in GraphBinary")
    return request_id, GraphBinaryReader().read_object(io.BytesIO(b"\x0a\0" + rest.removeprefix(operation)))


def refusal(request_id: bytes, status: int, message: str) -> bytes:
    return b"\x81\0" + request_id + struct.pack(">i", status) + b"\0" + _text(message) + bytes(8) + b"\xfe\x01"


def status_of(reply: bytes) -> tuple[int, str]:
    size = 0 if reply[22] else int.from_bytes(reply[23:27])
    return int.from_bytes(reply[18:22]), reply[27 : 27 + size].decode()


class RawConnection:
    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection((HOST, port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._stream = self._socket.makefile("rb")
        self._socket.sendall(
            b"GET /gremlin HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
        )
        while self._stream.readline().strip():
            pass

    def exchange(self, framed_request: bytes) -> list[bytes]:
        """Every part of the reply."""
        self._socket.sendall(framed_request)
        parts = [read_frame(self._stream)]
        while status_of(parts[-1])[0] == PARTIAL:
            parts.append(read_frame(self._stream))
        return parts

    def close(self) -> None:
        self._stream.close()
        self._socket.close()
