"""Every case of tests/cases gives its graph and its dead letters, wherever the batches end."""

import json

import pytest

from stack.cases import cases
from stack.kafka_client import Record, unique_name

CASES = cases()


@pytest.fixture(scope="module", params=CASES)
def case(request):
    return request.param


@pytest.fixture(scope="module")
def topic(case, kafka):
    """Filled once for all batch sizes."""
    name = kafka.create_topic()
    kafka.produce(name, [Record(**record) for record in case["records"]])
    return name


@pytest.mark.parametrize("batch_size", [1, 3, "default"])
def test_case(case, topic, batch_size, kafka, neo4j, worker):
    for statement in case.get("setup", []):
        neo4j.run(statement)
    dead_letter_topic = unique_name("dead")
    config = json.loads(json.dumps(case["config"]).replace("TOPIC", topic))
    config |= neo4j.connection(config["connector.class"]) | {
        "topics": topic,
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": dead_letter_topic,
        "errors.deadletterqueue.context.headers.enable": "true",
    }
    if batch_size != "default":
        config["batch.max.records"] = str(batch_size)

    worker.await_caught_up(kafka, worker.create_connector(config), topic, timeout=30)

    letters = kafka.dead_letters(dead_letter_topic)
    assert sorted(int(letter["offset"]) for letter in letters) == case["bad"], letters
    assert neo4j.graph() == case["graph"]
