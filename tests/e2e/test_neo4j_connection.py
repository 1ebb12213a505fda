"""How the Neo4j sink reaches its server, and what it says when it cannot."""

import base64
from datetime import timedelta, timezone

import pytest
from neo4j.spatial import CartesianPoint, WGS84Point
from neo4j.time import Date, DateTime, Duration, Time

from stack.bolt_front import BoltFront
from stack.certificates import issue_certificate, neo4j_tls_settings
from stack.neo4j_client import CURRENT_CLASS, LEGACY_CLASS
from stack.process import free_port

TEMPLATE = "CREATE (n:Plant) SET n = event"


@pytest.fixture
def start(kafka, worker):
    """Starts a sink on a new topic that holds one record. Returns the connector's name and the topic."""

    def start(server, settings=None, connector_class="GraftSink", value=None, on=worker):
        topic = kafka.create_topic()
        kafka.produce(topic, [value or {"topic": topic}])
        key = {CURRENT_CLASS: f"neo4j.cypher.topic.{topic}", LEGACY_CLASS: f"neo4j.topic.cypher.{topic}"}
        config = server.connection(connector_class) | {
            "topics": topic,
            key.get(connector_class, "sink.template"): TEMPLATE,
        }
        return on.create_connector(config | (settings or {})), topic

    return start


@pytest.fixture
def writes(kafka, worker, start):
    def writes(server, settings=None, connector_class="GraftSink", on=worker):
        name, topic = start(server, settings, connector_class, on=on)
        on.await_caught_up(kafka, name, topic)
        return server.value("MATCH (n:Plant {topic: $topic}) RETURN count(n)", topic=topic) == 1

    return writes


@pytest.fixture
def failure(worker, start):
    """Why the task fails, although it is told to tolerate every bad record."""

    def failure(server, settings, connector_class="GraftSink"):
        name, _ = start(server, settings | {"errors.tolerance": "all"}, connector_class)
        return worker.await_state(name, "FAILED")["trace"]

    return failure


def named(name, kind="string", **more):
    return {"type": kind, "name": f"org.neo4j.connectors.kafka.{name}", **more}


def numbers(kind, *names):
    return [{"field": name, "type": kind, "optional": True} for name in names]


POINT = named("Point", "struct", fields=numbers("int32", "dimension", "srid") + numbers("double", "x", "y", "z"))
SPAN = named("Duration", "struct", fields=numbers("int64", "months", "days", "seconds", "nanoseconds"))
INTEGERS = [0, -16, -17, 127, 128, -129, 2**15, -(2**31) - 1, 2**63 - 1, -(2**63)]
EAST, WEST = timezone(timedelta(hours=2)), timezone(-timedelta(hours=3, minutes=30))
# Each field's schema, its JSON, and what the official driver must read.
FIELDS = {
    "truth": ({"type": "boolean"}, True, True),
    "integers": ({"type": "array", "items": {"type": "int64"}}, INTEGERS, INTEGERS),
    "real": ({"type": "double"}, -1.5e300, -1.5e300),
    "text": ({"type": "string"}, "é😀\0'`" * 20_000, "é😀\0'`" * 20_000),
    "bytes": ({"type": "bytes"}, base64.b64encode(bytes(range(256))).decode(), bytes(range(256))),
    "date": (named("LocalDate"), "1969-12-31", Date(1969, 12, 31)),
    "local_time": (named("LocalTime"), "23:59:59.999999999", Time(23, 59, 59, 999999999)),
    "time": (named("OffsetTime"), "01:02:03.000000004-03:30", Time(1, 2, 3, 4, WEST)),
    "local": (named("LocalDateTime"), "1900-01-02T03:04:05.000000006", DateTime(1900, 1, 2, 3, 4, 5, 6)),
    "offset": (named("ZonedDateTime"), "2024-07-01T10:15:00-03:30", DateTime(2024, 7, 1, 10, 15, 0, 0, WEST)),
    "zoned": (
        named("ZonedDateTime"),
        "2024-07-01T10:15:00+02:00[Europe/Paris]",
        DateTime(2024, 7, 1, 10, 15, 0, 0, EAST),
    ),
    "span": (
        SPAN,
        {"months": 1, "days": -2, "seconds": 3, "nanoseconds": 4},
        Duration(months=1, days=-2, seconds=3, nanoseconds=4),
    ),
    "flat": (POINT, {"dimension": 2, "srid": 4326, "x": 13.4, "y": 52.5}, WGS84Point((13.4, 52.5))),
    "solid": (POINT, {"dimension": 3, "srid": 9157, "x": 1, "y": 2, "z": 3}, CartesianPoint((1, 2, 3))),
}
ENVELOPES = {"value.converter": "org.apache.kafka.connect.json.JsonConverter", "value.converter.schemas.enable": "true"}


