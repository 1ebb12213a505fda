"""`graft doctor`, against servers that are right and servers that are not."""

import json
import socket

import pytest

from stack.command_line import graft
from stack.kafka_client import unique_name
from stack.process import HOST, free_port
from stack.registry_stand_in import RegistryStandIn


@pytest.fixture
def doctor(tmp_path, kafka):
    """Gives each check's result and message, by connector and subject."""

    def run(*options, brokers=kafka.address, timeout=90, **connectors):
        (tmp_path / "worker.properties").write_text(f"bootstrap.servers={brokers}")
        for name, config in connectors.items():
            (tmp_path / f"{name}.json").write_text(json.dumps(config))
        files = ["worker.properties", *(f"{name}.json" for name in connectors)]
        result = graft("doctor", "--json", f"--timeout={timeout}", *files, *options, cwd=tmp_path)
        assert result.stdout, result.stderr
        found = {}
        for check in json.loads(result.stdout)["checks"]:
            found.setdefault((check["connector"], check["subject"]), []).append(
                f"{check['result']}: {check['message']}"
            )
        assert result.returncode == ('"failed"' in result.stdout)
        return {key: "\n".join(messages) for key, messages in found.items()}

    return run


def test_keys_need_indexes_and_nothing_is_changed(doctor, kafka, neo4j, tmp_path):
    topic = kafka.create_topic(partitions=2)
    sink = {"connector.class": "GraftSink", "topics": topic, **neo4j.connection()}
    connectors = {
        "template": {**sink, "sink.template": "MERGE (:User {id: event.id})"},
        "pattern": {**sink, "decoder": "pattern", "decoder.pattern": "(:User{!id})-[:IN]->(:Team{!name: team})"},
        "cud": {**sink, "decoder": "cud"},
    }
    sample = {"type": "node", "op": "merge", "labels": ["Shop"], "ids": {"no": 1}, "properties": {}}
    (tmp_path / "samples.jsonl").write_text(json.dumps(sample))
    schema = neo4j.run("SHOW INDEXES YIELD name")

    found = doctor(**connectors)
    assert found["", "Kafka"].startswith("ok") and found["cud", f"topic {topic}"] == "ok: has 2 partitions"
    assert "warning: The template in sink.template reads every node" in found["template", "sink neo4j"]
    assert "FOR (n:`User`) REQUIRE n.`id`" in found["pattern", "sink neo4j"]
    assert "FOR (n:`Team`) REQUIRE n.`name`" in found["pattern", "sink neo4j"]
    assert found["cud", "indexes"].startswith("skipped")
    assert "FOR (n:`Shop`)" in doctor("--samples=samples.jsonl", cud=connectors["cud"])["cud", "sink neo4j"]
    assert (neo4j.run("SHOW INDEXES YIELD name"), neo4j.value("MATCH (n) RETURN count(n)")) == (schema, 0)

    neo4j.require_unique("User", "id")
    neo4j.require_unique("Team", "name")
    del connectors["cud"]
    found = doctor("--strict", **connectors)
    assert found["pattern", "indexes"].startswith("ok")
    assert [each for each in found.values() if "warning" in each or not each.startswith("ok")] == []


def test_each_fault_is_named(doctor, kafka, neo4j):
    topic = kafka.create_topic()
    sink = {"connector.class": "GraftSink", "topics": topic, "decoder": "cud", **neo4j.connection()}
    source = {"connector.class": "GraftSource", "source.topic": "t", **neo4j.source("neo4j-query")}
    with RegistryStandIn() as registry:
        registry.authorization = "Basic dTpyaWdodC1vbmU="
        avro = {**sink, **registry.converter("Avro", basic_auth_credentials_source="USER_INFO")}
        found = doctor(
            password={**sink, "sink.password": "not-the-password"},
            typo={**sink, "topics": topic[:-1]},
            regex={**sink, "topics": "", "topics.regex": unique_name("none")},
            template={**sink, "decoder": "none", "sink.template": "MERGE (n:A) SETT n.x = 1"},
            query={**source, "source.query": "CREATE (n) RETURN $lastCheck AS timestamp"},
            wrong_query={**source, "source.query": "MATCH (n) RETURN m.timestamp + $lastCheck AS timestamp"},
            outbox={"connector.class": "GraftSource", **neo4j.source()},
            cdc={"connector.class": "GraftSource", **neo4j.source("neo4j-cdc"), "source.topic.t.patterns": "()"},
            login={**avro, "value.converter.basic.auth.user.info": "u:right-one"},
            wrong_login={**avro, "value.converter.basic.auth.user.info": "u:not-the-password"},
        )
        assert {method for method, _, _ in registry.requests} == {"GET"}
    assert found["query", "source neo4j-query"].startswith("ok") and neo4j.graph() == []
    assert found["login", "value converter AvroConverter"].startswith("ok")
    assert found["regex", "topics.regex"] == "warning: matches 0 topics"
    for key, cause in {
        ("password", "sink neo4j"): "Unauthorized",
        ("typo", f"topic {topic[:-1]}"): f'Did you mean "{topic}"?',
        ("template", "sink neo4j"): "SETT",
        ("wrong_query", "source neo4j-query"): "`m` not defined",
        ("outbox", "source neo4j-outbox"): "lacks Graft's extension",
        ("cdc", "source neo4j-cdc"): "no db.cdc.query",
        ("wrong_login", "value converter AvroConverter"): "refused the login",
    }.items():
        assert found[key].startswith("failed") and cause in found[key]
    assert "not-the-password" not in str(found) and kafka.partition_count(topic[:-1]) == 0


def test_servers_that_never_answer_do_not_hold_it_up(doctor):
    with socket.create_server((HOST, 0)) as silent:
        address = f"{HOST}:{silent.getsockname()[1]}"
        sink = {"connector.class": "GraftSink", "topics": "t", "decoder": "cud", "sink": "neo4j"}
        found = doctor(
            brokers=f"{HOST}:{free_port()}",
            timeout=1,
            sink={**sink, "sink.endpoint": f"bolt://{address}"},
            mongo={"connector.class": "GraftSource", "source": "mongodb", "source.uri": f"mongodb://{address}"},
        )
    assert found["sink", "sink neo4j"] == found["mongo", "source mongodb"] == "failed: gave no answer in 1 s"
    assert all(each.startswith("failed") for each in found.values())
