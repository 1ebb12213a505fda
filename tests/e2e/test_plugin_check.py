"""`graft plugin check` on the bundled libraries, on one of ABI 1.0, and on plugins that break the rules."""

import json
import os
import re
import select
import socket
import subprocess

import pytest

from stack.paths import GRAFT, ROOT
from stack.process import HOST, environment

BUNDLED = GRAFT.parents[1] / "lib/graft/plugins"
FROZEN = ROOT / "tests/plugins/abi_1_0"


def graft_check(library, *arguments):
    command = [GRAFT, "plugin", "check", library, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=environment())


def check(library, *arguments):
    """The result and detail of each plugin's checks."""
    done = graft_check(library, "--json", *arguments)
    assert done.returncode in (0, 1), done.stderr
    findings = {(each["plugin"], each["check"]): (each["result"], each["detail"]) for each in json.loads(done.stdout)}
    assert done.returncode == bool(faults(findings))
    return findings


def faults(findings):
    return {key: outcome for key, outcome in findings.items() if outcome[0] not in ("passed", "skipped")}


def compile_c(source, output, *flags):
    subprocess.run([os.environ["CC"], source, "-o", output, *flags], check=True)
    return output


def settings_file(folder, settings):
    (folder / "settings.json").write_text(json.dumps(settings))
    return folder / "settings.json"


@pytest.mark.parametrize("name", sorted(library.name for library in BUNDLED.glob("*.so")))
def test_a_bundled_library_conforms(name):
    findings = check(BUNDLED / name)
    assert faults(findings) == {}
    assert findings["", "exports"] == ("passed", "")
    assert any(key[1] == "options" and result == "passed" for key, (result, _) in findings.items())


@pytest.mark.parametrize(
    ("library", "name"), [("registry", "Avro"), ("registry", "JsonSchema"), ("protobuf", "Protobuf")]
)
def test_a_registry_converter_conforms_with_a_registry(library, name, registry, tmp_path):
    file = settings_file(tmp_path, {"schema.registry.url": registry.url})
    assert faults(check(BUNDLED / f"{library}.so", "--plugin", f"{name}Converter", "--config", file)) == {}
    assert registry.subjects


@pytest.mark.parametrize(
    ("library", "plugin", "settings"),
    [
        ("transforms.so", "Cast$Value", {"spec": "id:int32,graft_check:string"}),
        ("transforms.so", "InsertField$Value", {"offset.field": "offset", "timestamp.field": "at"}),
        ("transforms.so", "InsertHeader", {"header": "by", "value.literal": "1"}),
        ("transforms.so", "SetSchemaMetadata$Value", {"schema.name": "named"}),
        ("transforms.so", "TimestampConverter$Value", {"field": "id", "target.type": "string", "format": "yyyy-MM-dd"}),
        ("file.so", "sink file", {"plugins.file.root": "{folder}", "file": "{folder}/records"}),
        ("file.so", "source file", {"plugins.file.root": "{folder}", "file": "{folder}/settings.json", "topic": "t"}),
    ],
)
def test_a_plugin_that_refuses_made_up_settings_conforms_with_real_ones(library, plugin, settings, tmp_path):
    file = settings_file(tmp_path, {key: value.format(folder=tmp_path) for key, value in settings.items()})
    findings = check(BUNDLED / library, "--plugin", plugin, "--config", file)
    assert {key: outcome for key, outcome in findings.items() if outcome[0] != "passed"} == {}


@pytest.mark.parametrize(("library", "target"), [("neo4j.so", "neo4j"), ("neptune.so", "gremlin")])
def test_a_graph_sink_conforms_on_a_real_target_and_leaves_no_sample(library, target, request, tmp_path):
    database = request.getfixturevalue(target)
    settings = {key[5:]: value for key, value in database.connection().items() if key.startswith("sink.")}
    findings = check(BUNDLED / library, "--plugin", target, "--config", settings_file(tmp_path, settings))
    assert {key: outcome for key, outcome in findings.items() if outcome[0] != "passed"} == {}
    assert {"replay", "positions", "edge before its nodes", "delete of something absent"} < {key[1] for key in findings}
    assert database.graph() == []


@pytest.fixture(scope="module")
def server():
    with socket.create_server((HOST, 0)) as listener:
        yield listener