@pytest.mark.parametrize(("version", "hides_utc_patch"), [("auto", False), ("4.4", False), ("4.4", True)])
def test_every_value_type_arrives_as_itself(kafka, neo4j, worker, start, version, hides_utc_patch):
    schema = {"type": "struct", "fields": [{"field": name, **FIELDS[name][0]} for name in FIELDS]}
    value = {"schema": schema, "payload": {name: FIELDS[name][1] for name in FIELDS}}
    with BoltFront(neo4j.server.port) as front:
        front.hides_utc_patch = hides_utc_patch
        settings = ENVELOPES | {"sink.endpoint": f"bolt://{front.address}", "sink.bolt.version": version}
        worker.await_caught_up(kafka, *start(neo4j, settings, value=value))
    assert neo4j.value("MATCH (n:Plant) RETURN properties(n)") == {name: FIELDS[name][2] for name in FIELDS}
    assert neo4j.value("MATCH (n:Plant) RETURN [n.zoned.timezone, n.offset.timezone]") == ["Europe/Paris", "-03:30"]


def test_a_value_that_the_server_refuses_on_arrival_is_a_bad_record(kafka, neo4j, worker, start):
    def place(srid):
        schema = {"type": "struct", "fields": [{"field": "at", **POINT}]}
        return {"schema": schema, "payload": {"at": {"dimension": 2, "srid": srid, "x": 1, "y": 2}}}

    name, topic = start(neo4j, ENVELOPES | {"errors.tolerance": "all"}, value=place(1))
    kafka.produce(topic, [place(7203)])
    worker.await_caught_up(kafka, name, topic)
    assert neo4j.value("MATCH (n:Plant) RETURN n.at") == CartesianPoint((1, 2))


def test_a_wrong_password_or_database_fails_the_task_with_the_cause(neo4j, worker, failure):
    assert "user name and password" in failure(neo4j, {"sink.password": "not-the-password"})
    assert "not-the-password" not in worker.log
    for scheme in ("bolt", "neo4j"):
        settings = {"sink.database": "nowhere", "sink.endpoint": neo4j.uri.replace("bolt", scheme)}
        trace = failure(neo4j, settings)
        assert "nowhere" in trace
        assert "DatabaseNotFound" in trace


def test_tls(start_neo4j, start_worker, tmp_path, writes, failure):
    authority, stranger = issue_certificate(tmp_path / "server"), issue_certificate(tmp_path / "stranger")
    server = start_neo4j(neo4j_tls_settings(tmp_path / "server"))
    right, wrong_name = f"127.0.0.1:{server.server.port}", f"localhost:{server.server.port}"
    trusted = {"sink.tls.ca.files": f"{stranger.with_name('public.crt')},{authority}"}

    assert writes(server, trusted | {"sink.endpoint": f"bolt+s://{right}"})
    assert writes(server, trusted | {"sink.endpoint": f"neo4j+s://{right}"})
    assert writes(server, trusted | {"sink.endpoint": f"bolt+s://{wrong_name}", "sink.tls.verify": "authority"})
    assert writes(server, {"sink.endpoint": f"bolt+ssc://{wrong_name}"})
    assert writes(
        server, {"sink.endpoint": f"bolt+s://{right}"}, on=start_worker(env={"SSL_CERT_FILE": str(authority)})
    )

    assert "not trusted" in failure(server, {"sink.endpoint": f"bolt+s://{right}"})
    assert "not trusted" in failure(server, {"sink.endpoint": f"bolt+s://{right}", "sink.tls.ca.files": str(stranger)})
    assert "hostname mismatch" in failure(server, trusted | {"sink.endpoint": f"bolt+s://{wrong_name}"})
    assert "absent.pem" in failure(server, {"sink.endpoint": f"bolt+s://{right}", "sink.tls.ca.files": "absent.pem"})

    encrypted = {"neo4j.encryption.enabled": "true"}
    assert "neo4j.encryption.ca.certificate.path" in failure(server, encrypted, LEGACY_CLASS)
    assert writes(server, encrypted | {"neo4j.encryption.trust.strategy": "TRUST_ALL_CERTIFICATES"}, LEGACY_CLASS)
    custom = {
        "neo4j.security.trust-strategy": "TRUST_CUSTOM_CA_SIGNED_CERTIFICATES",
        "neo4j.security.cert-files": str(authority),
    }
    assert writes(server, custom | {"neo4j.security.encrypted": "true"}, CURRENT_CLASS)


