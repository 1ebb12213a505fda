"""A TCP relay that cuts, stalls and half-closes connections at seeded moments."""

import random
import select
import socket
import threading
from collections import Counter
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

from stack.process import HOST
from stack.serving import Serving

# `vanish` tells neither end, as when a route is lost. `reply lost` lets a request take effect, and cuts at its answer.
FAULTS = ("cut", "cut midway", "stall", "half-close", "vanish", "reply lost")


# Longer than any test waits.
LONGEST_SILENCE_SECONDS = 150


class _Handler(BaseRequestHandler):
    server: "FaultyRelay"

    def handle(self) -> None:
        with suppress(OSError), socket.create_connection((HOST, self.server.target_port)) as target:
            peers = {self.request: target, target: self.request}
            for end in peers:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            loses_reply = False
            while True:
                [sender, *_], _, _ = select.select(list(peers), [], [])
                if not (data := sender.recv(65536)) or (loses_reply and sender is target):
                    return
                fault = self.server.choose_fault(data)
                loses_reply |= fault == "reply lost"
                if not self.pass_on(data, peers[sender], fault):
                    return

    def pass_on(self, data: bytes, receiver: socket.socket, fault: str | None) -> bool:
        """Returns whether the connection goes on."""
        match fault:
            case "cut":
                return False
            case "cut midway":
                receiver.sendall(data[: len(data) // 2])
                return False
            case "half-close" | "vanish":
                if fault == "half-close":
                    receiver.shutdown(socket.SHUT_WR)
                self.server.closed.wait(LONGEST_SILENCE_SECONDS)
                return False
            case "stall":
                self.server.closed.wait(0.5)
        receiver.sendall(data)
        return True


class FaultyRelay(Serving, ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, target_port: int, seed: int, chance: float, commit: bytes | None = None) -> None:
        """Each piece of traffic meets a fault with that chance, or one in three if it holds the bytes of a `commit`."""
        super().__init__((HOST, 0), _Handler)
        self.target_port, self.port = target_port, self.server_address[1]
        self.closed = threading.Event()
        self.done: Counter[str] = Counter()
        self._planned: list[str] = []
        self._chance, self._commit = chance, commit
        self._random = random.Random(seed)
        self._lock = threading.Lock()

    def plan(self, faults: tuple[str, ...] = FAULTS) -> None:
        """Each of them will happen once."""
        with self._lock:
            self._planned += self._random.sample(faults, len(faults))

    @property
    def is_spent(self) -> bool:
        return not self._planned

    def choose_fault(self, data: bytes) -> str | None:
        with self._lock:
            chance = 1 / 3 if self._commit and self._commit in data else self._chance
            if not self._planned or self._random.random() >= chance:
                return None
            self.done[self._planned[-1]] += 1
            return self._planned.pop()

    def server_close(self) -> None:
        self.closed.set()
        super().server_close()
