"""`graft preview`, `graft test` and POST /preview."""

import base64
import json
from xml.etree import ElementTree

import pytest

from stack.command_line import graft
from stack.paths import ROOT
from stack.registry_stand_in import RegistryStandIn

EXAMPLE = ROOT / "examples/preview"
NEO4J = {"connector.class": "GraftSink", "topics": "t", "sink": "neo4j", "sink.endpoint": "bolt://127.0.0.1:1"}
PATTERN = {**NEO4J, "decoder": "pattern", "decoder.pattern": "(:User{!id})"}
CUD = {**NEO4J, "decoder": "cud"}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def node(op, key, label="A", **more):
    return {"type": "node", "op": op, "labels": [label], "ids": {"id": key}, "properties": {}, **more}


def link(start, end, kind="R"):
    ends = [{"labels": ["A"], "ids": {"id": key}, "op": "merge"} for key in (start, end)]
    return {"type": "relationship", "op": "merge", "rel_type": kind, "from": ends[0], "to": ends[1], "properties": {}}


@pytest.fixture
def preview(tmp_path):
    def run(config, samples, *options, name="samples.jsonl"):
        (tmp_path / "connector.json").write_text(json.dumps(config))
        (tmp_path / name).write_bytes(samples if isinstance(samples, bytes) else samples.encode())
        return graft("preview", "connector.json", name, *options, cwd=tmp_path)

    return run


@pytest.fixture
def outcome(preview):
    def run(config, samples, **options):
        result = preview(config, samples, "--json", **options)
        assert result.stdout, result.stderr
        return json.loads(result.stdout)

    return run


def properties(outcome):
    return [each["properties"] for each in outcome["graph"]["nodes"]]


def test_the_example_gives_its_graph_and_statements():
    result = graft("preview", EXAMPLE / "orders-sink.yaml", "-", input=(EXAMPLE / "orders.jsonl").read_text())
    assert result.returncode == 0, result.stderr
    assert '(:Customer {customer: 8})-[:BOUGHT {order: 3, quantity: 1}]->(:Product {sku: "tea"})' in result.stdout
    assert "MERGE (a)-[e:`BOUGHT`" in result.stdout
    assert result.stdout.endswith("3 records: 4 nodes, 3 relationships\n")
    assert graft("test", EXAMPLE / "orders.test.yaml").returncode == 0


@pytest.mark.parametrize("kind", ["cud", "pattern", "cdc"])
def test_previews_agree_with_what_neo4j_made_of_the_cases(kind, tmp_path):
    cases = []
    for case in json.loads((ROOT / f"tests/cases/{kind}.json").read_text().replace("TOPIC", "t")):
        # A preview starts empty, and these graphs spell odd names, temporals and points in a way of their own.
        if not case.get("setup") and not any(
            word in str(case["graph"]) for word in ("Größe", "date(", "time(", "point(")
        ):
            config = {"topics": "t", **case["config"]}
            if config["connector.class"].startswith("org.neo4j"):
                config |= {"neo4j.uri": "bolt://127.0.0.1:1", "neo4j.authentication.type": "NONE"}
            records = [{"value": None, **record} for record in case["records"]]
            expected = {"graph": case["graph"], "bad": [offset + 1 for offset in case["bad"]]}
            cases.append({"name": case["name"], "config": config, "records": records, **expected})
    assert len(cases) > 5
    (tmp_path / "cases.json").write_text(json.dumps({"cases": cases}, indent=1))
    result = graft("test", tmp_path / "cases.json")
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"id": 9007199254740993, "zip": "007", "x": 1.0}\n'),
        ("a.json", '[\n {"id": 9007199254740993,\n  "zip": "007", "x": 1.0}]'),
        ("a.JSONL", '\ufeff \r\n{"id": 9007199254740993, "zip": "007", "x": 1.0} \r\n\r\n'),
        ("a.txt", r'{"topic": "t", "key": "k", "value": "{\"id\": 9007199254740993, \"zip\": \"007\", \"x\": 1.0}"}'),
        ("a.yaml", "- {id: 9007199254740993, zip: 007, x: 1.0}"),
        ("a.YML", "\ufeff---\r\nvalue:  \r\n  id: 9007199254740993\r\n  zip: '007'\r\n  x: 1.0\r\n"),
    ],
)
def test_every_form_of_samples_gives_the_same_values(preview, name, text):
    assert '(:User {id: 9007199254740993, x: 1.0, zip: "007"})' in preview(PATTERN, text, name=name).stdout


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.jsonl", '{"id": 1}\n{"id" 2}', "invalid JSON at line 2, column 7"),
        ("a.jsonl", '{"id": NaN}', "JSON has no NaN"),
        ("a.jsonl", '{"id": 1}'.encode("utf-16"), "UTF-8"),
        ("a.jsonl", '{"value": {"id": 1}, "topci": "t"}', 'Did you mean "topic"?'),
        ("a.jsonl", '{"Value": {"id": 1}}', 'Did you mean "value"?'),
        ("a.jsonl", '{"value": {"id": 1}, "topic": "T"}', 'does not read the topic "T". Did you mean "t"?'),
        ("a.jsonl", '{"value_base64": "e30"}', "not base64"),
        ("a.jsonl", "[" * 5000, "nests too deeply"),
        ("a.jsonl", "\n", "no records"),
        ("a.csv", "id,name\n1,Ada\n", "expected JSON lines"),
        ("a.yaml", "{id: 1},\n{id: 2}", "line 1, column 8"),
        ("a.yaml", "- &a [*a]", "expands too far"),
    ],
)
def test_wrong_samples_are_refused_with_the_cause(preview, name, text, cause):
    result = preview(PATTERN, text, name=name)
    assert (result.returncode, result.stdout) == (2, "")
    assert name in result.stderr and cause in result.stderr