def test_routing_passes_a_dead_seed_and_follows_the_leader(kafka, neo4j, worker, start):
    with BoltFront(neo4j.server.port) as first, BoltFront(neo4j.server.port) as second:
        first.leader, first.takes_writes = second, False
        name, topic = start(neo4j, {"sink.endpoint": f"neo4j://127.0.0.1:{free_port()},{first.address}"})
        worker.await_caught_up(kafka, name, topic)
        assert first.statements == 0 < second.statements

        first.leader = second.leader = first
        first.takes_writes, second.takes_writes, first.ttl = True, False, 0
        kafka.produce(topic, [{"after": "a refusal"}])
        worker.await_caught_up(kafka, name, topic)
        assert first.statements > 0

        # Nothing refuses this time: only the table's expiry shows the change.
        second.takes_writes, first.leader, second.leader, first.statements = True, second, second, 0
        kafka.produce(topic, [{"after": "expiry"}])
        worker.await_caught_up(kafka, name, topic)
        assert first.statements == 0
    assert neo4j.value("MATCH (n:Plant) RETURN count(n)") == 3


def test_tokens_reach_the_server(neo4j, writes, failure):
    kinds = {
        "BEARER": ({"bearer.token": "a-token"}, {"scheme": "bearer", "credentials": "a-token"}),
        "KERBEROS": ({"kerberos.ticket": "dGlja2V0"}, {"scheme": "kerberos", "credentials": "dGlja2V0"}),
        "CUSTOM": (
            {"custom.scheme": "own", "custom.principal": "ann", "custom.credentials": "her-secret"},
            {"scheme": "own", "principal": "ann", "credentials": "her-secret"},
        ),
    }
    with BoltFront(neo4j.server.port) as front:
        for kind, (keys, front.token) in kinds.items():
            settings = {f"neo4j.authentication.{key}": value for key, value in (keys | {"type": kind}).items()}
            assert writes(neo4j, settings | {"neo4j.uri": f"bolt://{front.address}"}, CURRENT_CLASS)
        assert "Unauthorized" in failure(neo4j, {"sink.endpoint": f"bolt://{front.address}", "sink.token": "a-forgery"})


def test_a_terminated_transaction_is_no_bad_record(kafka, neo4j, worker, start, eventually):
    neo4j.run("CREATE (:Plant {n: 0})")
    blocked = "SHOW TRANSACTIONS YIELD transactionId, status WHERE status STARTS WITH 'Blocked'"
    settings = {"sink.template": "MATCH (p:Plant) SET p.n = p.n + 1", "errors.tolerance": "all"}
    with neo4j.driver.session() as session, session.begin_transaction() as holder:
        holder.run("MATCH (p:Plant) SET p.n = 0").consume()
        name, topic = start(neo4j, settings)
        [victim] = eventually(lambda: neo4j.run(blocked))
        neo4j.run("TERMINATE TRANSACTIONS $id", id=victim["transactionId"])
        eventually(lambda: [row for row in neo4j.run(blocked) if row["transactionId"] != victim["transactionId"]])
    worker.await_caught_up(kafka, name, topic)
    assert neo4j.value("MATCH (p:Plant) RETURN p.n") == 1
