"""Just enough Bolt to send transactions that were encoded beforehand, so that Python costs nothing while timed."""

import socket
import struct
from collections.abc import Iterable, Mapping

from stack.neo4j_server import PASSWORD, USERNAME
from stack.process import HOST

type Statement = tuple[str, Mapping[str, object]]

_HELLO, _RESET, _RUN, _BEGIN, _COMMIT, _DISCARD = 0x01, 0x0F, 0x10, 0x11, 0x12, 0x2F
_FAILURE = 0x7F
_LARGEST_CHUNK = 0xFFFF


def _sized(tiny_marker: int, marker: int, size: int) -> bytes:
    if size < 16:
        return bytes([tiny_marker + size])
    step = (size > 0xFF) + (size > 0xFFFF)
    return bytes([marker + step]) + size.to_bytes(1 << step)


def _pack(value: object) -> bytes:
    match value:
        case int() if -16 <= value < 128:
            return value.to_bytes(1, signed=True)
        case int():
            step = sum(value.bit_length() >= bits for bits in (8, 16, 32))
            return bytes([0xC8 + step]) + value.to_bytes(1 << step, signed=True)
        case float():
            return struct.pack(">Bd", 0xC1, value)
        case str():
            text = value.encode()
            return _sized(0x80, 0xD0, len(text)) + text
        case list():
            return _sized(0x90, 0xD4, len(value)) + b"".join(map(_pack, value))
        case dict():
            return _sized(0xA0, 0xD8, len(value)) + b"".join(_pack(key) + _pack(item) for key, item in value.items())
    raise TypeError(f"cannot send {value!r}")


def _message(tag: int, *fields: object) -> bytes:
    body = bytes([0xB0 + len(fields), tag]) + b"".join(map(_pack, fields))
    chunks = (body[at : at + _LARGEST_CHUNK] for at in range(0, len(body), _LARGEST_CHUNK))
    return b"".join(len(chunk).to_bytes(2) + chunk for chunk in chunks) + b"\0\0"


class Transaction:
    def __init__(self, statements: Iterable[Statement]) -> None:
        messages = [_message(_BEGIN, {"db": "neo4j"})]
        for cypher, parameters in statements:
            messages += [_message(_RUN, cypher, parameters, {}), _message(_DISCARD, {"n": -1})]
        messages.append(_message(_COMMIT))
        self.wire = b"".join(messages)
        self.replies = len(messages)


class Connection:
    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection((HOST, port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._input = self._socket.makefile("rb")
        self._socket.sendall(bytes.fromhex("6060b017 00000005 00000404 00000000 00000000"))
        self._input.read(4)
        hello = {"user_agent": "ceiling/1", "scheme": "basic", "principal": USERNAME, "credentials": PASSWORD}
        if failure := self._exchange(_message(_HELLO, hello), 1):
            raise RuntimeError(failure)

    def _read_reply(self) -> bytes:
        body = b""
        while header := self._input.read(2):
            size = int.from_bytes(header)
            if size == 0 and body:
                return body
            body += self._input.read(size)
        raise ConnectionError("Neo4j closed the connection")

    def _exchange(self, wire: bytes, replies: int) -> bytes | None:
        """Returns the first failure."""
        self._socket.sendall(wire)
        bodies = [self._read_reply() for _ in range(replies)]
        return next((body for body in bodies if body[1] == _FAILURE), None)

    def commit(self, transaction: Transaction) -> None:
        while failure := self._exchange(transaction.wire, transaction.replies):
            if b"DeadlockDetected" not in failure:
                raise RuntimeError(failure)
            self._exchange(_message(_RESET), 1)

    def close(self) -> None:
        self._input.close()
        self._socket.close()