def test_bad_records_have_stage_and_cause_and_leave_no_trace(preview, outcome):
    samples = lines(
        link(1, 2),
        {"value": "not JSON"},
        node("shred", 3),
        node("merge", 4, properties={"list": [1, "two"]}),
        node("delete", 1, detach=False),
        node("update", 5),
    )
    found = outcome(CUD, samples)
    stages = [(bad["record"], bad["stage"]) for bad in found["bad"]]
    assert stages == [(2, "value_converter"), (3, "decoder"), (4, "sink"), (5, "sink")]
    assert "still has relationships" in found["bad"][3]["cause"]
    assert (properties(found), found["unmatched"]) == ([{"id": 1}, {"id": 2}], [6])
    assert "DELETE" not in found["statements"][0]["text"]
    assert "would fail at record 2" in found["notes"][-1]
    assert preview(CUD, samples).returncode == 1


def test_a_record_that_only_the_real_sink_refuses_is_not_in_the_graph(outcome):
    config = {**CUD, "sink": "gremlin", "sink.endpoint": "ws://127.0.0.1:1/gremlin"}
    found = outcome(config, lines(node("merge", 1), node("merge", 2, label="A::B")))
    assert (properties(found), [bad["record"] for bad in found["bad"]]) == ([{"id": 1}], [2])


def test_keys_headers_and_topics_reach_their_chains(outcome):
    config = {**PATTERN, "topics": "t,u", "topic.u.decoder.pattern": "(:B{!id: __key, trace: __header.trace})"}
    found = outcome(config, lines({"id": 1}, {"topic": "u", "key": "k", "headers": {"trace": "x"}, "value": {}}))
    assert properties(found) == [{"id": 1}, {"id": "k", "trace": "x"}]


def test_a_connector_with_a_pattern_of_topics_needs_to_be_told_one(preview):
    config = {**PATTERN, "topics": "", "topics.regex": "t.*"}
    assert "--topic" in preview(config, '{"id": 1}').stderr
    assert "(:User {id: 1})" in preview(config, '{"id": 1}', "--topic", "t1").stdout


def test_a_template_gives_its_statement_and_rows_and_says_why_there_is_no_graph(outcome):
    found = outcome({**NEO4J, "sink.template": "MERGE (:User {id: event.id})"}, lines({"id": 1}))
    assert found["graph"] is None and "no graph" in found["notes"][0]
    assert "MERGE (:User {id: event.id})" in found["statements"][0]["text"]
    assert '[[{"id":1}]]' in found["statements"][0]["text"]


def test_every_bundled_sink_says_what_it_would_send(tmp_path):
    for sink in json.loads(graft("plugins", "--kind", "sink", "--json").stdout)["plugins"]:
        decoder = ["--decoder", "cud"] if "takes_changes" in sink["flags"] else []
        (tmp_path / "c.yaml").write_text(graft("init", "--sink", sink["name"], *decoder).stdout)
        result = graft("preview", "c.yaml", "-", "--json", input=lines(node("merge", 1)), cwd=tmp_path)
        assert [each["sink"] for each in json.loads(result.stdout)["statements"]] == [sink["name"]]
    assert [path.name for path in tmp_path.iterdir()] == ["c.yaml"]


def test_a_source_shows_what_kafka_would_get(outcome):
    config = {"connector.class": "GraftSource", "source": "datagen", "source.kafka.topic": "users"}
    found = outcome(config, lines({"key": "k", "value": {"id": 1}, "headers": {"n": 2}}))
    assert found["messages"] == [{"topic": "users", "key": "k", "value": '{"id":1}', "headers": {"n": "2"}}]
    assert outcome({**config, "value.converter": "ByteArrayConverter"}, "{}")["bad"][0]["stage"] == "value_converter"


def test_a_registry_is_asked_only_about_bytes(outcome):
    with RegistryStandIn() as registry:
        schema = {"type": "record", "name": "User", "fields": [{"name": "id", "type": "long"}]}
        framed = b"\0" + registry.register("t-value", schema).to_bytes(4) + b"\x0e"
        registry.requests.clear()
        avro = registry.converter("Avro")
        source = {"connector.class": "GraftSource", "source": "datagen", "source.kafka.topic": "t", **avro}
        assert "plain JSON stands in" in outcome(source, lines({"id": 1}))["notes"][0]
        assert properties(outcome({**PATTERN, **avro}, lines({"id": 1}))) == [{"id": 1}]
        assert registry.requests == []
        found = outcome({**PATTERN, **avro}, lines({"value_base64": base64.b64encode(framed).decode()}))
        assert properties(found) == [{"id": 7}]


