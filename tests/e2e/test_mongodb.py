"""From a real MongoDB replica set to Kafka, and through the document decoder to each graph sink."""

import json
import runpy
import signal
import uuid
from datetime import datetime
from urllib.parse import quote

import pytest
from bson import Binary, Code, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp, json_util
from bson.raw_bson import RawBSONDocument

from stack.command_line import graft
from stack.documents import COLLECTIONS, RandomDocuments, await_reading, expected_graph, fresh_load
from stack.kafka_client import Record, unique_name
from stack.mongo_server import PASSWORD, USERNAME, MongoServer
from stack.neptune_front import NeptuneFront
from stack.paths import ROOT

PRESET = "com.mongodb.kafka.connect.MongoSourceConnector"
EAGER = {"offset.flush.interval.ms": 1}


@pytest.fixture(scope="module")
def replica_set(tmp_path_factory):
    # The oplog is cut down to its size at a checkpoint.
    flags = ["--setParameter=enableTestCommands=1", "--oplogSize=10", "--syncdelay=1"]
    with MongoServer.create(tmp_path_factory.mktemp("mongodb"), flags) as server, server.initiate() as client:
        yield server, client


@pytest.fixture
def mongo(replica_set):
    replica_set[0].start()
    return replica_set[0]


@pytest.fixture
def database(mongo, replica_set):
    return replica_set[1][unique_name("db")]


@pytest.fixture
def config(mongo, database):
    return mongo.source() | {"source.database": database.name}


@pytest.fixture
def published(kafka, eventually):
    """The values of a topic, once it has that many."""

    def read(topic, count):
        records = eventually(lambda: len(found := kafka.read(topic)) >= count and found)
        return [record.value and json.loads(record.value) for record in records]

    return read


def stored_offset(worker):
    for file in worker.folder.glob("state/offsets/*.json"):
        return json.loads(*json.loads(file.read_text())["offsets"].values())
    return {}


def fail_commands(database, mode, commands, **how):
    data = {"failCommands": commands, "appName": "graft"} | how
    database.client.admin.command("configureFailPoint", "failCommand", mode=mode, data=data)


def test_the_example_shows_a_talk(replica_set, kafka, neo4j, tmp_path, capsys):
    runpy.run_path(str(ROOT / "examples/mongodb/talks.py"))["show"](tmp_path, kafka, *replica_set, neo4j)
    assert [line.split(": ")[1] for line in capsys.readouterr().out.splitlines() if line.startswith(" ")] == [
        "conference/talks/t1, conference/talks/t1/session, conference/talks/t1/speaker",
        "talks_session, talks_speaker",
        "conference/rooms/barn, conference/talks/t1, conference/talks/t1/session",
        "talks_rooms, talks_session",
        "conference/rooms/barn",
        "",
    ]
    assert ["_key"] in neo4j.value("SHOW CONSTRAINTS YIELD properties RETURN collect(properties)")


def test_both_graphs_follow_random_writes_and_a_killed_worker(config, database, kafka, neo4j, gremlin, start_worker):
    writes = RandomDocuments(seed=1)
    writes.write(database, 80)
    topics = [kafka.create_topic(f"{database.name}.{name}", partitions=2) for name in COLLECTIONS]
    reader, writer = start_worker(), start_worker()
    reader.create_connector(config | {"source.batch.size": 5})
    sink = {"topics": ",".join(topics), "decoder": "document"}
    sinks = [writer.create_connector(target.connection() | sink) for target in (neo4j, gremlin)]

    def read_both():
        for name in sinks:
            writer.raise_if_failed(name)
        return [neo4j.graph(), gremlin.graph()]

    for _ in range(2):
        writes.write(database, 60)
        reader.kill()
        writes.write(database, 60)
        reader.start()
        writes.write(database, 60)
        await_reading(read_both, 2 * [fresh_load(database)])
    for name in COLLECTIONS:
        database[name].delete_many({})
    await_reading(read_both, [[], []])


