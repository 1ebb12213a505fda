"""`graft verify` on copies that are right, on drift planted with official clients, and on what it cannot compare."""

import json
import uuid

import pytest
from gremlin_python.process.graph_traversal import __
from gremlin_python.process.traversal import Cardinality, T

from stack.live_copy import Connector, LiveCopy, verify
from stack.neptune_front import NeptuneFront
from stack.process import free_port

MOVIES = """CREATE (m:Movie {title: 'The Matrix', released: 1999}), (k:Person {name: 'Keanu'}),
    (c:Person {name: 'Carrie'}), (l:Person:Director {name: 'Lana'}), (g:Genre {name: 'SF'}),
    (k)-[a:ACTED_IN {roles: ['Neo']}]->(m), (c)-[b:ACTED_IN {roles: ['Trinity']}]->(m), (l)-[d:DIRECTED]->(m)
    RETURN {m: id(m), k: id(k), c: id(c), l: id(l), g: id(g), a: id(a), b: id(b), d: id(d)}"""
VALUES = """{least: -9223372036854775808, whole: 1.0, tiny: 5e-324, nan: 0.0 / 0.0, far: [1.0 / 0.0, -0.0], none: [],
    day: date('1969-12-31'), days: [date('2020-02-29'), date('+12345-01-01')], noon: localtime('12:00'),
    clock: time('12:00:00.5-03:30'), local: localdatetime('1999-03-31T12:00'), bytes: $bytes, truths: [true, false],
    zoned: datetime('2021-10-31T02:30:00.000000001+01:00[Europe/Paris]'), utc: datetime('2020-01-01T00:00Z'),
    span: duration('P1Y2M-3DT-0.5S'), flat: point({x: 1, y: 2}),
    places: [point({latitude: 1, longitude: 2, height: 3})]}"""
HOSTILE = 'x"\n\x1b[2JClean: `'


@pytest.fixture
def start_copy(kafka, source, worker):
    def start(target, settings=None, nodes="*", relationships="*"):
        topic = kafka.create_topic()
        routes = {f"source.topic.nodes.{topic}": nodes, f"source.topic.relationships.{topic}": relationships}
        copy = LiveCopy(kafka, worker, source, routes)
        sink = copy.add_sink(target.connection() | (settings or {}), topic)
        copy.await_caught_up()
        return copy, sink

    return start


def findings(report):
    return {
        (each["drift"], each["entity"], each["id"]): [tuple(difference.values()) for difference in each["differences"]]
        for each in report["findings"]
    }


def plant_in_neo4j(target, ids):
    """Returns the ids of the extra node and relationship."""
    [row] = target.run(
        """MATCH (m {sourceId: $m}), (l {sourceId: $l}), (g {sourceId: $g}), (k {sourceId: $k}),
            ()-[a {sourceId: $a}]->(), ()-[b {sourceId: $b}]->(), ()-[d {sourceId: $d}]->()
        SET m.released = 1999.0, m.title = null, m += $hostile, a.roles = ['Smith'], l:Writer REMOVE l:Director
        DELETE g, b, d
        CREATE (k)-[:WROTE {sourceId: $d}]->(m), (x:Stray), (m)-[y:STRAY]->(k)
        RETURN toString(id(x)), toString(id(y))""",
        hostile={HOSTILE: HOSTILE},
        **ids,
    )
    return tuple(row.values())


def plant_in_gremlin(target, ids):
    g = target.g
    g.V(ids["m"]).property(Cardinality.single, "released", 1999.0).property(HOSTILE, HOSTILE).to_list()
    g.V(ids["m"]).properties("title").drop().to_list()
    g.E(ids["a"]).property("roles", '["Smith"]').to_list()
    g.E(ids["b"]).drop().to_list()
    g.V(ids["g"], ids["l"]).drop().to_list()
    g.add_v("Person::Writer").property(T.id, ids["l"]).property("name", "Lana").to_list()
    g.V(ids["k"]).add_e("WROTE").to(__.V(ids["m"])).property(T.id, ids["d"]).to_list()
    g.add_v("Stray").property(T.id, "x").to_list()
    g.V(ids["m"]).add_e("STRAY").to(__.V(ids["k"])).property(T.id, "y").to_list()
    return "x", "y"


