"""`graft lint`, `init` and `plugins`."""

import json

import pytest

from stack.command_line import graft
from stack.paths import ROOT
from stack.worker import group_settings

SINK = "connector.class=GraftSink\ntopics=t\nsink=neo4j\nsink.endpoint=bolt://h\ndecoder=cud\n"


@pytest.fixture
def lint(tmp_path):
    def run(files):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        result = graft("lint", "--json", *files, cwd=tmp_path)
        findings = json.loads(result.stdout)["findings"]
        assert result.returncode == any(each["severity"] == "error" for each in findings)
        return findings

    return run


def places(findings):
    return [(each["key"], each["line"], each["column"], each["severity"]) for each in findings]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.properties",
            "# x\nconnector.class=GraftSink\ntopics=a,\\\n  b\nsink=memory\n  decoder = cdu\nerors.tolerance:all\n",
            [(6, 3), (7, 1)],
        ),
        (
            "a.json",
            '{"name": "n", "config": {\n "connector.class": "GraftSink", "topics": "a,\nb", "sink": "memory",\n'
            ' "name": "n", "decoder" : "cdu",\n "erors.tolerance": "all"}}',
            [(4, 15), (5, 2)],
        ),
        (
            "a.yaml",
            "name: n\nconfig:\n  connector.class: GraftSink\n  topics: [a, b]\n  sink: memory\n  decoder: cdu\n"
            "  erors:\n    tolerance: all\n",
            [(6, 3), (8, 5)],
        ),
    ],
)
def test_findings_have_their_place_and_fix_however_the_file_was_saved(lint, name, text, expected):
    findings = lint({name: text})
    assert [(each["line"], each["column"]) for each in findings] == expected
    assert [each["fix"] for each in findings] == ['Did you mean "cud"?', 'Did you mean "errors.tolerance"?']
    assert lint({name: "\ufeff" + text.replace("\n", " \r\n")}) == findings


@pytest.mark.parametrize(
    ("extra", "severity", "message", "fix"),
    [
        ("errors.tolerance=al", "error", "expected one of none, all", 'Did you mean "all"?'),
        ("tasks.max=many", "error", "expected a whole number", "At least 1"),
        ("sink.colour=red", "error", "no plugin of this connector", "graft plugins neo4j"),
        ("Sink.Database=x", "error", "Unknown configuration", 'Did you mean "sink.database"?'),
        ("password=x", "warning", "has no effect", 'Did you mean "sink.password"?'),
        ('sink.database="x"', "warning", "quotes are part of the value", "Remove them"),
        ("topics=u", "warning", "set on line 2 too", "Remove one"),
        ("tasks.max=${env:GRAFT_UNSET}", "warning", "GRAFT_UNSET", "Make sure"),
        ("sink.template=MERGE (n {a: 'b})", "error", "template in sink.template is wrong", "Correct sink.template"),
    ],
)
def test_one_fault_gives_one_finding(lint, extra, severity, message, fix):
    (finding,) = lint({"a.properties": SINK + extra})
    assert (finding["line"], finding["severity"]) == (6, severity)
    assert message in finding["message"] and fix in finding["fix"]


def test_a_missing_key_is_shown_at_the_key_that_needs_it(lint):
    (finding,) = lint({"a.properties": SINK.replace("sink.endpoint", "#")})
    assert places([finding]) == [("sink.endpoint", 3, 1, "error")] and "bolt://host:7687" in finding["fix"]


@pytest.mark.parametrize(
    ("name", "text", "place", "cause"),
    [
        ("a.json", '{\n "a": 1\n "b": 2}', (3, 2), "Missing a comma"),
        ("a.json", '{"a": 1,\n  "topics": ["a"]}', (2, 3), "must be text"),
        ("a.yaml", "a: 1\nb: [\n", (3, 1), "invalid YAML"),
        ("a.json", '{"a": 1,\n}', (2, 1), "Remove the comma"),
        ("a.json", "// a\n{}", (1, 1), "no comments"),
        ("a.yaml", "```yaml\na: 1\n```", (1, 1), "Markdown"),
        ("a.yaml", ",", (1, 1), "cannot stand here"),
        ("a.properties", b"a=1\nb=caf\xe9", (2, 1), "UTF-8"),
        ("a.properties", SINK.encode("utf-16"), (1, 1), "UTF-16"),
    ],
)
def test_a_file_that_does_not_parse_has_a_place_too(lint, name, text, place, cause):
    (finding,) = lint({name: text})
    assert (finding["line"], finding["column"]) == place and cause in finding["message"]


