"""A TCP relay whose connections can be cut, as a server's are when it is killed."""

import select
import socket
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

from stack.process import HOST
from stack.serving import Serving


class _Handler(BaseRequestHandler):
    server: "Relay"

    def handle(self) -> None:
        with suppress(OSError), socket.create_connection((HOST, self.server.target_port)) as target:
            peers = {self.request: target, target: self.request}
            while True:
                [ready, *_], _, _ = select.select(list(peers), [], [])
                if not (data := ready.recv(65536)) or self.server.cuts(ready is target):
                    return
                peers[ready].sendall(data)


class Relay(Serving, ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target_port: int) -> None:
        super().__init__((HOST, 0), _Handler)
        self.target_port = target_port
        self.port = self.server_address[1]
        self.is_down = False
        self._is_failing = False

    def fail_at_next_reply(self) -> None:
        """Goes down without passing it on, so the client cannot tell whether its request took effect."""
        self._is_failing = True

    def cuts(self, is_reply: bool) -> bool:
        if is_reply and self._is_failing:
            self.is_down, self._is_failing = True, False
        return self.is_down
