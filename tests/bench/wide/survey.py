"""Runs a subject on both sizes of record and at both counts, and makes a table's row of that."""

import gc
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import NamedTuple

from bench.contenders import Run
from bench.report import print_table

GROWTH = 10
SIZES = ("Small", "Large")


class Load(NamedTuple):
    """What one run is given."""

    is_large: bool
    records: int
    seed: int

    def random(self) -> Random:
        return Random(repr(self))


@dataclass
class Subject:
    run: Callable[[Load], Run]
    counts: tuple[int, int]  # the base count of small records, and of large ones
    needs_warm_up: bool = False


@dataclass
class Survey:
    scale: float
    seed: int
    only: str
    has_faults: bool = False

    def chosen[T](self, rows: Mapping[str, T]) -> dict[str, T]:
        return {name: row for name, row in rows.items() if re.search(self.only, name)}

    def loads(self, is_large: bool, count: int) -> tuple[Load, Load]:
        base = max(2, round(count * self.scale))
        return Load(is_large, base, self.seed), Load(is_large, base * GROWTH, self.seed)

    def attempt[T](self, name: str, work: Callable[[], T]) -> T | None:
        """A failure is shown, and does not cost the other rows."""
        try:
            return work()
        except Exception:
            self.has_faults = True
            print(f"{name} FAILED: {traceback.format_exc(limit=-3):.2000}", file=sys.stderr)
            return None

    def print_table(self, title: str, subjects: Mapping[str, Subject]) -> None:
        rows = [[name, *self._cells(name, subject)] for name, subject in self.chosen(subjects).items()]
        header = [each for size in SIZES for each in (f"{size}: 1000/s", "CPU µs", "MB", "Tenfold")]
        print_table([[title, *header], *rows])

    def _cells(self, name: str, subject: Subject) -> Iterable[str]:
        for is_large, count in zip((False, True), subject.counts, strict=True):
            loads = self.loads(is_large, count)
            cells = self.attempt(name, partial(_figures, subject, *loads)) or ["FAILED", "", "", ""]
            print(f"{name}, {loads[1].records} {SIZES[is_large].lower()}:", *cells, file=sys.stderr)
            yield from cells


def rounded(number: float) -> str:
    return f"{number:,.{0 if number >= 20 else 1 if number >= 2 else 2}f}"


def _checked(subject: Subject, load: Load) -> Run:
    gc.disable()  # Python must not sweep the generated records while a run is timed.
    try:
        run = subject.run(load)
    finally:
        gc.enable()
    if run.graph_difference:
        raise ValueError(f"a wrong result of {load}: {run.graph_difference}")
    return run


def _figures(subject: Subject, base_load: Load, grown_load: Load) -> list[str]:
    if subject.needs_warm_up:
        _checked(subject, base_load)
    base, grown = _checked(subject, base_load), _checked(subject, grown_load)
    base_cpu, grown_cpu = base.cpu_us_per_record or 0, grown.cpu_us_per_record or 0
    # What the further records cost, which leaves out the connector's start.
    cpu = max(0, GROWTH * grown_cpu - base_cpu) / (GROWTH - 1)
    growth = max(base.rate / grown.rate, grown_cpu / base_cpu)
    return [rounded(grown.rate / 1000), rounded(cpu), f"{grown.peak_mb:.0f}", f"{growth:.1f}"]