def test_the_keys_of_plugins_are_checked_against_their_declarations(lint):
    text = "plugins.path=a\nplugins.file.rot=a\nplugin.file.root=a\nplugins.absent.key=a\nplugin.discovery=a\n"
    assert [(each["key"], each["severity"], each["fix"]) for each in lint({"worker.properties": text})] == [
        ("plugins.path", "error", 'Did you mean "plugin.path"?'),
        ("plugins.file.rot", "error", 'Did you mean "plugins.file.root"?'),
        ("plugin.file.root", "error", 'Did you mean "plugins.file.root"?'),
        ("plugins.absent.key", "warning", "Remove it."),
        ("plugin.discovery", "warning", "Remove it."),
    ]


@pytest.mark.parametrize(
    ("worker", "override", "is_refused"),
    [
        (group_settings("g"), "", False),
        ({}, "", True),
        (group_settings("g") | {"exactly.once.source.support": "disabled"}, "", True),
        (group_settings("g") | {"exactly.once.source.support": "preparing"}, "", True),
        (group_settings("g"), "producer.override.bootstrap.servers=127.0.0.1:1", True),
    ],
)
def test_a_source_that_requires_exactly_once_is_refused_where_it_would_not_get_it(lint, worker, override, is_refused):
    source = "connector.class=GraftSource\nsource=datagen\nsource.kafka.topic=t\nexactly.once.support=required\n"
    settings = "log.level=info\n" + "".join(f"{key}={value}\n" for key, value in worker.items() if value)
    findings = lint({"worker.properties": settings, "a.properties": source + override})
    assert [(each["key"], each["severity"]) for each in findings] == [("exactly.once.support", "error")] * is_refused


def test_a_wrong_worker_file_still_serves_its_connectors(lint):
    worker = "bootstrap.server=k:9092\nlog.level=lound\nvalue.converter=Jsn\nstale.key=1\n"
    findings = lint({"worker.properties": worker, "a.properties": SINK})
    assert [each["key"] for each in findings] == ["bootstrap.server", "log.level", "stale.key", "value.converter"]
    assert [each["severity"] for each in findings] == ["error", "error", "warning", "error"]


def test_the_text_has_the_form_that_editors_read_and_no_secret(tmp_path):
    (tmp_path / "a.properties").write_text(SINK + "sink.username=u\nsink.password=hunter22\nbogus=hunter22\n")
    result = graft("lint", "a.properties", cwd=tmp_path)
    assert result.stdout.startswith("a.properties:8:1: warning: ") and "hunter22" not in result.stdout
    assert (result.returncode, graft("lint", "--strict", "a.properties", cwd=tmp_path).returncode) == (0, 1)
    assert graft("lint", "missing.yaml", cwd=tmp_path).returncode == 2


def test_every_starter_passes_lint_in_every_format(lint):
    plugins = json.loads(graft("plugins", "--json").stdout)["plugins"]
    wishes = [[f"--{each['kind']}", each["name"]] for each in plugins if each["kind"] in ("source", "decoder")]
    for sink in (each for each in plugins if each["kind"] == "sink"):
        wishes += [["--sink", sink["name"]]] * ("takes_records" in sink["flags"])
        wishes += [["--sink", sink["name"], "--decoder", "pattern"]] * ("takes_changes" in sink["flags"])
    files = {"worker.properties": "plugins.file.root=."}
    for wish in wishes:
        for form in ("yaml", "properties", "json"):
            files[f"{''.join(wish).strip('-')}.{form}"] = graft("init", *wish, "--format", form).stdout
    assert len(files) > 30 and lint(files) == []
    assert "#decoder.node.properties: merge\n" in files["decoderpattern.yaml"]
    assert "--decoder" in graft("init", "--sink", "gremlin").stderr


def test_every_example_passes_lint():
    linted = 0
    for folder, _, names in (ROOT / "examples").walk():
        configs = [
            name
            for name in names
            if name.endswith(".properties")
            or (
                name.endswith((".json", ".yaml"))
                and folder.name != "deploy"
                and "connector.class" in (folder / name).read_text()
            )
        ]
        if configs:
            result = graft("lint", *sorted(configs, key=lambda name: "worker" not in name), cwd=folder)
            assert result.returncode == 0, result.stdout + result.stderr
            linted += len(configs)
    assert linted > 15


def test_plugins_shows_declarations():
    listing = json.loads(graft("plugins", "--json").stdout)
    assert {"topics", "sink", "decoder", "transforms.<alias>.type"} <= {key["key"] for key in listing["host"]["sink"]}
    (sink,) = json.loads(graft("plugins", "NEO4J", "--kind", "sink", "--json").stdout)["plugins"]
    options = {option["key"]: option for option in sink["options"]}
    assert sink in listing["plugins"] and options["sink.password"]["secret"]
    assert (options["sink.auth"]["default"], options["sink.endpoint"]["example"]) == ("auto", "bolt://host:7687")
    assert "decoder.pattern" in graft("plugins", "pattern").stdout
    unknown = graft("plugins", "patern")
    assert unknown.returncode == 5 and 'Did you mean "pattern"?' in unknown.stderr
