"""Every decoder with every graph sink."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from bench.check import expected_lines, gremlin_lines, mismatch, neo4j_lines
from bench.contenders import Run, drain
from bench.wide.feeds import FEEDS, Feed
from bench.wide.servers import Servers
from bench.wide.survey import Load, Subject, Survey
from stack.neo4j_client import Neo4j
from stack.neptune_front import NeptuneFront

# The labels and properties by which decoders and sinks know elements.
BOOKKEEPING = ("SourceEvent", "sourceId", "Document", "_key", "_held", "~id")


@dataclass
class Target:
    connection: Mapping[str, str]
    prepare: Callable[[Feed], object]
    read: Callable[[], Counter[str]]
    env: Mapping[str, str] = field(default_factory=dict)


def _run(servers: Servers, target: Target, make_feed: Callable[[Load], Feed], load: Load) -> Run:
    feed, topic = make_feed(load), servers.kafka.create_topic()
    servers.kafka.produce(topic, feed.records)
    target.prepare(feed)
    with servers.bench.new_worker(env=target.env) as worker:
        run = drain(servers.kafka, worker, {**target.connection, **feed.config}, topic, len(feed.records))
    run.graph_difference = mismatch(expected_lines(feed.expected), target.read())
    return run


def _measure(survey: Survey, servers: Servers, title: str, target: Target, counts: tuple[int, int]) -> None:
    subjects = {}
    for name, feed in FEEDS.items():
        # A document is three times the elements.
        share = 3 if name == "document" else 1
        own_counts = (counts[0] // share, counts[1] // share)
        subjects[f"`{name}`"] = Subject(partial(_run, servers, target, feed), own_counts, needs_warm_up=True)
    # The server compiles its own code as it runs, and the first row would pay for that.
    for name, subject in list(survey.chosen(subjects).items())[:1]:
        survey.attempt(name, partial(subject.run, survey.loads(False, subject.counts[0])[1]))
    survey.print_table(title, subjects)


def _neo4j_target(neo4j: Neo4j) -> Target:
    constrained: list[object] = [None]

    # A change of the schema would have the server compile every statement again.
    def prepare(feed: Feed) -> None:
        neo4j.delete_data()
        if constrained != [feed.keys]:
            constrained[0] = feed.keys
            neo4j.wipe()
            for label, key in feed.keys:
                neo4j.require_unique(label, key)

    return Target(neo4j.connection(), prepare, partial(neo4j_lines, neo4j, BOOKKEEPING))


def measure_neo4j(survey: Survey, servers: Servers) -> None:
    _measure(survey, servers, "Into Neo4j", _neo4j_target(servers.neo4j), (4000, 400))


def measure_gremlin(survey: Survey, servers: Servers) -> None:
    gremlin = servers.gremlin
    target = Target(gremlin.connection(), lambda _: gremlin.wipe(), partial(gremlin_lines, gremlin, BOOKKEEPING))
    _measure(survey, servers, "Into Gremlin Server", target, (500, 60))


def measure_opencypher(survey: Survey, servers: Servers) -> None:
    """The stand-in finds an id by reading every node, so the counts are low, and only the worker's CPU says much."""
    neo4j = servers.neo4j
    neo4j.wipe()
    with NeptuneFront(servers.folder / "tls", servers.gremlin, neo4j.server.port) as front:
        read = partial(neo4j_lines, neo4j, BOOKKEEPING)
        target = Target(
            front.connection("neptune-opencypher"), lambda _: neo4j.delete_data(), read, front.environment()
        )
        _measure(survey, servers, "Into openCypher's stand-in", target, (60, 24))
