"""Each transform and predicate, on the way from Kafka to a file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, partial

from bench.contenders import Run
from bench.cost import topic_cost
from bench.wide.records import Json, difference, nested_records, schema_of
from bench.wide.servers import Servers
from bench.wide.survey import Load, Subject, Survey
from stack.kafka_client import Record

COUNTS = (8000, 800)
STAMP = 1_700_000_000_000

# From a record, as the file sink shows it, to the parts that differ in each record that is made of it.
type Effect = Callable[[Json], list[Json]]


@dataclass
class Case:
    keys: Mapping[str, object]
    effect: Effect
    has_schema: bool = False


def _keys(kind: str, options: Mapping[str, object], alias: str = "t") -> dict[str, object]:
    return {"transforms": alias} | {f"transforms.{alias}.{k}": v for k, v in {"type": kind, **options}.items()}


def _filter(predicate: str, options: Mapping[str, object]) -> dict[str, object]:
    own = {f"predicates.p.{key}": value for key, value in {"type": predicate, **options}.items()}
    return _keys("Filter", {"predicate": "p"}) | {"predicates": "p"} | own


def _without(value: Json, *names: str) -> Json:
    return {name: each for name, each in value.items() if name not in names}


def _value(change: Callable[[Json], object]) -> Effect:
    return lambda record: [{"value": change(record["value"])}]


def _day(millis: int) -> str:
    return datetime.fromtimestamp(millis // 1000, UTC).date().isoformat()


def _unchanged(_: Json) -> list[Json]:
    return [{}]


_CAST = Case(_keys("Cast$Value", {"spec": "id:string"}), _value(lambda v: v | {"id": str(v["id"])}))
CASES = {
    "No transform": Case({}, _unchanged),
    "`Cast`": _CAST,
    "`DropHeaders`": Case(_keys("DropHeaders", {"headers": "by"}), lambda _: [{"headers": {}}]),
    "`ExtractField`": Case(_keys("ExtractField$Value", {"field": "site"}), _value(lambda v: v["site"])),
    "`Flatten`": Case(
        _keys("Flatten$Value", {}),
        _value(lambda v: _without(v, "site") | {f"site.{name}": each for name, each in v["site"].items()}),
    ),
    "`HeaderFrom`": Case(
        _keys("HeaderFrom$Value", {"fields": "kind", "headers": "sort", "operation": "move"}),
        lambda r: [{"value": _without(r["value"], "kind"), "headers": r["headers"] | {"sort": r["value"]["kind"]}}],
    ),
    "`HoistField`": Case(_keys("HoistField$Value", {"field": "plant"}), _value(lambda v: {"plant": v})),
    "`InsertField`": Case(_keys("InsertField$Value", {"offset.field": "at"}), _value(lambda v: v | {"at": v["id"]})),
    "`InsertHeader`": Case(
        _keys("InsertHeader", {"header": "via", "value.literal": "gate"}),
        lambda r: [{"headers": r["headers"] | {"via": "gate"}}],
    ),
    "`MaskField`": Case(_keys("MaskField$Value", {"fields": "name"}), _value(lambda v: v | {"name": ""})),
    "`RegexRouter`": Case(
        _keys("RegexRouter", {"regex": "topic-(.*)", "replacement": "bed-$1"}),
        lambda r: [{"topic": r["topic"].replace("topic-", "bed-")}],
    ),
    "`ReplaceField`": Case(
        _keys("ReplaceField$Value", {"exclude": "kind", "renames": "name:title"}),
        _value(lambda v: _without(v, "kind", "name") | {"title": v["name"]}),
    ),
    "`SplitArray`": Case(
        _keys("SplitArray", {"field": "tags"}),
        lambda r: [{"value": r["value"] | {"tags": tag}} for tag in r["value"]["tags"]],
    ),
    "`TimestampConverter`": Case(
        _keys("TimestampConverter$Value", {"field": "planted", "target.type": "string", "format": "yyyy-MM-dd"}),
        _value(lambda v: v | {"planted": _day(v["planted"])}),
    ),
    "`TimestampRouter`": Case(
        _keys("TimestampRouter", {}), lambda r: [{"topic": f"{r['topic']}-{_day(r['timestamp']).replace('-', '')}"}]
    ),
    "`ValueToKey`": Case(_keys("ValueToKey", {"fields": "id"}), lambda r: [{"key": {"id": r["value"]["id"]}}]),
    "`Filter`, `HasHeaderKey`": Case(_filter("HasHeaderKey", {"name": "by"}), lambda r: [] if r["headers"] else [{}]),
    "`Filter`, `RecordIsTombstone`": Case(_filter("RecordIsTombstone", {}), _unchanged),
    "`Filter`, `TopicNameMatches`": Case(_filter("TopicNameMatches", {"pattern": ".*-old"}), _unchanged),
    "No transform, with a schema": Case({}, _unchanged, has_schema=True),
    "`Cast`, with a schema": Case(_CAST.keys, _CAST.effect, has_schema=True),
    "`SetSchemaMetadata`, with a schema": Case(
        _keys("SetSchemaMetadata$Value", {"schema.name": "Plant"}), _unchanged, has_schema=True
    ),
}


def measure(survey: Survey, servers: Servers) -> None:
    @cache
    def backlog(load: Load, has_schema: bool) -> tuple[str, list[Json]]:
        # Their timestamps are old.
        topic, values = servers.kafka.create_topic(config={"retention.ms": "-1"}), nested_records(load)
        shown: list[Json] = [
            {"topic": topic, "partition": 0, "offset": at, "timestamp": STAMP + at, "key": f"k{at}", "value": value}
            | {"headers": {} if at % 4 else {"by": "north"}}
            for at, value in enumerate(values)
        ]
        envelope = {"schema": schema_of(values[0])}
        sent = ((envelope | {"payload": each["value"]} if has_schema else each["value"], each) for each in shown)
        servers.kafka.produce(topic, (Record(v, r["key"], r["headers"], timestamp=r["timestamp"]) for v, r in sent))
        return topic, shown

    def run(case: Case, load: Load) -> Run:
        topic, records = backlog(load, case.has_schema)
        converter = {"value.converter": "JsonConverter", "value.converter.schemas.enable": case.has_schema}
        cost, found = topic_cost(servers.bench, {"sink.format": "json-record", **converter, **case.keys}, topic)
        cost.graph_difference = difference(found, [each | part for each in records for part in case.effect(each)])
        return cost

    # The first row also warms the broker up.
    subjects = {name: Subject(partial(run, case), COUNTS, not case.keys) for name, case in CASES.items()}
    survey.print_table("Transform", subjects)
