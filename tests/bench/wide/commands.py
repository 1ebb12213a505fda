"""`graft preview` and `graft verify`, from their start to their end."""

import json
from functools import partial

from bench.contenders import Run
from bench.cost import command_cost
from bench.wide import feeds
from bench.wide.records import difference
from bench.wide.servers import Servers
from bench.wide.sources import create_plants
from bench.wide.survey import Load, Subject, Survey
from stack.live_copy import LiveCopy


def offline_config(feed: feeds.Feed) -> dict[str, str]:
    sink = {"sink": "neo4j", "sink.endpoint": "bolt://localhost:7687", "sink.username": "u", "sink.password": "secret"}
    return {"name": "plants", "connector.class": "GraftSink", "topics": "plants", **sink, **feed.config}


def preview_difference(outcome: dict[str, dict[str, list[dict[str, object]]]], feed: feeds.Feed) -> str | None:
    graph = outcome["graph"]
    found, expected = (
        sorted(json.dumps(each, sort_keys=True) for each in properties)
        for properties in (
            [each["properties"] for each in graph["nodes"] + graph["relationships"]],
            feed.expected.entities.values(),
        )
    )
    return difference(found, expected)


def preview(servers: Servers, load: Load) -> Run:
    feed, config, samples = feeds.pattern(load), servers.folder / "plants.json", servers.folder / "plants.jsonl"
    config.write_text(json.dumps({"name": "plants", "config": offline_config(feed)}))
    samples.write_text("".join(json.dumps(record) + "\n" for record in feed.records))
    run, printed = command_cost(["preview", "--json", config, samples], load.records)
    run.graph_difference = preview_difference(json.loads(printed), feed)
    return run


def verify(servers: Servers, load: Load) -> Run:
    """Of a copy in Gremlin Server."""
    neo4j, topic = servers.neo4j, servers.kafka.create_topic()
    create_plants(neo4j, load)
    servers.gremlin.wipe()
    with servers.bench.new_worker() as worker:
        copy = LiveCopy(servers.kafka, worker, neo4j, {f"source.topic.nodes.{topic}": "Plant"})
        sink = copy.add_sink(servers.gremlin.connection(), topic)
        copy.await_caught_up(timeout=120)
    run, printed = command_cost(["verify", "--json", *copy.files(sink)], load.records)
    neo4j.unregister_readers()
    report = json.loads(printed)
    if not report["clean"] or sum(report["totals"]["source"].values()) != load.records:
        run.graph_difference = str(report["totals"])
    return run


def measure(survey: Survey, servers: Servers) -> None:
    subjects = {
        "`graft preview`": Subject(partial(preview, servers), (2000, 200)),
        "`graft verify`": Subject(partial(verify, servers), (2000, 200)),
    }
    survey.print_table("Command", subjects)
