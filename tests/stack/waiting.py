"""Waiting for something that happens in another process."""

import time
from collections.abc import Callable


def eventually[T](probe: Callable[[], T | None], timeout: float = 60, longest_pause: float = 0.1) -> T:
    """Calls `probe` until it returns something true, and returns that. A failed assertion counts as not yet."""
    started = time.monotonic()
    while True:
        failure = None
        try:
            if result := probe():
                return result
        except AssertionError as error:
            failure = error
        waited = time.monotonic() - started
        if waited > timeout:
            code = probe.__code__
            raise TimeoutError(f"still not so after {timeout} s: {code.co_filename}:{code.co_firstlineno}") from failure
        time.sleep(min(longest_pause, 0.002 + waited / 10))