@pytest.mark.parametrize("kind", ["neo4j", "gremlin"])
def test_planted_drift_is_found(kind, request, source, start_copy):
    target = request.getfixturevalue(kind)
    ids = {name: str(id) for name, id in source.value(MOVIES).items()}
    copy, sink = start_copy(target)
    clean = verify(*copy.files(sink))
    assert (clean.returncode, clean.stdout.splitlines()[1:]) == (
        0,
        ["Target: 5 nodes, 3 relationships", "Clean: the target matches the source"],
    )
    assert "Read 8 elements from the source and 8 from the target" in clean.stderr

    stray_node, stray_relationship = (plant_in_neo4j if kind == "neo4j" else plant_in_gremlin)(target, ids)

    roles = [f'["{role}"]' if kind == "neo4j" else json.dumps(f'["{role}"]') for role in ("Neo", "Smith")]
    assert findings(copy.report(sink)) == {
        ("missing", "node", ids["g"]): [],
        ("missing", "relationship", ids["b"]): [],
        ("extra", "node", stray_node): [],
        ("extra", "relationship", stray_relationship): [],
        ("different", "node", ids["m"]): [
            ("property", "released", "1999", "1999.0"),
            ("property", "title", '"The Matrix"', None),
            ("property", HOSTILE, None, '"' + HOSTILE.replace('"', '\\"') + '"'),
        ],
        ("different", "node", ids["l"]): [("label", "Director", "present", None), ("label", "Writer", None, "present")],
        ("different", "relationship", ids["a"]): [("property", "roles", *roles)],
        ("different", "relationship", ids["d"]): [
            ("type", '"DIRECTED"', '"WROTE"'),
            ("start", f'"{ids["l"]}"', f'"{ids["k"]}"'),
        ],
    }
    drift = verify(*copy.files(sink))
    assert drift.returncode == 1
    assert '  property "released": expected 1999, found 1999.0\n' in drift.stdout
    assert "Drift: 2 missing, 2 extra, 4 different, 0 refused\n" in drift.stdout
    assert "\x1b" not in drift.stdout
    assert verify("--limit", 0, *copy.files(sink)).stdout.startswith("8 more are not listed")


@pytest.mark.parametrize(
    "settings",
    [{}, {"sink.lists": "json", "sink.temporals": "text"}, {"decoder.streams.temporals": "text"}],
    ids=["defaults", "text in the sink", "text in the decoder"],
)
def test_every_kind_of_value_is_clean_in_gremlin(settings, source, gremlin, start_copy):
    source.run(f"CREATE (n:A:B {VALUES})-[:R {VALUES}]->()", bytes=b"\0\xff")
    copy, sink = start_copy(gremlin, settings)
    assert copy.report(sink)["findings"] == []
    assert len(gremlin.edges()) == 1


def test_every_kind_of_value_is_clean_in_neo4j(source, neo4j, start_copy):
    source.run(f"CREATE (n:A:B {VALUES})-[:R {VALUES}]->()", bytes=b"\0\xff")
    copy, sink = start_copy(neo4j, {"sink.source.id.label": "A `copy`", "sink.source.id.property": "old id"})
    assert copy.report(sink)["findings"] == []
    # As text, because the driver has no type for some of them.
    texts = "MATCH (n:A) UNWIND $names AS k RETURN k, valueType(n[k]), [each IN [] + n[k] | toString(each)]"
    names = source.value("MATCH (n:A) RETURN [k IN keys(n) WHERE k <> 'none']")
    assert neo4j.run(texts, names=names) == source.run(texts, names=names)

    neo4j.run("MATCH (n:A) SET n.zoned = datetime('2021-10-31T02:30:00.000000001+01:00'), n.noon = '12:00'")
    [differences] = findings(copy.report(sink)).values()
    assert differences == [
        ("property", "noon", "localtime(12:00:00)", '"12:00"'),
        (
            "property",
            "zoned",
            "datetime(2021-10-31T02:30:00.000000001+01:00[Europe/Paris])",
            "datetime(2021-10-31T02:30:00.000000001+01:00)",
        ),
    ]


