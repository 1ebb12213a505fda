"""Change events as Debezium's PostgreSQL connector writes them, for a table that logs only its primary key."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from stack.kafka_client import Record

type Row = Mapping[str, Any]

UNAVAILABLE = "__debezium_unavailable_value"


class ChangeLog:
    """Collects the records of each table's topic."""

    def __init__(self, primary_keys: Mapping[str, Sequence[str]]) -> None:
        self.primary_keys = primary_keys
        self.records: dict[str, list[Record]] = {table: [] for table in primary_keys}
        self._position = 0

    def add(self, op: str, table: str, row: Row) -> None:
        """Each change is a transaction. A delete is followed by its tombstone."""
        self._position += 100
        key = {column: row[column] for column in self.primary_keys[table]}
        source = {
            "version": "3.3.0.Final",
            "connector": "postgresql",
            "name": "nursery",
            "ts_ms": 1_709_288_100_000,
            "snapshot": "true" if op == "r" else "false",
            "db": "nursery",
            "sequence": f'["{self._position - 1}","{self._position}"]',
            "schema": "public",
            "table": table,
            "txId": self._position // 100,
            "lsn": self._position,
        }
        states = {"before": key, "after": None} if op == "d" else {"before": None, "after": row}
        self.records[table].append(Record(states | {"source": source, "op": op, "ts_ms": 1_709_288_100_250}, key))
        if op == "d":
            self.records[table].append(Record(None, key))

    def change_key(self, table: str, old_key: Row, row: Row) -> None:
        """A delete, its tombstone and an insert, whose headers name each other's keys."""
        self.add("d", table, old_key)
        self.add("c", table, row)
        new_key = {column: row[column] for column in self.primary_keys[table]}
        records = self.records[table]
        for place, name, key in ((-3, "newkey", new_key), (-2, "newkey", new_key), (-1, "oldkey", old_key)):
            records[place] = replace(records[place], headers={f"__debezium.{name}": json.dumps(key).encode()})