def test_a_shared_stub_outlasts_all_but_its_last_reference(kafka, neo4j, gremlin, start_worker, tmp_path):
    """On Neptune's two sinks, which read only a few of a stub's edges."""
    topic = kafka.create_topic(unique_name("db") + ".plants")
    documents = [{"_id": number, "site": {"beds_id": "north"}} for number in range(12)]
    with NeptuneFront(tmp_path / "tls", gremlin, neo4j.server.port) as front:
        worker = start_worker(env=front.environment())
        for sink in ("gremlin", "neptune-opencypher"):
            worker.create_connector(front.connection(sink) | {"topics": topic, "decoder": "document"})

        def expect(left):
            graph = expected_graph(topic.split(".")[0], {"plants": left})
            await_reading(lambda: (gremlin.graph(), len(neo4j.graph())), (graph, len(graph)))

        kafka.produce(topic, documents)
        for gone, left in (([], documents), ([0, 1], documents[2:]), (range(2, 11), documents[11:]), ([11], [])):
            kafka.produce(topic, [Record(None, {"_id": number}) for number in gone])
            expect(left)
    assert front.violations == []


def test_hostile_keys_stay_text_and_deep_nesting_is_one_bad_record(config, database, kafka, neo4j, worker, eventually):
    hostile, deep = "a`}) DETACH DELETE n //'\"$x", {}
    for _ in range(150):
        deep = {"d": deep}
    database.plants.insert_many([{"_id": 1, hostile: {hostile: hostile}}, {"_id": 2, "d": deep}, {"_id": 3}])
    topic, letters = kafka.create_topic(f"{database.name}.plants"), kafka.create_topic()
    worker.create_connector(config)
    tolerant = {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": letters}
    worker.create_connector(neo4j.connection() | tolerant | {"topics": topic, "decoder": "document"})
    await_reading(lambda: neo4j.value("MATCH (n:plants) RETURN count(n)"), 2)
    found = neo4j.value("MATCH ()-[r]->(n) RETURN [type(r), n[$key], $key IN labels(n)]", key=hostile)
    assert found == [f"plants_{hostile}", hostile, True]
    assert [letter.key for letter in eventually(lambda: kafka.read(letters))] == [b'{"_id": 2}']

    # What others have linked to a document is theirs.
    neo4j.run("MATCH (n:plants {_id: '1'}) CREATE (n)-[:SEEN_BY]->(:Gardener)")
    database.plants.replace_one({"_id": 1}, {})
    await_reading(lambda: neo4j.value("MATCH ()-[r]->() RETURN collect(type(r))"), ["SEEN_BY"])


def test_a_snapshot_goes_on_where_it_was_killed(config, database, kafka, start_worker, eventually):
    ids = [MinKey(), None, 1, 2.5, "a", 'b"\0', {"x": 1}, b"z", ObjectId(), True, datetime(2026, 1, 2), MaxKey()]
    for name in ("a", "b", "c"):
        database[name].insert_many([{"_id": each} for each in ids])
    topic, worker = kafka.create_topic(), start_worker(EAGER)
    # The first collection takes three requests, so the second never gets beyond its first page.
    fail_commands(database, {"skip": 4}, ["aggregate", "getMore"], errorCode=91)
    try:
        options = {"source.batch.size": 5, "source.topic.map": json.dumps({"*": topic})}
        worker.create_connector(config | options)
        eventually(lambda: stored_offset(worker).items() >= {"collection": f"{database.name}.b", "id": '"a"'}.items())
        worker.kill()
    finally:
        fail_commands(database, "off", [])
    database.a.delete_one({"_id": 1})
    worker.start()

    def seen():
        events = [json.loads(record.value) for record in kafka.read(topic)]
        return events if events and events[-1]["operationType"] == "delete" else None

    copied = [(each["ns"]["coll"], each["documentKey"]["_id"]) for each in eventually(seen)[:-1]]
    assert copied == [(name, each) for name in "abc" for each in json.loads(json_util.dumps(ids))]


def test_each_dialect_is_what_the_official_driver_writes(mongo, database, kafka, worker, published):
    document = {
        "_id": ObjectId(),
        "numbers": [1, Int64(2), 1.5, 2.0, float("inf"), Decimal128("1.10")],
        "dates": [datetime(2026, 1, 2, 3, 4, 5, 678000), datetime(1960, 1, 1)],
        "bytes": [b"\1\2", Binary.from_uuid(uuid.UUID(int=7))],
        "rest": [
            None,
            True,
            "é\n",
            Regex("a", "i"),
            Timestamp(1, 2),
            MinKey(),
            MaxKey(),
            Code("f"),
            Code("g", {"x": 1}),
        ],
    }
    database.things.insert_one(document)
    uri = mongo.uri.replace("//", f"//{USERNAME}:{quote(PASSWORD, safe='')}@")
    common = {"connection.uri": uri, "database": database.name, "startup.mode": "copy_existing"}
    common |= {"connector.class": PRESET, "value.converter": "StringConverter", "publish.full.document.only": True}
    for formatter in ("DefaultJson", "ExtendedJson", "SimplifiedJson"):
        package = "com.mongodb.kafka.connect.source.json.formatter"
        worker.create_connector(common | {"output.json.formatter": f"{package}.{formatter}", "topic.suffix": formatter})
    worker.create_connector(mongo.source() | {"source.database": database.name, "source.topic.suffix": "native"})

    def value(suffix):
        return published(f"{database.name}.things.{suffix}", 1)[0]

    def official(options):
        return json.loads(json_util.dumps(document, json_options=options))

    assert value("ExtendedJson") == official(json_util.CANONICAL_JSON_OPTIONS)
    assert value("native")["fullDocument"] == official(json_util.RELAXED_JSON_OPTIONS)
    legacy = official(json_util.LEGACY_JSON_OPTIONS.with_options(strict_number_long=True))
    legacy["numbers"][4] = {"$numberDouble": "Infinity"}  # The driver's is not JSON.
    assert value("DefaultJson") == legacy
    simple = value("SimplifiedJson")
    assert [simple[name][-1] for name in ("numbers", "dates")] == ["1.10", "1960-01-01T00:00:00Z"]
    assert (simple["_id"], simple["bytes"][0]) == (str(document["_id"]), "AQI=")
    assert kafka.read(f"{database.name}.things.native")[0].key == json_util.dumps({"_id": document["_id"]}).encode()


def test_filters_hold_for_the_snapshot_and_the_stream(mongo, database, kafka, worker, published):
    document = {"pin": 1, "card": {"no": 2, "kind": "x"}, "lines": [{"no": 3, "sku": "y"}, 4]}
    chosen = {"source.namespaces.include": f"{database.name}.user*", "source.namespaces.exclude": "*.users old"}
    topics = {key: kafka.create_topic() for key in ("source.fields.exclude", "source.fields.include")}

    def write(identifier):
        for name in ("orders", "users old", "users"):
            database[name].insert_many([{"_id": -identifier, "hidden": True}, document | {"_id": identifier}])

    write(1)
    for key, topic in topics.items():
        only = {"source.pipeline": json.dumps([{"$match": {"fullDocument.hidden": None}}]), key: "pin,card.no,lines.no"}
        worker.create_connector(mongo.source() | chosen | only | {"source.topic.map": json.dumps({"*": topic})})
        published(topic, 1)
    write(2)
    database.users.update_one({"_id": 2}, {"$set": {"card.no": 2, "pin": 1.0}})
    left = ({"card": {"kind": "x"}, "lines": [{"sku": "y"}, 4]}, {"pin": 1, "card": {"no": 2}, "lines": [{"no": 3}]})
    for topic, fields in zip(topics.values(), left, strict=True):
        events = published(topic, 3)
        assert [each["fullDocument"] for each in events] == [fields | {"_id": number} for number in (1, 2, 2)]
        assert {(each["ns"]["coll"], "updateDescription" in each) for each in events} == {("users", False)}


def test_an_outage_and_a_drop_are_passed(mongo, config, database, worker, published, eventually):
    options = {"source.collection": "plants", "source.publish": "documents", "errors.retry.delay.max.ms": 100}
    options["source.drops"] = "ignore"
    topic, majority = f"{database.name}.plants", {"w": "majority"}
    database.command("insert", "plants", documents=[{"_id": 1}], writeConcern=majority)
    name = worker.create_connector(config | options)
    published(topic, 1)
    mongo.kill()
    eventually(lambda: "MongoDB is not available" in worker.tasks(name)[0].get("waiting_for", ""))
    mongo.start()
    database.plants.delete_one({"_id": 1})
    database.plants.drop()
    database.plants.insert_one(RawBSONDocument(b"\x17\0\0\0\x10_id\0\2\0\0\0\2s\0\2\0\0\0\xff\0\0"))
    assert published(topic, 3) == [{"_id": 1}, None, {"_id": 2, "s": "\ufffd"}]

    mongo.process.send_signal(signal.SIGSTOP)
    try:
        assert worker.stop() == 0
    finally:
        mongo.process.send_signal(signal.SIGCONT)


def test_a_rename_into_the_selection_is_not_passed_in_silence(config, database, kafka, worker, published):
    database.plants.insert_one({"_id": 1})
    database.staging.insert_one({"_id": 2})
    config |= {"source.namespaces.include": "*.plants"}
    worker.create_connector(config)
    bare = worker.create_connector(config | {"source.publish": "documents", "source.topic.suffix": "bare"})
    published(f"{database.name}.plants", 1)
    published(f"{database.name}.plants.bare", 1)
    database.staging.rename("plants", dropTarget=True)
    assert [each["operationType"] for each in published(f"{database.name}.plants", 2)] == ["insert", "rename"]
    assert "source.drops=ignore" in worker.await_state(bare, "FAILED")["trace"]
    assert kafka.end_offsets(f"{database.name}.staging") == {}


def test_a_wider_selection_is_copied_and_the_stream_keeps_its_place(
    config, database, start_worker, published, eventually
):
    database.beds.insert_one({"_id": 1})
    database.plants.insert_one({"_id": 2})
    worker = start_worker(EAGER)
    name = worker.create_connector(config | {"source.collection": "plants"})
    eventually(lambda: "token" in stored_offset(worker))
    worker.call("PUT", f"/connectors/{name}/stop")
    eventually(lambda: not worker.tasks(name))
    database.plants.delete_one({"_id": 2})
    worker.call("PATCH", f"/connectors/{name}/config", {"source.collection": None})
    worker.call("PUT", f"/connectors/{name}/resume")
    assert published(f"{database.name}.beds", 1)[0]["fullDocument"] == {"_id": 1}
    eventually(lambda: published(f"{database.name}.plants", 2)[-1]["operationType"] == "delete")


def test_the_offset_of_mongodbs_connector_is_taken_over(config, database, worker, published):
    with database.watch() as stream:
        database.plants.insert_many([{"_id": 1}, {"_id": 2}])
        token = json.dumps(stream.next()["_id"])

    def start_after(offset):
        name = unique_name("handed")
        body = {"name": name, "config": config | {"source.start.from": "now"}, "initial_state": "STOPPED"}
        worker.call("POST", "/connectors", body)
        offsets = {"offsets": [{"partition": {"ns": f"mongodb://host/{database.name}"}, "offset": offset}]}
        worker.call("PATCH", f"/connectors/{name}/offsets", offsets)
        worker.call("PUT", f"/connectors/{name}/resume")
        return name

    start_after({"_id": token})
    assert [each["documentKey"] for each in published(f"{database.name}.plants", 1)] == [{"_id": 2}]
    copying = start_after({"_id": json.dumps({"_id": 1, "copyingData": True}), "copy": "true"})
    assert "not one resume token" in worker.await_state(copying, "FAILED")["trace"]


def test_a_wrong_password_fails_the_task(config, worker):
    trace = worker.await_state(worker.create_connector(config | {"source.password": "hunter22"}), "FAILED")["trace"]
    assert "MongoDB refused the login" in trace
    assert "hunter22" not in trace + worker.log


def test_a_quiet_position_keeps_up_and_a_lost_one_fails_the_task(config, database, start_worker, published, eventually):
    awake, asleep = start_worker(EAGER), start_worker(EAGER)
    names = [each.create_connector(config | {"source.collection": "quiet"}) for each in (awake, asleep)]
    eventually(lambda: "token" in stored_offset(asleep))
    asleep.kill()
    stopped_at = database.command("ping")["operationTime"]

    def has_oplog_moved_on():
        before = stored_offset(awake)
        database.busy.replace_one({"_id": 1}, {"filler": uuid.uuid4().bytes * 60_000}, upsert=True)
        eventually(lambda: stored_offset(awake) != before)
        return database.client.local["oplog.rs"].find_one()["ts"] > stopped_at

    eventually(has_oplog_moved_on, timeout=120)
    awake.kill()
    database.quiet.insert_one({"_id": 1})
    awake.start()
    assert published(f"{database.name}.quiet", 1)[0]["documentKey"] == {"_id": 1}
    asleep.start()
    assert "the resume point is lost" in asleep.await_state(names[1], "FAILED")["trace"]


def test_doctor_tries_the_login(config, kafka, tmp_path):
    (tmp_path / "worker.properties").write_text(f"bootstrap.servers={kafka.address}")
    (tmp_path / "right.json").write_text(json.dumps({"connector.class": "GraftSource", **config}))
    (tmp_path / "wrong.json").write_text(
        json.dumps({"connector.class": "GraftSource", **config, "source.password": "x1y2"})
    )
    result = graft("doctor", "--json", "--timeout=90", "worker.properties", "right.json", "wrong.json", cwd=tmp_path)
    right, wrong = (each for each in json.loads(result.stdout)["checks"] if each["subject"] == "source mongodb")
    assert (right["result"], wrong["result"]) == ("ok", "failed") and "Authentication failed" in wrong["message"]
