"""Runs records through the built converters, without a worker or Kafka."""

import base64
import json
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from stack.kafka_client import Record
from stack.paths import ROOT

TOPIC = "plants"
STATUSES = ["ok", "retry", "flaky", "too large", "bad record", "fatal"]

type Keys = Mapping[str, object]


@dataclass
class Result:
    """`value` is what was read, as JSON; `written` has the bytes and headers that the writer made of it."""

    status: str
    error: str
    value: Any
    written: Record


def _text(content: bytes | None) -> str | None:
    return None if content is None else base64.b64encode(content).decode()


def _result(reply: dict[str, Any]) -> Result:
    headers = {name: base64.b64decode(content) for name, content in reply.get("headers", {}).items()}
    written = Record(None if reply.get("bytes") is None else base64.b64decode(reply["bytes"]), headers=headers)
    return Result(STATUSES[reply.get("status", 0)], reply.get("error", ""), reply.get("value"), written)


class Recoder:
    """Each call makes new converters from a connector's keys, and gives them the records as one batch."""

    def __enter__(self) -> Self:
        program = ROOT / "build/tests/unit/registry/recode"
        self._process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def __call__(
        self, reader: Keys, records: Iterable[bytes | Record | None], writer: Keys | None = None
    ) -> list[Result]:
        """If the whole batch fails, that is the one result."""
        reply = self._run(reader, records, writer, 0)
        return [_result(each) for each in reply.get("results", [reply])]

    def cpu_ns(self, reader: Keys, records: list[bytes], writer: Keys, rounds: int) -> tuple[float, float]:
        """Of reading and of writing, a record, in the best round."""
        reply = self._run(reader, records, writer, rounds)
        return reply["read_ns"] / len(records), reply["write_ns"] / len(records)

    def _run(self, reader: Keys, records: Iterable[bytes | Record | None], writer: Keys | None, rounds: int) -> Any:
        whole = (each if isinstance(each, Record) else Record(each) for each in records)
        job = {
            "reader": {key: str(value) for key, value in reader.items()},
            "writer": writer and {key: str(value) for key, value in writer.items()},
            "topic": TOPIC,
            "rounds": rounds,
            "records": [
                {"bytes": _text(each.value), "headers": {name: _text(v) for name, v in (each.headers or {}).items()}}
                for each in whole
            ],
        }
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(json.dumps(job).encode() + b"\n")
        self._process.stdin.flush()
        return json.loads(self._process.stdout.readline())
