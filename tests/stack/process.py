"""A server process that is described by its folder, so that another Python process can take it over."""

import json
import os
import random
import signal
import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from stack.waiting import eventually

HOST = "127.0.0.1"

# No server outlives a test run that crashes. The kernel watches the thread that started it, so one thread starts all.
_DIE_WITH_PARENT = ["setpriv", "--pdeathsig", "KILL"]
_launcher = ThreadPoolExecutor(1)
# A port that looks free may be that of a server that has yet to start, or of one that a test needs to be absent.
_given_ports: set[int] = set()


def environment() -> dict[str, str]:
    """Ours, without any way to this machine's AWS credentials or to the instance metadata service."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    no_files = dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), os.devnull)
    return inherited | no_files | {"AWS_EC2_METADATA_DISABLED": "true"}


def free_port() -> int:
    """A port below the ephemeral range, which no outgoing connection can take while its server restarts."""
    while True:
        port = random.SystemRandom().randrange(15000, 32000)
        if port in _given_ports:
            continue
        _given_ports.add(port)
        with socket.socket() as probe, suppress(OSError):
            probe.bind((HOST, port))
            return port


def write_properties(file: Path, settings: Mapping[str, object]) -> Path:
    """Writes the settings whose value is not None."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"{key}={value}\n" for key, value in settings.items() if value is not None))
    return file


class Server:
    """Starts, kills and restarts one process. As a context manager it starts on entry and is killed on exit."""

    def __init__(self, folder: Path) -> None:
        """Takes over the server that `describe` has set up in the folder."""
        self.folder = folder
        self._description = json.loads((folder / "server.json").read_text())
        self.port: int = self._description["port"]
        self._child: subprocess.Popen[bytes] | None = None

    @classmethod
    def describe(cls, folder: Path, command: Sequence[object], port: int, env: Mapping[str, str] | None = None) -> Self:
        description = {"command": [str(part) for part in command], "port": port, "env": dict(env or {})}
        (folder / "server.json").write_text(json.dumps(description))
        (folder / "output.log").touch()
        return cls(folder)

    def is_ready(self, new_log: str) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0

    @property
    def log(self) -> str:
        """Standard output and error of all runs so far."""
        return (self.folder / "output.log").read_text(errors="replace")

    @property
    def process(self) -> psutil.Process:
        return psutil.Process(self._description["pid"])

    @property
    def is_running(self) -> bool:
        if self._child:
            return self._child.poll() is None
        with suppress(KeyError, psutil.NoSuchProcess):
            # The folder tells our process from a stranger that has been given its id.
            return Path(self.process.cwd()) == self.folder.resolve()
        return False

    def launch(self, outlive_parent: bool = False) -> Callable[[], None]:
        """Starts the process, and returns a function that waits until it is ready."""
        old_log_length = len(self.log)
        detached = self._description.setdefault("detached", outlive_parent)
        with (self.folder / "output.log").open("ab") as log:
            self._child = _launcher.submit(
                subprocess.Popen[bytes],
                ([] if detached else _DIE_WITH_PARENT) + self._description["command"],
                cwd=self.folder,
                env=environment() | self._description["env"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=detached,
            ).result()
        self._description["pid"] = self._child.pid
        (self.folder / "server.json").write_text(json.dumps(self._description))

        def has_started() -> bool:
            if not self.is_running:
                raise RuntimeError(f"{type(self).__name__} ended while starting:\n{self.log[-4000:]}")
            return self.is_ready(self.log[old_log_length:])

        def wait() -> None:
            try:
                eventually(has_started, timeout=150)
            except BaseException:
                self.kill()
                raise

        return wait

    def start(self) -> None:
        """Starts the process unless it is running, and waits until it is ready."""
        if not self.is_running:
            self.launch()()

    def _end(self, how: signal.Signals) -> int | None:
        if self.is_running:
            self.process.send_signal(how)
            eventually(lambda: not self.is_running)
        return self._child.returncode if self._child else None

    def kill(self) -> None:
        """kill -9."""
        self._end(signal.SIGKILL)

    def stop(self) -> int | None:
        """SIGTERM. Returns the exit code, if this object started the process."""
        return self._end(signal.SIGTERM)

    def restart(self) -> None:
        self.stop()
        self.start()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
