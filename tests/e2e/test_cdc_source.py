"""The source for db.cdc.query, against procedures that stand in for those of Neo4j Enterprise."""

import json
from datetime import UTC, datetime

import pytest

from stack.waiting import eventually

COMMITTED = datetime(2024, 3, 1, 10, 15, tzinfo=UTC)
METADATA = {"executingUser": "ann", "captureMode": "FULL", "databaseName": "neo4j", "txCommitTime": COMMITTED}
EVERY_TYPE = """RETURN {
    tag: 7, name: 'pear', ripe: true, weight: 1.5, code: $bytes, tags: ['a', 'b'], none: [], sown: date('2024-03-01'),
    days: [date('2024-03-02')], at: datetime('2024-03-01T10:15[Europe/Paris]'), dawn: localtime('05:30'),
    noon: time('12:00+01:00'), seen: localdatetime('2024-03-01T10:15:01.5'), grows: duration('P1M2DT3S'),
    spot: point({x: 1, y: 2}), spots: [point({longitude: 1, latitude: 2, height: 3})]}"""


@pytest.fixture
def cdc(source):
    source.run("CALL standin.reset('')")
    return source


def config(cdc, **topics):
    return {
        "connector.class": "org.neo4j.connectors.kafka.source.Neo4jConnector",
        "neo4j.uri": cdc.uri,
        "neo4j.authentication.basic.username": cdc.username,
        "neo4j.authentication.basic.password": cdc.password,
        "neo4j.source-strategy": "CDC",
    } | {f"neo4j.cdc.topic.{topic}.patterns": patterns for topic, patterns in topics.items()}


def plant(tag, operation="c", before=None, after=None):
    def state(properties):
        return None if properties is None else {"labels": ["Plant"], "properties": properties}

    after = {"tag": tag} if after is None and operation == "c" else after
    end = {"elementId": f"4:db:{tag}", "labels": ["Plant"], "keys": {"Plant": [{"tag": tag}]}}
    return end | {"eventType": "n", "operation": operation, "state": {"before": state(before), "after": state(after)}}


def shades(start, end):
    ends = {
        side: {key: plant(tag)[key] for key in ("elementId", "labels", "keys")}
        for side, tag in (("start", start), ("end", end))
    }
    state = {"before": None, "after": {"properties": {"hours": 3}}}
    return ends | {
        "elementId": "5:db:1",
        "eventType": "r",
        "operation": "c",
        "type": "SHADES",
        "keys": [],
        "state": state,
    }


def commit(cdc, *events):
    cdc.run("CALL standin.commit($metadata, $events)", metadata=METADATA, events=events)


def await_records(kafka, topic, count):
    return eventually(lambda: len(records := kafka.read(topic)) >= count and records)


def await_selectors(cdc):
    return eventually(lambda: cdc.value("CALL standin.asked()"))


@pytest.mark.parametrize(("mode", "has_schemas"), [("EXTENDED", "false"), ("EXTENDED", "true"), ("COMPACT", "true")])
def test_changes_reach_a_copy_with_their_types(kafka, cdc, neo4j, worker, mode, has_schemas):
    properties = cdc.value(EVERY_TYPE, bytes=b"\x00\xff")
    commit(cdc, plant(7, after=properties | {"gone": 1, "grows": "soon"}), plant(8), plant(9), shades(7, 8))
    commit(cdc, plant(7, "u", properties | {"gone": 1, "grows": "soon"}, properties), plant(9, "d", {"tag": 9}))
    topic = kafka.create_topic()
    converter = {"value.converter": "JsonConverter", "value.converter.schemas.enable": has_schemas}
    options = {"neo4j.start-from": "EARLIEST", "neo4j.payload-mode": mode, "neo4j.batch-size": 4}
    worker.create_connector(config(cdc, **{topic: "(), ()-[]-()"}) | options | converter)
    sink = {"topics": topic, "decoder": "neo4j-cdc", "decoder.strategy": "schema"}
    name = worker.create_connector(neo4j.connection() | sink | converter)
    assert len(await_records(kafka, topic, 6)) == 6
    worker.await_caught_up(kafka, name, topic)
    assert neo4j.run("MATCH (a)-[r:SHADES]->(b) RETURN properties(a) AS a, r.hours AS hours, b.tag AS b") == [
        {"a": properties, "hours": 3, "b": 8}
    ]
    assert neo4j.value("MATCH (n:Plant) RETURN count(n)") == 2


