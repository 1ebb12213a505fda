"""Both Neptune sinks through the stand-in: signing, refusals, failover, and openCypher."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from botocore.credentials import Credentials

from stack.events import churn, cud_node, cud_relationship
from stack.kafka_client import unique_name
from stack.neptune_front import LOST_REPLY, NeptuneFront
from stack.process import HOST

OPENCYPHER = "neptune-opencypher"
both_sinks = pytest.mark.parametrize("sink", ["gremlin", OPENCYPHER])


@pytest.fixture
def neptune(gremlin, neo4j, tmp_path):
    with NeptuneFront(tmp_path / "tls", gremlin, neo4j.server.port) as front:
        yield front
    assert front.violations == []


@pytest.fixture
def read_back(gremlin, neo4j):
    def sorted_labels(vertices):
        return {key: ("::".join(sorted(label.split("::"))), values) for key, (label, values) in vertices.items()}

    def read(sink):
        if sink == "gremlin":
            return sorted_labels(gremlin.vertices()), gremlin.edges()
        nodes = neo4j.value("MATCH (n) WHERE NOT n:GraftOffset RETURN collect([labels(n), n {.*}])")
        edges = neo4j.value("MATCH (a)-[e]->(b) RETURN collect([a.`~id`, type(e), b.`~id`, e {.*}])")
        found = (
            sorted_labels({values.pop("~id"): ("::".join(labels), values) for labels, values in nodes}),
            {edge[3].pop("~id"): tuple(edge) for edge in edges},
        )
        assert [len(each) for each in found] == [len(nodes), len(edges)], "an id is there twice"
        return found

    return read


def plants(kafka, tags):
    topic = kafka.create_topic()
    kafka.produce(topic, [cud_relationship("create", tag, "SHADES", 0) for tag in tags])
    return {"topics": topic, "decoder": "cud", "errors.retry.delay.max.ms": 30}


@both_sinks
def test_a_replica_converges_through_conflicts_and_throttling(sink, kafka, neptune, start_worker, read_back):
    worker, topic = start_worker(env=neptune.environment()), kafka.create_topic()
    events, vertices, edges = churn(700 if sink == "gremlin" else 200, ids=25)
    kafka.produce(topic, events)
    codes = ["ConcurrentModification", "Throttling", "MemoryLimitExceeded", "ConstraintViolation", "InternalFailure"]
    for fault in [*(f"{code}Exception" for code in codes), LOST_REPLY]:
        neptune.faults.extend([None, fault])
    config = {"topics": topic, "decoder": "neo4j-cdc", "batch.max.records": 100 if sink == "gremlin" else 15}
    name = worker.create_connector(neptune.connection(sink) | config)
    worker.await_caught_up(kafka, name, topic)
    assert read_back(sink) == (vertices, edges)
    assert not neptune.faults


@both_sinks
def test_a_lost_reply_or_a_failover_repeats_and_loses_nothing(
    sink, kafka, neptune, start_worker, read_back, eventually
):
    worker, config = start_worker(env=neptune.environment()), plants(kafka, [1, 1])
    topic = config["topics"]
    neptune.faults.extend([None, LOST_REPLY, None, LOST_REPLY])
    name = worker.create_connector(neptune.connection(sink) | config | {"sink.keys.Plant": "tag"})
    worker.await_caught_up(kafka, name, topic)
    kafka.produce(topic, [cud_node("create", ["Plant"], {}, tag=2)])
    worker.await_caught_up(kafka, name, topic)

    neptune.role = "reader"
    kafka.produce(topic, [cud_relationship("create", 1, "SHADES", 0)])
    eventually(lambda: "follows the writer" in worker.tasks(name)[0].get("waiting_for", ""))
    neptune.term, neptune.role = 1, "writer"
    worker.await_caught_up(kafka, name, topic)

    vertices, edges = read_back(sink)
    assert sorted(vertices) == [f"Plant{{tag:{tag}}}" for tag in range(3)]
    assert sorted(edges) == [f"Plant{{tag:1}}-SHADES{{}}->Plant{{tag:0}}@{topic}:0:{offset}:0" for offset in (0, 1, 3)]


@both_sinks
def test_a_label_that_the_graph_names_in_another_way_is_refused(sink, kafka, neptune, start_worker, read_back):
    worker, first = start_worker(env=neptune.environment()), kafka.create_topic()
    kafka.produce(first, [cud_node("merge", ["Plant", "Tree"], {"tag": 0})])
    config = neptune.connection(sink) | plants(kafka, [1])
    worker.await_caught_up(kafka, worker.create_connector(config | {"topics": first}), first)
    assert "Plant:Tree{tag:0}" in worker.await_state(worker.create_connector(config), "FAILED")["trace"]
    assert list(read_back(sink)[0]) == ["Plant:Tree{tag:0}"]


@both_sinks
def test_a_wrong_key_fails_the_task_and_shows_no_secret(sink, kafka, neptune, start_worker):
    worker = start_worker(env=neptune.environment() | {"AWS_SECRET_ACCESS_KEY": "mistaken"})
    trace = worker.await_state(worker.create_connector(neptune.connection(sink) | plants(kafka, [])), "FAILED")["trace"]
    assert "signature does not match" in trace
    assert not any(secret in trace + worker.log for secret in ("mistaken", neptune.credentials.token))


def test_a_task_waits_for_credentials_and_reads_them_again_when_denied(
    kafka, neptune, start_worker, tmp_path, eventually
):
    def store(credentials):
        neptune.credentials = credentials
        lines = (f"{name.lower()}={value}\n" for name, value in neptune.environment().items())
        (tmp_path / "new").write_text("[graft]\n" + "".join(lines))
        (tmp_path / "new").rename(tmp_path / "credentials")

    worker, config = (
        start_worker(env={"AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "credentials")}),
        plants(kafka, [1]),
    )
    tunnel = {"sink.cluster.host": "db.cluster-x.eu-north-1.neptune.amazonaws.com", "sink.tls.verify": "authority"}
    config |= neptune.connection() | tunnel | {"sink.aws.profile": "graft"}
    del config["sink.aws.region"]
    name = worker.create_connector(config)
    eventually(lambda: "no AWS credentials" in worker.tasks(name)[0].get("waiting_for", ""))
    store(Credentials("FIRST", "one", "1"))
    worker.await_caught_up(kafka, name, config["topics"])

    store(Credentials("SECOND", "two", "2"))
    neptune.term += 1
    kafka.produce(config["topics"], [cud_relationship("create", 1, "SHADES", 0)])
    worker.await_caught_up(kafka, name, config["topics"])
    assert len(neptune.gremlin.edges()) == 2
    assert neptune.hosts == {tunnel["sink.cluster.host"] + ":8182"}


def test_credentials_of_a_container_are_fetched_again_when_they_expire(kafka, neptune, start_worker):
    class Agent(BaseHTTPRequestHandler):
        def do_GET(self):
            key, secret, token = neptune.environment().values()
            expiry = (datetime.now(UTC) + timedelta(seconds=1)).strftime("%Y-%m-%dT%H:%M:%SZ")
            body = json.dumps({"AccessKeyId": key, "SecretAccessKey": secret, "Token": token, "Expiration": expiry})
            self.wfile.write(
                f"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )

    with HTTPServer((HOST, 0), Agent) as agent:
        threading.Thread(target=agent.serve_forever, args=(0.01,), daemon=True).start()
        worker = start_worker(env={"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"http://{HOST}:{agent.server_port}/"})
        config = plants(kafka, [1])
        name = worker.create_connector(neptune.connection() | config)
        worker.await_caught_up(kafka, name, config["topics"])
        neptune.credentials = Credentials("NEXT", "next", "next")
        neptune.term += 1
        kafka.produce(config["topics"], [cud_relationship("create", 1, "SHADES", 0)])
        worker.await_caught_up(kafka, name, config["topics"])
        agent.shutdown()
    assert len(neptune.gremlin.edges()) == 2


def test_an_unknown_authority_is_not_trusted(kafka, neptune, start_worker):
    worker, config = start_worker(env=neptune.environment()), neptune.connection() | plants(kafka, [])
    del config["sink.tls.ca.files"]
    assert "is not trusted" in worker.await_state(worker.create_connector(config), "FAILED")["trace"]


def test_a_template_runs_once_for_each_record_in_order(kafka, neo4j, neptune, start_worker):
    worker, topic, dead = start_worker(env=neptune.environment()), kafka.create_topic(), unique_name("dead")
    kafka.produce(topic, [{"by": by} for by in (1, 2, 0, 3, 6)])
    neptune.faults.extend([None, LOST_REPLY])
    template = "MERGE (n:Sum {`~id`: 'sum'}) SET n.digits = coalesce(n.digits, 0) * 10 + 6 / event.by RETURN n"
    config = {"topics": topic, "sink.template": template, "errors.tolerance": "all"}
    config |= {"errors.deadletterqueue.topic.name": dead}
    worker.await_caught_up(kafka, worker.create_connector(neptune.connection(OPENCYPHER) | config), topic)
    assert neo4j.value("MATCH (n:Sum) RETURN n.digits") == 6321
    assert [letter.value for letter in kafka.read(dead)] == [b'{"by":0}']


@pytest.mark.parametrize("template", ["CALL { CREATE (:Plant) }", "CREAT (:Plant)"])
def test_a_template_that_neptune_refuses_fails_the_task(template, kafka, neptune, start_worker):
    worker = start_worker(env=neptune.environment())
    name = worker.create_connector(
        neptune.connection(OPENCYPHER) | {"topics": kafka.create_topic(), "sink.template": template}
    )
    assert "the template in sink.template" in worker.await_state(name, "FAILED")["trace"]