def test_users_text_stays_text(preview):
    markup = '</title><script>"&\x1b[2J\uffff'
    samples = lines(node("merge", markup, label=markup), link(1, 1, markup), link(1, 2), link(2, 1))
    drawing = ElementTree.fromstring(preview(CUD, samples, "--format", "svg").stdout)
    tags = [element.tag.split("}")[1] for element in drawing.iter()]
    assert set(tags) == {"svg", "marker", "path", "rect", "g", "title", "circle", "text"}
    assert (tags.count("circle"), tags.count("g")) == (3, 6)
    assert "</title><script>" in "".join(drawing.itertext())
    assert "\x1b" not in preview(CUD, samples).stdout


def test_a_failed_case_shows_a_diff(tmp_path):
    (tmp_path / "cases.yaml").write_text(f"""
config: {json.dumps(CUD)}
cases:
  - name: written loosely
    records: {json.dumps([link(1, 2), link(1, 3), node("merge", 1, properties={"name": "O'Hara, }"})])}
    graph: |
      (:A {{ name: "O'Hara, }}", id:1 }})
      (:A{{id: 2}})
      (:`A` {{id: 3}})
      (:A)-[:R]->()
      ({{id: 2}})<-[:R]-(:A {{id: 1}})
  - name: wrong
    records: {json.dumps([node("merge", 1), node("merge", 2, label="B"), node("shred", 3)])}
    graph: ["(:B {{id: 2.0}})"]
    bad: [1]
    sends: [DETACH]
""")
    result = graft("test", "--json", tmp_path / "cases.yaml")
    loose, wrong = json.loads(result.stdout)["cases"]
    assert (result.returncode, loose["differences"], wrong["passed"]) == (1, [], False)
    assert wrong["differences"][:4] == ["- (:B {id: 2.0})", "+ (:B {id: 2})", "+ (:A {id: 1})", "- bad record 1"]
    assert wrong["differences"][4].startswith("+ bad record 3 (line 13), decoder cud: ")
    assert wrong["differences"][5] == "- sends DETACH"


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("{records: [], Graph: []}", 'Did you mean "graph"?'),
        ("{records: []}", "needs graph, bad or sends"),
        ("{records: [], graph: ['(:A {id 1})']}", "expected ':' before '1})'"),
        ("{records: [], graph: [], config: {decoder: none, sink.template: RETURN 1}}", "has no graph"),
    ],
)
def test_a_case_that_checks_nothing_does_not_pass(tmp_path, case, cause):
    (tmp_path / "cases.yaml").write_text(f"config: {json.dumps(CUD)}\ncases:\n  - {case}")
    result = graft("test", tmp_path / "cases.yaml")
    assert result.returncode == 2 and "line 3" in result.stderr and cause in result.stderr


def test_the_api_previews_within_bounds_and_resolves_no_reference(start_worker, tmp_path):
    secret = "s3cr3t-value"
    (tmp_path / "secrets.properties").write_text(f"password={secret}\n")
    worker = start_worker({"plugins.file.root": tmp_path}, env={"SECRET": secret})

    def post(config, records, query=""):
        return worker.request("POST", "/preview" + query, {"config": config, "records": records})

    assert worker.call("GET", "/plugins") == json.loads(graft("plugins", "--json").stdout)
    assert properties(post(PATTERN, [{"id": 1}]).json()) == [{"id": 1}]
    assert properties(post(PATTERN, "- id: 2\n").json()) == [{"id": 2}]
    assert post(PATTERN, [{"id": 1}], "?format=svg").headers["Content-Type"] == "image/svg+xml"
    assert post({**PATTERN, "decoder": "cdu"}, []).json()["problems"][0]["key"] == "decoder"

    for reference in ("${env:SECRET}", f"${{file:{tmp_path}/secrets.properties:password}}"):
        config = {**NEO4J, "sink.template": f"RETURN '{reference}'", "sink.username": "u", "sink.password": "[hidden]"}
        reply = post({**config, "sink.endpoint": reference, "tasks.max": reference}, [{"id": 1}])
        assert reference in reply.json()["statements"][0]["text"] and secret not in reply.text

    to_file = {"connector.class": "GraftSink", "topics": "t", "sink": "file", "sink.file": "out.txt"}
    assert post(to_file, [{"id": 1}]).ok and not (tmp_path / "out.txt").exists()
    assert worker.call("GET", "/connectors") == []

    assert post(PATTERN, [{"id": 1}] * 1001).status_code == 413
    assert post(PATTERN, [{"id": "x" * 300_000}]).status_code == 413
    assert post(PATTERN, "- a\n,").status_code == 400
    # Each of the second hundred joins all of the first to each other.
    nodes = [{"type": "node", "op": "create", "labels": ["A"], "properties": {"id": 0}}] * 100
    assert post(CUD, nodes + [{**link(0, 0), "op": "create"}] * 100).status_code in (400, 413)
