"""The messages of tests/cases, with their right graphs."""

import json
from collections.abc import Callable
from typing import Any

import pytest

from stack.paths import ROOT


def cases(is_wanted: Callable[[Any], object] = bool) -> list[Any]:
    """As parameters of a test."""
    return [
        pytest.param(case, id=f"{file.stem}: {case['name']}")
        for file in sorted((ROOT / "tests/cases").glob("*.json"))
        for case in json.loads(file.read_text())
        if is_wanted(case)
    ]
