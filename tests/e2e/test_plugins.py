"""Third-party plugins, built outside the project from the SDK's headers alone."""

import shutil
import subprocess
from pathlib import Path

import pytest

from stack.kafka_client import Record, unique_name
from stack.paths import GRAFT, ROOT


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def plugin_folder(tmp_path_factory):
    outside = tmp_path_factory.mktemp("plugins")
    shutil.copytree(ROOT / "examples/plugins", outside / "source")
    run("cmake", "-G", "Ninja", "-S", outside / "source", "-B", outside / "built", f"-DGraft_ROOT={GRAFT.parents[1]}")
    run("cmake", "--build", outside / "built")
    return outside / "built"


def test_a_c_plugin_and_a_cpp_plugin_run_in_one_chain(kafka, neo4j, start_worker, plugin_folder):
    worker = start_worker({"plugin.path": plugin_folder})
    topic, dead = kafka.create_topic(), unique_name("dead")
    kafka.produce(topic, [{"id": 1, "tags": ["red"]}, Record(None), {"tags": []}, {"id": 2, "tags": [7]}])
    chain = {
        "topics": topic,
        "transforms": "check",
        "transforms.check.type": "require-field",
        "transforms.check.field": "id",
        "decoder": "tags",
        "decoder.label": "Plant",
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": dead,
        "errors.deadletterqueue.context.headers.enable": True,
    }
    name = worker.create_connector(neo4j.connection() | chain)
    worker.await_caught_up(kafka, name, topic)

    assert neo4j.graph() == [
        "(:Plant {id: 1})",
        '(:Tag {name: "red"})',
        '(:Plant {id: 1})-[:TAGGED]->(:Tag {name: "red"})',
    ]
    assert [(letter["offset"], letter["stage"], letter["class.name"]) for letter in kafka.dead_letters(dead)] == [
        ("2", "TRANSFORMATION", "require-field"),
        ("3", "TASK_PUT", "tags"),
    ]


def test_broken_libraries_are_named_and_the_rest_load(start_worker, plugin_folder, tmp_path: Path):
    entry = '#include "abi.h"\n%s const graft_library* graft_plugin_entry(void) { %s }'
    sources = {
        "newer": entry % ("", "static const graft_library it = {sizeof it, 2, 0}; return &it;"),
        "unbound": entry % ("void absent(void);", "absent(); return 0;"),
        "other": "int something_else;",
    }
    for name, source in sources.items():
        (tmp_path / f"{name}.c").write_text(source)
        compiler = "x86_64-conda-linux-gnu-gcc"
        run(
            compiler,
            "-shared",
            "-fPIC",
            f"-I{ROOT}/core/sdk/graft",
            tmp_path / f"{name}.c",
            "-o",
            tmp_path / f"{name}.so",
        )
    (tmp_path / "garbage.so").write_text("not a library")
    shutil.copy(plugin_folder / "require_field.so", tmp_path)

    worker = start_worker({"plugin.path": f"{tmp_path},{tmp_path / 'nowhere'}"})
    plugins = worker.call("GET", "/connector-plugins?connectorsOnly=false")
    assert {"class": "require-field", "type": "transformation", "version": "1.0"} in plugins
    causes = {
        "newer.so": "ABI 2.0",
        "unbound.so": "absent",
        "other.so": "graft_plugin_entry",
        "garbage.so": "not loaded",
    }
    for file, cause in (causes | {"nowhere": "cannot be read"}).items():
        assert any(file in line and cause in line for line in worker.log.splitlines()), file


def test_bundled_plugins_export_only_their_entry():
    libraries = list((GRAFT.parents[1] / "lib/graft/plugins").glob("*.so"))
    assert libraries
    for library in libraries:
        exported = run("x86_64-conda-linux-gnu-nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
        assert exported.split() == ["graft_plugin_entry"], library
