"""The commands of `graft`: alone, and against a worker."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stack.paths import GRAFT
from stack.process import environment


def graft(*words: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
    """A command that needs no worker. Options are those of `subprocess.run`."""
    command = [GRAFT, *words]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=120, check=False, env=environment(), **options
    )


class CommandLine:
    def __init__(self, url: str) -> None:
        own = {name: value for name, value in os.environ.items() if not name.startswith(("GRAFT_", "NO_COLOR"))}
        self.env = own | {"GRAFT_URL": url, "TERM": "xterm"}

    def start(
        self, *words: object, env: Mapping[str, str] | None = None, stdout: int = subprocess.PIPE
    ) -> subprocess.Popen[str]:
        command = [str(word) for word in (GRAFT, *words)]
        return subprocess.Popen(
            command, env=self.env | dict(env or {}), stdout=stdout, stderr=subprocess.PIPE, text=True
        )

    def __call__(self, *words: object, code: int = 0, env: Mapping[str, str] | None = None) -> str:
        """Checks the exit code, and returns standard output followed by standard error."""
        with self.start(*words, env=env) as process:
            try:
                output = "".join(process.communicate(timeout=90))
            finally:
                process.kill()
        assert process.returncode == code, output
        return output

    def json(self, *words: object, code: int = 0) -> list[Any]:
        """The lines that it prints with `--json`."""
        return [
            json.loads(line)
            for line in self(*words, "--json", code=code).splitlines()
            if not line.startswith("graft: ")
        ]