@pytest.fixture(scope="module")
def faulty(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faulty")
    flags = [f"-DPORT={server.getsockname()[1]}", f'-DTRACE="{folder}/trace"', f"-I{ROOT}/core/sdk"]
    return compile_c(ROOT / "tests/plugins/faulty.c", folder / "faulty.so", "-shared", "-fPIC", *flags)


@pytest.mark.parametrize(
    ("plugin", "check_name", "result", "words"),
    [
        ("crashes", "hostile batches", "crashed", "a key and value that are null: Segmentation fault"),
        ("exits", "empty batch", "crashed", "ended the process with code 0"),
        ("stops_the_task", "hostile batches", "failed", "it stops the task"),
        ("says_nothing", "hostile batches", "failed", "without saying why"),
        ("forgets_parents", "order and indexes", "failed", "gives other outputs than alone"),
        ("reorders", "order and indexes", "failed", "not in the order of its inputs"),
        ("garbles", "hostile batches", "failed", "not UTF-8"),
        ("connects_early", "create", "failed", "tried to use the network"),
        (
            "declares_badly",
            "declaration",
            "failed",
            '"password" is not declared secret; the option "size" has a default',
        ),
        ("pretends", "hostile batches", "failed", "said that the batch was written"),
        ("blames_records", "hostile batches", "failed", "out of reach for a bad record"),
        ("writes_a_file", "empty batch", "skipped", "needs --config: cannot write"),
    ],
)
def test_a_fault_is_named_and_nothing_is_touched(faulty, server, plugin, check_name, result, words):
    findings = {key[1]: outcome for key, outcome in check(faulty, "--plugin", plugin).items()}
    assert findings[check_name][0] == result
    assert words in findings[check_name][1]
    assert "needless_export" in findings["exports"][1]
    assert "cancellation" in findings
    assert not select.select([server], [], [], 0)[0]
    assert not (faulty.parent / "trace").exists()


def test_a_hang_is_reported(faulty):
    result, detail = check(faulty, "--plugin", "sleeps", "--timeout", "3")["source sleeps", "cancellation"]
    assert (result, detail) == ("hung", "a poll that may wait for an hour, and is cancelled: no answer in 3 s")


def test_settings_bring_the_graph_checks_and_stay_secret(faulty, tmp_path):
    findings = check(faulty, "--plugin", "needs_nodes", "--config", settings_file(tmp_path, {}))
    assert "no such node" in findings["sink needs_nodes", "edge before its nodes"][1]

    findings = check(faulty, "--plugin", "leaks", "--config", settings_file(tmp_path, {"token": "open-sesame"}))
    assert findings["sink leaks", "empty batch"] == ("failed", "no items: [hidden]")


def test_what_cannot_be_checked_is_refused(faulty, tmp_path):
    settings = settings_file(tmp_path, {"tokn": "x"})
    for arguments, words in [
        ([tmp_path / "absent.so"], "There is no file"),
        ([faulty, "--plugin", "absent"], '"sink leaks"'),
        ([faulty, "--config", settings], "--plugin must name one"),
        ([faulty, "--plugin", "leaks", "--config", settings], 'Did you mean "token"?'),
    ]:
        done = graft_check(*arguments)
        assert done.returncode == 2
        assert words in done.stderr


@pytest.mark.parametrize(
    ("body", "result", "words"),
    [
        ("static graft_library it = {sizeof it, 1, 99}; return &it;", "failed", "ABI 1.99"),
        ("__builtin_abort();", "crashed", "Abort"),
    ],
)
def test_a_library_that_does_not_load_ends_the_check(tmp_path, body, result, words):
    (tmp_path / "it.c").write_text(f'#include "abi.h"\nconst graft_library* graft_plugin_entry(void) {{ {body} }}')
    [outcome] = check(compile_c(tmp_path / "it.c", tmp_path / "it.so", "-shared", "-fPIC", f"-I{FROZEN}")).values()
    assert outcome[0] == result
    assert words in outcome[1]


def test_a_library_of_the_first_abi_conforms_and_runs(kafka, start_worker, eventually, tmp_path):
    library = compile_c(FROZEN / "frozen.c", tmp_path / "frozen.so", "-shared", "-fPIC")
    assert faults(check(library)) == {}

    worker, topic = start_worker({"plugin.path": library}), kafka.create_topic()
    common = {"value.converter": "frozen"}
    worker.create_connector(common | {"connector.class": "GraftSource", "source": "frozen", "source.topic": topic})
    chain = {
        "predicates": "odd",
        "predicates.odd.type": "frozen",
        "transforms": "repeat",
        "transforms.repeat.type": "frozen",
        "transforms.repeat.predicate": "odd",
        "decoder": "frozen",
        "sink": "frozen",
    }
    name = worker.create_connector(common | {"connector.class": "GraftSink", "topics": topic} | chain)
    eventually(lambda: any(task.get("counters", {}).get("sum") == 1 + 1 + 2 + 3 + 3 for task in worker.tasks(name)))


def layout_expressions():
    """Every constant, member offset and member size of ABI 1.0, and the size of each struct that may not grow."""
    text = re.sub(r"/\*.*?\*/", "", "".join(header.read_text() for header in FROZEN.glob("*.h")), flags=re.DOTALL)
    expressions = [*re.findall(r"(GRAFT_\w+) = ", text), "GRAFT_MAX_DEPTH", "GRAFT_ABI_MAJOR"]
    for struct, body in re.findall(
        r"struct (graft_\w+) \{(.*?)\n\}", re.sub(r"(?s)union \{.*?\}", "", text), re.DOTALL
    ):
        members = ["".join(names) for names in re.findall(r"\(\*(\w+)\)|(\w+);", body)]
        expressions += [f"offsetof({struct}, {member})" for member in members]
        expressions += [f"sizeof((({struct}*)0)->{member})" for member in members]
        if members[0] != "struct_size" and struct != "graft_option":
            expressions.append(f"sizeof({struct})")
    return expressions


def test_todays_headers_keep_every_size_offset_and_constant_of_the_first_abi(tmp_path):
    expressions = layout_expressions()
    prints = "".join(f'printf("%zu\\n", (size_t)({expression}));\n' for expression in expressions)
    (tmp_path / "layout.c").write_text(f'#include <stdio.h>\n#include "abi_inspector.h"\nint main(void) {{ {prints} }}')

    def layout(headers):
        program = compile_c(tmp_path / "layout.c", tmp_path / "layout", "-std=c99", "-pedantic-errors", f"-I{headers}")
        return dict(zip(expressions, subprocess.check_output(program, text=True).split(), strict=True))

    first = layout(FROZEN)
    assert (first["sizeof(graft_record)"], first["offsetof(graft_sink, scan)"]) == ("112", "56")
    assert layout(ROOT / "core/sdk/graft") == first
