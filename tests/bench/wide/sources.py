"""Every source, on data that is already there."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from itertools import batched
from typing import Any

from bench.contenders import Run
from bench.cost import fill
from bench.wide.records import Json, difference, flat_records, nested_records
from bench.wide.servers import Servers
from bench.wide.survey import Load, Subject, Survey
from stack.kafka_client import unique_name
from stack.neo4j_client import Neo4j

type Source = Callable[[Servers, Load], Run]


def _publish(
    servers: Servers,
    config: Callable[[str], Mapping[str, object]],
    expected: list[Any],
    reading: Callable[[Any], Any],
    await_end: Callable[[str], object] | None = None,
) -> Run:
    """`config` gets the topic's name, and `reading` makes of each value what is compared, in the order of `id`."""
    topic = servers.kafka.create_topic()
    with servers.bench.new_worker() as worker:
        keys = {"connector.class": "GraftSource", **config(topic)}
        run = fill(servers.kafka, worker, keys, topic, len(expected), await_end)
    servers.kafka.await_transactions(topic)
    found = [reading(json.loads(record.value)) for record in servers.kafka.read(topic)]
    run.graph_difference = difference(sorted(found, key=lambda each: each.get("id", 0)), expected)
    return run


def _source(name: str, options: Mapping[str, object]) -> dict[str, object]:
    return {"source": name} | {f"source.{key}": value for key, value in options.items()}


def datagen(servers: Servers, load: Load) -> Run:
    """Its largest records have ten fields."""
    quickstart, fields = ("clickstream", 10) if load.is_large else ("users", 4)
    options = {"quickstart": quickstart, "max.interval": 0, "iterations": load.records, "random.seed": load.seed}
    expected = [{"fields": fields}] * load.records
    return _publish(
        servers,
        lambda topic: _source("datagen", options | {"kafka.topic": topic}),
        expected,
        lambda v: {"fields": len(v)},
    )


def file(servers: Servers, load: Load) -> Run:
    values, path = nested_records(load), servers.folder / unique_name("lines")
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
    as_text = {"value.converter": "StringConverter"}
    return _publish(servers, lambda topic: _source("file", {"file": path.name, "topic": topic}) | as_text, values, dict)


def mongodb(is_stream: bool, servers: Servers, load: Load) -> Run:
    database, documents = unique_name("garden"), [{"_id": each["id"]} | each for each in nested_records(load)]
    with servers.mongo.client() as client:
        before = client.admin.command("ping")["operationTime"].time
        client[database].plants.insert_many(documents)
    options = {"database": database} | ({"start.from": "time", "start.time": before} if is_stream else {})

    def config(topic: str) -> dict[str, object]:
        return {**servers.mongo.source(), **_source("mongodb", options | {"topic.map": json.dumps({"*": topic})})}

    return _publish(servers, config, documents, lambda event: event["fullDocument"])


def create_plants(neo4j: Neo4j, load: Load) -> list[Json]:
    """In place of whatever the database holds."""
    neo4j.unregister_readers()
    neo4j.wipe()
    plants = flat_records(load)
    for rows in batched(plants, 5000):
        neo4j.run("UNWIND $rows AS row CREATE (plant:Plant) SET plant = row", rows=rows)
    return plants


def neo4j_query(servers: Servers, load: Load) -> Run:
    plants = create_plants(servers.neo4j, load)
    columns = ", ".join(f"p.{name} AS {name}" for name in plants[0])
    options = {
        "query": f"MATCH (p:Plant) WHERE p.id > $lastCheck RETURN {columns}",
        "streaming.property": "id",
        "start.from": "EARLIEST",
        "payload.mode": "COMPACT",
    }

    def config(topic: str) -> dict[str, object]:
        as_json = {"key.converter": "JsonConverter", "key.converter.schemas.enable": "false"}
        return {**servers.neo4j.source(), **_source("neo4j-query", options | {"topic": topic}), **as_json}

    return _publish(servers, config, plants, dict)


def neo4j_outbox(servers: Servers, load: Load) -> Run:
    neo4j = servers.neo4j
    plants = create_plants(neo4j, load)
    try:
        return _publish(
            servers,
            lambda topic: neo4j.source() | {f"source.topic.nodes.{topic}": "Plant"},
            plants,
            lambda event: event["payload"]["after"]["properties"],
            neo4j.await_reader,
        )
    finally:
        neo4j.unregister_readers()


SOURCES: dict[str, tuple[Source, tuple[int, int]]] = {
    "`datagen`": (datagen, (10_000, 5000)),
    "`file`": (file, (10_000, 1000)),
    "`mongodb`, snapshot": (partial(mongodb, False), (5000, 500)),
    "`mongodb`, change stream": (partial(mongodb, True), (5000, 500)),
    "`neo4j-query`": (neo4j_query, (4000, 400)),
    "`neo4j-outbox`, snapshot": (neo4j_outbox, (4000, 400)),
}


def measure(survey: Survey, servers: Servers) -> None:
    subjects = {name: Subject(partial(run, servers), counts) for name, (run, counts) in SOURCES.items()}
    survey.print_table("Source", subjects)
