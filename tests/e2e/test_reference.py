"""The documents that `./dev reference` writes from the declarations."""

import json

import jsonschema
import pytest

from stack.command_line import graft
from stack.paths import ROOT


@pytest.mark.parametrize(
    ("form", "file"), [("markdown", "docs/options.md"), ("schema", "schemas/connector.schema.json")]
)
def test_it_is_current(form, file):
    is_current = graft("plugins", "--format", form).stdout == (ROOT / file).read_text()
    assert is_current, f"run ./dev reference to bring {file} up to date"


def test_the_schema_takes_what_the_worker_takes():
    schema = json.loads(graft("plugins", "--format", "schema").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    is_valid = jsonschema.Draft202012Validator(schema).is_valid
    config = json.loads(graft("init", "--sink", "neo4j", "--json").stdout)
    assert is_valid({**config, "tasks.max": 2, "sink.auth": "BASIC", "sink.connect.timeout": "1m30s"})
    assert is_valid({"name": "n", "config": {**config, "tasks.max": "${env:TASKS}"}})
    for wrong in ({"tasks.max": "two"}, {"sink.auth": "plain"}, {"sink.lanes": "yes"}):
        assert not is_valid({**config, **wrong}) and not is_valid({"config": {**config, **wrong}})
