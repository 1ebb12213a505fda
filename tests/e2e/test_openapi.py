"""schemas/openapi.yaml against the worker: its routes, and requests that schemathesis makes up."""

import re
import shutil
import subprocess

import yaml

from stack.kafka_client import unique_name
from stack.paths import GRAFT, ROOT
from stack.process import environment
from stack.worker import Worker

OPENAPI = ROOT / "schemas/openapi.yaml"

SETTINGS = """
# A schema cannot say which configs are valid.
checks.positive_data_acceptance.expected-statuses = ["2xx", "400", "404", "409"]

[[operations]]
include-path-regex = "/(tasks|topics|chains|tap|dead-letters|status|restart)"
parameters = {{ "path.name" = "{running}" }}

# Or it would pick the test's own connectors from the list, and end them.
[[operations]]
include-operation-id-regex = "^(deleteConnector|putConfig|patchConfig|pause|resume|stop)$"
parameters = {{ "path.name" = "plants" }}

[[operations]]
include-path-regex = "/offsets"
parameters = {{ "path.name" = "{stopped}" }}
"""


def test_the_worker_serves_the_file_and_it_has_every_route(start_worker):
    worker = start_worker({"log.level": "debug"})
    assert worker.request("GET", "/openapi.yaml").content == OPENAPI.read_bytes()
    paths = yaml.safe_load(OPENAPI.read_text())["paths"]
    described = {f"{method.upper()} {path}" for path in paths for method in paths[path] if method != "parameters"}
    assert set(re.findall(r"The REST API has (\w+ \S+)", worker.log)) == described


def create_confined_worker(folder, brokers):
    """No config can make it connect anywhere: it has no plugin that could, and takes no client key from a connector."""
    plugins = folder / "lib/graft/plugins"
    for each in (folder / "bin", folder / "files", plugins):
        each.mkdir(parents=True)
    for name in ("converters.so", "file.so", "transforms.so"):
        shutil.copy(GRAFT.parents[1] / "lib/graft/plugins" / name, plugins)
    settings = {"plugins.file.root": folder / "files", "connector.client.config.override.policy": "None"}
    return Worker.create(folder, brokers, settings, program=shutil.copy(GRAFT, folder / "bin"))


def test_schemathesis_finds_no_fault(kafka, tmp_path):
    topic = kafka.create_topic()
    kafka.produce(topic, [{"name": "fern"}, "not JSON"])
    sink = {"connector.class": "FileStreamSink", "topics": topic, "file": "out.txt", "errors.tolerance": "all"}
    with create_confined_worker(tmp_path, kafka.address) as worker:
        running = worker.create_connector(sink | {"errors.deadletterqueue.topic.name": kafka.create_topic()})
        stopped = unique_name("connector")
        worker.call("POST", "/connectors", {"name": stopped, "config": sink, "initial_state": "STOPPED"})
        worker.await_caught_up(kafka, running, topic)
        (tmp_path / "schemathesis.toml").write_text(SETTINGS.format(running=running, stopped=stopped))
        command = ["schemathesis", "run", f"{worker.url}/openapi.yaml", "--checks", "all", "--seed", "1", "-n", "5"]
        command += ["--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all", "--max-redirects", "0"]
        command += ["--request-timeout", "60", "--generation-database", "none"]
        result = subprocess.run(
            command, cwd=tmp_path, env=environment() | {"no_proxy": "*"}, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        worker.await_state(running, "RUNNING")
        assert worker.tasks(stopped) == []
        assert worker.stop() == 0