def load_in_bulk(source, gremlin):
    """As neo4j-to-neptune does by default: every value is text, and an edge gets a random id."""

    def with_values(element, values):
        for name, value in values.items():
            element = element.property(name, value if isinstance(value, str) else json.dumps(value))
        element.next()

    for row in source.run(
        "MATCH (n) WHERE NOT n:GraftReader AND NOT n:GraftOutbox RETURN toString(id(n)), labels(n), n {.*}"
    ):
        id, labels, values = row.values()
        with_values(gremlin.g.add_v("::".join(labels)).property(T.id, id), values)
    for row in source.run("MATCH (a)-[r]->(b) RETURN toString(id(a)), type(r), toString(id(b)), r {.*}"):
        a, kind, b, values = row.values()
        with_values(gremlin.g.V(a).add_e(kind).to(__.V(b)).property(T.id, str(uuid.uuid4())), values)


@pytest.mark.parametrize("snapshot", [True, False])
def test_a_continued_bulk_load_is_verified(snapshot, kafka, source, worker, gremlin):
    ids = {name: str(id) for name, id in source.value(MOVIES).items()}
    direct = "MATCH (l:Director), (m:Movie) CREATE (l)-[:DIRECTED]->(m)"
    source.run(direct)
    load_in_bulk(source, gremlin)
    topic = kafka.create_topic()
    copy = LiveCopy(
        kafka,
        worker,
        source,
        {f"source.topic.{kind}.{topic}": "*" for kind in ("nodes", "relationships")} | {"source.snapshot": snapshot},
    )
    period = {} if snapshot else {"decoder.export.period": "2020-01-01T00:00Z/2020-01-01T01:00Z"}
    sink = copy.add_sink(gremlin.connection() | {"sink.bulk.load": "neo4j-to-neptune"} | period, topic)
    copy.await_caught_up()
    source.run(direct)
    copy.await_caught_up()
    report = copy.report(sink)
    assert (report["findings"], report["totals"]["target"]) == ([], {"nodes": 5, "relationships": 5})
    if snapshot:
        return

    loaded = [key for key, edge in gremlin.edges().items() if len(key) == 36 and edge[1] == "DIRECTED"]
    gremlin.g.E(loaded[0]).drop().to_list()
    changed = gremlin.g.V(ids["k"]).out_e().property("roles", '["Smith"]').id_().next()
    gremlin.g.V(ids["m"]).property(Cardinality.single, "released", "1998").to_list()
    found = findings(copy.report(sink))
    assert found.pop(("different", "node", ids["m"])) == [("property", "released", '"1999"', '"1998"')]
    assert found.pop(("missing", "relationship", ids["a"])) == found.pop(("extra", "relationship", changed)) == []
    assert [key[:2] for key in found] == [("missing", "relationship")]


def test_a_copy_in_opencypher_is_verified(kafka, source, neo4j, gremlin, start_worker, tmp_path):
    ids = {name: str(id) for name, id in source.value(MOVIES).items()}
    source.run(f"CREATE ({VALUES})-[:R {VALUES}]->()", bytes=b"\0\xff")
    with NeptuneFront(tmp_path / "tls", gremlin, neo4j.server.port) as front:
        topic = kafka.create_topic()
        routes = {f"source.topic.{kind}.{topic}": "*" for kind in ("nodes", "relationships")}
        copy = LiveCopy(kafka, start_worker(env=front.environment()), source, routes)
        sink = copy.add_sink(front.connection("neptune-opencypher"), topic)
        copy.await_caught_up()
        assert verify(*copy.files(sink), env=front.environment()).returncode == 0

        neo4j.run("MATCH (m:Movie)<-[d:DIRECTED]-() SET m.released = '1999' DELETE d")
        neo4j.run("UNWIND range(1, 1200) AS i CREATE (:Stray {`~id`: 'x' + i})")
        report = json.loads(verify("--json", "--limit", 2000, *copy.files(sink), env=front.environment()).stdout)
    assert findings(report) == {("extra", "node", f"x{number}"): [] for number in range(1, 1201)} | {
        ("different", "node", ids["m"]): [("property", "released", "1999", '"1999"')],
        ("missing", "relationship", ids["d"]): [],
    }


