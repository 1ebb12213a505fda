"""For servers that run inside the test's own process."""

import threading
from socketserver import BaseServer
from typing import Self


class Serving(BaseServer):
    """As a context manager, it serves on a thread of its own."""

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