def test_records_follow_selectors_and_strategies(kafka, cdc, worker):
    whole, renamed = kafka.create_topic(), kafka.create_topic()
    options = {
        "neo4j.payload-mode": "COMPACT",
        "key.converter": "JsonConverter",
        "key.converter.schemas.enable": "false",
        f"neo4j.cdc.topic.{whole}.key-strategy": "ELEMENT_ID",
        f"neo4j.cdc.topic.{renamed}.patterns.0.pattern": "(:Plant{name})",
        f"neo4j.cdc.topic.{renamed}.patterns.0.operation": "update",
        f"neo4j.cdc.topic.{renamed}.patterns.0.changesTo": "name",
        f"neo4j.cdc.topic.{renamed}.key-strategy": "ENTITY_KEYS",
        f"neo4j.cdc.topic.{renamed}.value-strategy": "ENTITY_EVENT",
    }
    worker.create_connector(config(cdc, **{whole: "(:Plant{tag: 7, -name})"}) | options)
    selectors = await_selectors(cdc)
    assert len(selectors) == 2
    assert {"select": "n", "labels": ["Plant"], "key": {"tag": 7}} in selectors
    assert {"select": "n", "labels": ["Plant"], "operation": "u", "changesTo": ["name"]} in selectors
    commit(cdc, plant(8), plant(8, "u", {"tag": 8}, {"tag": 8, "name": "fig"}), plant(7, after={"tag": 7, "name": "x"}))

    [record] = await_records(kafka, whole, 1)
    assert (record.key, record.timestamp) == (b'"4:db:7"', COMMITTED.timestamp() * 1000)
    assert record.headers == {
        "neo4j.source.cdc.id": b"change-3",
        "neo4j.source.cdc.tx-id": b"40",
        "neo4j.source.cdc.tx-seq": b"2",
    }
    assert json.loads(record.value) == {
        "id": "change-3",
        "txId": 40,
        "seq": 2,
        "metadata": {"executingUser": "ann", "captureMode": "FULL", "txCommitTime": "2024-03-01T10:15:00Z"},
        "event": plant(7) | {"eventType": "NODE", "operation": "CREATE"},
    }
    [record] = await_records(kafka, renamed, 1)
    assert json.loads(record.key) == {"keys": {"Plant": [{"tag": 8}]}}
    assert json.loads(record.value) == plant(8, "u", {"name": None}, {"name": "fig"}) | {
        "eventType": "NODE",
        "operation": "UPDATE",
    }


def test_the_start_is_stored_before_any_change(kafka, cdc, worker):
    def ids(count):
        return [record.headers["neo4j.source.cdc.id"].decode() for record in await_records(kafka, topic, count)]

    topic = kafka.create_topic()
    commit(cdc, plant(1))
    native = cdc.source("neo4j-cdc") | {f"source.topic.{topic}.patterns": "()"}
    name = worker.create_connector(native)
    await_selectors(cdc)
    worker.kill()
    commit(cdc, plant(2), plant(3))
    worker.start()
    assert ids(2) == ["change-2", "change-3"]
    again = {"start.from": "USER_PROVIDED", "start.from.value": "change-2", "ignore.stored.offset": "true"}
    worker.call("PUT", f"/connectors/{name}/config", native | {f"source.{key}": again[key] for key in again})
    assert ids(3) == ["change-2", "change-3", "change-3"]
    worker.call("PUT", f"/connectors/{name}/config", native | {"source.database": "another"})
    assert "stored offset is for another database" in worker.await_state(name, "FAILED")["trace"]


def test_refusals_say_what_to_do(cdc, neo4j, worker):
    for failure, advice in {
        "Disabled": "txLogEnrichment",
        "ScanFailure": "pruned",
        "InvalidIdentifier": "restore",
    }.items():
        cdc.run("CALL standin.reset($failure)", failure=failure)
        trace = worker.await_state(worker.create_connector(config(cdc, plants="()")), "FAILED")["trace"]
        assert f"ChangeDataCapture.{failure}" in trace
        assert advice in trace
    community = worker.create_connector(config(neo4j, plants="()"))
    assert "use source=neo4j-outbox" in worker.await_state(community, "FAILED")["trace"]