def test_routes_decide_what_is_expected(source, neo4j, start_copy):
    source.require_unique("Movie", "title")
    ids = source.value(MOVIES)
    copy, sink = start_copy(neo4j, nodes="Person{-name}", relationships="ACTED_IN")
    assert copy.report(sink)["findings"] == []
    assert neo4j.value("MATCH (m:Movie) RETURN properties(m)") == {"title": "The Matrix", "sourceId": str(ids["m"])}

    neo4j.run("MATCH (l:Director) SET l.name = 'Lana'")
    neo4j.run("MATCH (a)-[r {sourceId: $id}]->(b) CREATE (a)-[s:ACTED_IN]->(b) SET s = r", id=str(ids["a"]))
    assert findings(copy.report(sink)) == {
        ("different", "node", str(ids["l"])): [("property", "name", None, '"Lana"')],
        ("extra", "relationship", str(ids["a"])): [],
    }


def test_topics_that_the_sink_does_not_read_are_left_out(kafka, source, worker, neo4j):
    source.value(MOVIES)
    nodes, relationships = kafka.create_topic(), kafka.create_topic()
    routes = {f"source.topic.nodes.{nodes}": "*", f"source.topic.relationships.{relationships}": "*"}
    copy = LiveCopy(kafka, worker, source, routes)
    sink = copy.add_sink(neo4j.connection(), relationships)
    copy.await_caught_up()
    report = copy.report(sink)
    assert (report["findings"], report["totals"]["unconsumed"], report["totals"]["target"]["nodes"]) == ([], 5, 4)


def test_what_the_target_cannot_hold_is_drift(source, gremlin, start_copy):
    id = source.value("CREATE (n:`A::B`), (:C) RETURN id(n)")
    copy, sink = start_copy(gremlin, {"errors.tolerance": "all"})
    report = copy.report(sink)
    [finding] = report["findings"]
    assert (report["clean"], finding["drift"], finding["id"]) == (False, "refused", f"node:{id}")
    assert ":: separates labels" in finding["about"]


def test_a_graph_larger_than_the_memory_for_sorting(source, neo4j, worker, tmp_path):
    fill = "UNWIND range(1, 5000) AS i CREATE (n:Page {text: $text})"
    source.run(fill, text="x" * 4000)
    pages = source.value("MATCH (n:Page) RETURN collect(toString(id(n)))")
    copied = "UNWIND $ids AS id CREATE (:Page:SourceEvent {sourceId: id, text: $text})"
    neo4j.run(copied, ids=pages[:0:-1], text="x" * 4000)
    files = [
        worker.folder / "worker.properties",
        Connector(worker, source.source()).file,
        Connector(worker, neo4j.connection() | {"topics.regex": "neo.*", "decoder": "neo4j-cdc"}).file,
    ]

    assert findings(json.loads(verify("--json", *files).stdout)) == {("missing", "node", pages[0]): []}
    assert verify(*files, env={"TMPDIR": str(tmp_path / "absent")}).returncode == 2


def test_what_cannot_be_compared_is_said(source, neo4j, worker):
    source.run("CREATE ()")
    sink = neo4j.connection() | {"topics": "neo4j", "decoder": "neo4j-cdc"}
    cases = [
        ({}, {"decoder.strategy": "schema"}, "by its id in the source"),
        ({}, {"decoder": "none", "sink.template": "CREATE ()"}, "by its id in the source"),
        ({}, {"topics": "other"}, "reads none of the source's topics"),
        ({}, {"sink.password": "wrong-s3cret"}, "cannot verify the target"),
        ({}, {"sink.pasword": "wrong-s3cret"}, "sink.pasword"),
        ({"source.endpoint": f"bolt://127.0.0.1:{free_port()}"}, {}, "cannot verify the source"),
    ]
    for capture_changes, sink_changes, cause in cases:
        files = (Connector(worker, config).file for config in (source.source() | capture_changes, sink | sink_changes))
        result = verify(worker.folder / "worker.properties", *files)
        assert (result.returncode, result.stdout) == (2, ""), cause
        assert cause in result.stderr
        assert "s3cret" not in result.stderr
    for arguments in ([], ["--jsn", "a.json"], ["absent.json"], [Connector(worker, sink).file]):
        assert verify(*arguments).returncode == 2
    assert "Example: graft verify" in verify("--help").stdout
