"""Records and configs for the comparison with Kafka's own transforms. In a group, every config meets every record."""

import json
import random
from typing import Any

type Json = dict[str, Any]

PACKAGE = "org.apache.kafka.connect.transforms."
V2 = {"field.syntax.version": "V2"}
TAKE_DEFAULTS = {"replace.null.with.default": "true"}


def typed(type_: str, **more: object) -> Json:
    return {"type": type_, **more}


def optional(schema: Json, **more: object) -> Json:
    return {**schema, "optional": True, **more}


def struct(fields: dict[str, Json], **more: object) -> Json:
    return typed("struct", fields=[{**schema, "field": name} for name, schema in fields.items()], **more)


def logical(type_: str, name: str, **more: object) -> Json:
    return typed(type_, name=f"org.apache.kafka.connect.data.{name}", version=1, **more)


STRING, INT32, INT64, DOUBLE = typed("string"), typed("int32"), typed("int64"), typed("double")
DATE, TIME, TIMESTAMP = logical("int32", "Date"), logical("int32", "Time"), logical("int64", "Timestamp")
DECIMAL = logical("bytes", "Decimal", parameters={"scale": "2"})
ARRAY, MAP = typed("array", items=INT32), typed("map", keys=STRING, values=INT32)


def envelope(payload: object, schema: Json | None = None) -> str | None:
    return None if payload is None and schema is None else json.dumps({"schema": schema, "payload": payload})


def record(payload: object, schema: Json | None = None, **more: object) -> Json:
    place = {"topic": "shop.orders", "partition": 3, "offset": 41, "timestamp": 1709288100123}
    return place | {"key": envelope("k"), "value": envelope(payload, schema), "headers": [], **more}


def as_key(each: Json) -> Json:
    return each | {"key": each["value"], "value": each["key"]}


def chain(*steps: tuple[str, Json]) -> Json:
    """Each step is a transform's short name and its options."""
    config = {"transforms": ",".join(f"t{index}" for index in range(len(steps)))}
    for index, (name, options) in enumerate(steps):
        config |= {f"transforms.t{index}.{key}": value for key, value in {"type": PACKAGE + name, **options}.items()}
    return config


def alone(name: str, *variants: Json) -> list[Json]:
    return [chain((name, options)) for options in variants]


def if_matched(predicate: str, options: Json, negate: str) -> Json:
    config = chain(("Filter", {"predicate": "p", "negate": negate})) | {"predicates": "p"}
    settings = {"type": f"{PACKAGE}predicates.{predicate}", **options}
    return config | {f"predicates.p.{key}": value for key, value in settings.items()}


# fmt: off
SCALARS: list[tuple[object, Json | None]] = [
    *((each, None) for each in (
        True, False, 0, 1, -1, 127, 128, 300, -32769, 2**31, 2**53 + 1, 2**63 - 1, -(2**63),
        0.0, 0.5, -1.9, 0.1, 100.0, 0.001, 0.00012, 9999999.0, 1e7, 123456.789, 300.7, 3e9, -3e9, 1e19, 1.5e300,
        "", "1", "+1", "-0", "+-1", "007", "128", " 1", "1.0", "1e3", ".5", "5.", "1.5f", "2D", " 2.5 ",
        "0x10", "0x1p4", "NaN", "-Infinity", "inf", "nan", "1e999", "1e", "9223372036854775808",
        "true", "TRUE", "False", "yes", "é", None, [1], {}, {"x": 1},
    )),
    (True, typed("boolean")), (-5, typed("int8")), (300, typed("int16")), (70000, INT32), (2**40, INT64),
    (0.1, typed("float")), (16777216.0, typed("float")), (0.1, DOUBLE), ("12", STRING), ("AQID", typed("bytes")),
    (19783, DATE), (36900123, TIME), (0, TIME), (1709288100123, TIMESTAMP), (1709251200000, TIMESTAMP),
    ("MDk=", DECIMAL), ("z8c=", DECIMAL), ("AQAAAAAAAAAAAAE=", DECIMAL),
    (None, optional(INT32)), (None, optional(INT32, default=7)), (None, optional(STRING, default="true")),
    (None, optional(TIMESTAMP)), (None, optional(DATE, default=97)), (None, optional(ARRAY)),
    (5, typed("int32", default=30, name="Count", version=2, doc="How many", parameters={"unit": "kg"})),
    ([1, 2], ARRAY), ({"x": 1}, MAP), ({"x": 1}, struct({"x": INT32})),
]
# fmt: on
WHOLES = [record(*each) for each in SCALARS]
IN_FIELD = [record({"f": value, "z": 1}, schema and struct({"f": schema, "z": INT32})) for value, schema in SCALARS]

ADDRESS = struct({"city": STRING, "zip": optional(INT32, default=1000)}, name="Address")
USER_FIELDS = {"id": INT64, "name": optional(STRING, default="nobody"), "a.b": optional(INT32), "home": ADDRESS}
USER_SCHEMA = struct(USER_FIELDS, name="User", version=3, doc="A user", parameters={"origin": "crm"})
USER = {"id": 7, "name": "Ada", "a.b": 1, "home": {"city": "Oslo", "zip": 150}}
SPARSE = {"id": 8, "name": None, "a.b": None, "home": {"city": "Rome", "zip": None}}
SHAPES = [
    *(record(payload, schema) for payload in (USER, SPARSE) for schema in (None, USER_SCHEMA, optional(USER_SCHEMA))),
    record(None),
    record(None, optional(USER_SCHEMA)),
    record(None, optional(STRING)),
    record({}),
    record({}, struct({})),
    record("text"),
    record("text", STRING),
    record([USER]),
    record({"id": 1}, MAP),
    record({"id": None, "home": None}),
    record({"home": "Oslo"}),
    record({"home": "Oslo"}, struct({"home": STRING})),
    record({"home": {}, "": {"x": {"": {"y": [{"z": 1}]}}}}),
    record({"id": 1, "home": None}, struct({"id": INT64, "home": optional(ADDRESS)})),
    record({"id": 1, "tags": {"x": 1}}, struct({"id": INT64, "tags": MAP})),
    record({"home": {"city": "a"}, "home.city": "b"}, struct({"home": ADDRESS, "home.city": STRING})),
    record(None, value='{"schema": null, "payload": {"id": 1, "home": {"old": 1}, "id": 2, "home": {"zip": 3}}}'),
    record(USER, timestamp=-1),
    record(USER, USER_SCHEMA, timestamp=-1),
    record(USER, partition=-1, offset=-1),
    record(USER, USER_SCHEMA, partition=-1, offset=-1),
    record(USER, headers=[["h", "1"], ["trace", None], ["h", "two"]]),
]

PLACES = {"topic.field": "t", "partition.field": "p?", "timestamp.field": "at"}
FIELD_OPTIONS: dict[str, list[Json]] = {
    "Cast": [{"spec": "id:string, name : string,a.b:FLOAT64,gone:int8"}, {"spec": "name:string"} | TAKE_DEFAULTS],
    "ExtractField": [
        *({"field": name} for name in ("id", "name", "home", "a.b", "gone", "home.city")),
        *({"field": path} | V2 for path in ("id", "home.city", "home.zip", "home.gone", "`a.b`", "a.b", "id.x", ".x.")),
        {"field": "name"} | TAKE_DEFAULTS,
        {"field": "home.zip"} | V2 | TAKE_DEFAULTS,
    ],
    "Flatten": [each | TAKE_DEFAULTS for each in ({}, {"delimiter": "__"}, {"delimiter": ""})],
    "HeaderFrom": [
        {"fields": fields, "headers": "h,other", "operation": operation} | nulls
        for fields in ("id,name", "id,id", "a.b,gone")
        for operation in ("move", "copy")
        for nulls in ({}, TAKE_DEFAULTS)
    ],
    "HoistField": [{"field": "line"}, {"field": "a.b"}],
    "InsertField": [
        PLACES,
        PLACES | TAKE_DEFAULTS,
        {"offset.field": "o!"},
        {"timestamp.field": "at!", "partition.field": "p!", "topic.field": "t!"},
        {"timestamp.field": "id"},
        {"static.field": "origin", "static.value": "42"},
        {"static.field": "name!", "static.value": ""},
    ],
    "MaskField": [
        {"fields": "id,name,gone"},
        {"fields": "home"},
        {"fields": "name,a.b", "replacement": "9"} | TAKE_DEFAULTS,
    ],
    "ReplaceField": [
        {},
        {"exclude": "id,gone"},
        {"exclude": "id"} | TAKE_DEFAULTS,
        {"include": "name,home,id", "exclude": "id"},
        {"include": "id", "renames": "id:key,name:alias"},
        {"renames": "id:name,name:id"},
        {"exclude": "name", "renames": "a.b:x.y"},
    ],
    "SetSchemaMetadata": [{"schema.name": "Person"}, {"schema.version": "9"} | TAKE_DEFAULTS],
    "TimestampConverter": [
        {"field": "id", "target.type": "string", "format": "yyyy-MM-dd HH:mm:ss.SSS"},
        {"field": "id", "target.type": "unix", "unix.precision": "seconds"} | TAKE_DEFAULTS,
    ],
}


def field_configs(side: str) -> list[Json]:
    return [config for name, variants in FIELD_OPTIONS.items() for config in alone(f"{name}${side}", *variants)]


CAST_TYPES = ("int8", "int16", "int32", "int64", "float32", "float64", "boolean", "string")
PRECISIONS = ("seconds", "milliseconds", "microseconds", "nanoseconds")
TO_MILLIS = ("TimestampConverter$Value", {"field": "f", "target.type": "unix"})

_random = random.Random(1)
# fmt: off
MOMENTS = [
    0, -1, 999, 43_200_000, 951_782_400_000, 1703980800000, 1704067199999, 1735430400000, 1609459200000,
    -12212553600000, 253402300799999, 253402300800000,
    *(_random.randrange(-(2 ** min(bits, 43)), 2**bits) for bits in (41, 43, 46) for _ in range(25)),
]
WRITTEN_FORMATS = [
    "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "G y yy yyyyy M MM MMM MMMM L LLL d dd D DDD",
    "E EEEE u F a k kk K h hh H m s S SSSSSS", "z zzzz Z X XX", "'It''s' h 'o''clock', ''é",
]
READ_FORMATS = {
    "yyyy-MM-dd": ["2024-03-01", "1582-10-15", "2024-3-1", " 2024- 03-01", "2024-03-01 ",
                   "2024/03/01", "2024-03", "", "x"],
    "yyyyMMddHHmmss": ["20240301101500", "2024030110150", "202403011015", "2024 301101500"],
    "yyyy-MM-dd'T'HH:mm:ss.SSSXXX": [f"2024-03-01T10:15:00.{end}" for end in (
        "123Z", "001Z", "123+02:00", "123-09:30", "123+0200", "123+24:00", "123")],
    "yyyy-MM-dd HH:mmX": ["2024-03-01 10:15+02"],
    "yyyy-MM-dd HH:mmXX": ["2024-03-01 10:15+0230", "2024-03-01 10:15+02"],
    "EEE, dd MMM yyyy HH:mm:ss Z": [f"Fri, 01 {rest}" for rest in (
        "Mar 2024 10:15:00 +0200", "march 2024 10:15:00 GMT", "MAR 2024 10:15:00 GMT-2:30", "Mar 2024 10:15:00 UTC",
        "Mar 2024 10:15:00 GMT+10:00", "Mar 2024 10:15:00 +02:00", "03 2024 10:15:00 +0000", "Mar 2024 10:15:00 Z")],
    "M/d/yy h:mm a": ["3/1/24 12:05 AM", "3/1/99 12:05 pm", "3/1/2024 1:05 PM", "3/1/24 1:05"],
    "yyyy DDD kk": ["2024 061 24", "2024 366 01"],
    "G yyyy KK": ["AD 2024 11", "AD 2024 00"],
    "yyyy a": ["2024 AM", "2024 PM"],
    "HH:mm:ss": ["10:15:00", "23:59:59"],
}
TOPICS = [record(1, topic=topic) for topic in ("shop.orders", "shop.orders.eu", "orders", "a-b_c")]
HEADED = [record(1, headers=each) for each in ([], [["a", "1"], ["b", None], ["a", "x"], ["A", "2.5"]], [["b", ""]])]
# fmt: on

GROUPS = {
    "values": (SHAPES, field_configs("Value")),
    "keys": ([as_key(each) for each in SHAPES], field_configs("Key")),
    "value to key": (
        SHAPES,
        alone("ValueToKey", {"fields": "id"}, {"fields": "name,home,a.b"}, {"fields": "name"} | TAKE_DEFAULTS),
    ),
    "casts of a field": (IN_FIELD, alone("Cast$Value", *({"spec": f"f:{type_}"} for type_ in CAST_TYPES))),
    "casts of the whole": (WHOLES, alone("Cast$Value", *({"spec": type_} for type_ in CAST_TYPES))),
    "masks": (
        IN_FIELD,
        alone(
            "MaskField$Value", {"fields": "f"}, *({"fields": "f", "replacement": each} for each in ("***", "300.25"))
        ),
    ),
    "other types in fields": (
        IN_FIELD,
        [chain(("Flatten$Value", TAKE_DEFAULTS)), chain(("ExtractField$Value", {"field": "f"})), chain(TO_MILLIS)],
    ),
    "time types": (
        [
            record({"f": value}, schema and struct({"f": schema}))
            for value in (1709288100123, -1709288100123, 0, 1709288100123456789)
            for schema in (None, INT64)
        ]
        + [
            record({"f": value}, struct({"f": schema}))
            for value, schema in SCALARS
            if schema in (DATE, TIME, TIMESTAMP)
        ],
        [
            # Kafka's JsonConverter cannot write a time that has no schema.
            chain(
                ("TimestampConverter$Value", {"field": "f", "target.type": target, "unix.precision": unit}), TO_MILLIS
            )
            for target in ("unix", "Time", "Timestamp")
            for unit in PRECISIONS
        ],
    ),
    "time schemas": (
        [each for each in WHOLES if '"schema": null' not in (each["value"] or "")],
        alone("TimestampConverter$Value", *({"target.type": each} for each in ("unix", "Date", "Time", "Timestamp"))),
    ),
    "written times": (
        [record(each) for each in MOMENTS],
        alone("TimestampConverter$Value", *({"target.type": "string", "format": each} for each in WRITTEN_FORMATS)),
    ),
    "weeks": (
        [record(each) for each in MOMENTS if each >= 0],
        alone("TimestampConverter$Value", {"target.type": "string", "format": "YYYY YY w W"}),
    ),
    **{
        f"times read as {format_}": (
            [record(each) for each in texts],
            alone("TimestampConverter$Value", {"target.type": "unix", "format": format_}),
        )
        for format_, texts in READ_FORMATS.items()
    },
    "routers": (
        [*TOPICS, record(None), record(1, timestamp=-1), record(1, timestamp=0)],
        alone(
            "RegexRouter",
            *(
                {"regex": regex, "replacement": replacement}
                for regex, replacement in (
                    (".*", "all"),
                    ("orders", "x"),
                    (r"shop\.(\w+)(\.eu)?", "$2$1-$0"),
                    ("(.*)", r"$10\$1\\"),
                    (r"(?<first>[^.]+)\..*", "${first}"),
                    ("(.*?)", "pre-$1"),
                    ("shop|shop.orders", "x"),
                    ("(?i)ORDERS", "y"),
                )
            ),
        )
        + alone("TimestampRouter", {}, {"topic.format": "${timestamp}/$x${timestamp}", "timestamp.format": "YYYY.ww"}),
    ),
    "headers": (
        HEADED,
        alone("DropHeaders", {"headers": "a"}, {"headers": "b,c,A"})
        + alone(
            "InsertHeader",
            *(
                {"header": "a", "value.literal": each}
                for each in ("text", "", "42", "1.5", "true", "null", "2024-03-01", "2024-03-01T10:15:00.000Z", "[1,2]")
            ),
        ),
    ),
    "predicates": (
        [*TOPICS, *HEADED, record(None), record(None, optional(STRING)), record(1, key=None)],
        [chain(("Filter", {}))]
        + [
            if_matched(name, options, negate)
            for name, options in (
                ("TopicNameMatches", {"pattern": r"shop\.\w+"}),
                ("HasHeaderKey", {"name": "b"}),
                ("RecordIsTombstone", {}),
            )
            for negate in ("false", "true")
        ],
    ),
    "chains": (
        SHAPES,
        [
            chain(
                ("ValueToKey", {"fields": "id"}),
                ("ExtractField$Key", {"field": "id"}),
                ("Cast$Key", {"spec": "string"}),
            ),
            chain(
                ("HoistField$Value", {"field": "user"}),
                ("InsertField$Value", PLACES),
                ("Flatten$Value", {"delimiter": "_"} | TAKE_DEFAULTS),
                ("ReplaceField$Value", {"renames": "user_id:id"}),
                ("MaskField$Value", {"fields": "user_name"}),
            ),
        ],
    ),
}


def _reading(format_: str, text: str) -> tuple[Json, Json]:
    return chain(("TimestampConverter$Value", {"target.type": "unix", "format": format_})), record(text)


def _casting(type_: str, value: object) -> tuple[Json, Json]:
    return chain(("Cast$Value", {"spec": type_})), record(value)


_NAMELESS = record({"name": None}, struct({"name": optional(STRING, default="nobody")}))
BAD = "a bad record"
# What docs/migration.md lists: a config and a record, then Kafka's payload and Graft's, with all options as they come.
DIFFERENCES: list[tuple[tuple[Json, Json], object, object]] = [
    (_casting("int8", 300), 44, BAD),
    (_casting("int32", 3e9), 2**31 - 1, BAD),
    (_casting("float32", 1e300), "Infinity", BAD),
    (_casting("boolean", "yes"), False, BAD),
    (_reading("yyyy-MM-dd", "1970-02-30"), 60 * 86_400_000, BAD),
    (_reading("HH:mm", "25:00"), 25 * 3_600_000, BAD),
    (_reading("HH:mmX", "02:30+0230"), 1_800_000, BAD),
    (_reading("hh:mm", "12:30"), 1_800_000, BAD),
    (_reading("ss.SSSSSS", "01.123456"), 124_456, 1123),
    (_reading("ss.SSS", "01.5"), 1005, 1500),
    (_reading("yyyy-MM-dd", "0001-01-01"), -62135769600000, -62135596800000),
    *(
        ((chain(step), _NAMELESS), {"name": "nobody"}, {"name": None})
        for step in (("ReplaceField$Value", {}), ("Flatten$Value", {}), ("Cast$Value", {"spec": "name:string"}))
    ),
]

REFUSED = [
    *alone("Cast$Value", {}, *({"spec": each} for each in ("a:date", "a:bytes", "int8,a:int8", "a:b:int8", "a:", ","))),
    *alone("DropHeaders", {}),
    *alone(
        "ExtractField$Value",
        {},
        {"field": "`a"} | V2,
        {"field": "`a\\`"} | V2,
        {"field": "a", "field.syntax.version": "V3"},
    ),
    *alone("HeaderFrom$Value", {"fields": "a,b", "headers": "a", "operation": "copy"}, {"fields": "a", "headers": "a"}),
    *alone("HoistField$Value", {}),
    *alone("InsertField$Value", {}, {"static.field": "a"}),
    *alone("InsertHeader", {"header": "a"}, {"value.literal": "a"}),
    *alone("MaskField$Value", {}, {"fields": "a", "replacement": ""}),
    *alone("RegexRouter", {"regex": "(", "replacement": "a"}, {"regex": "a"}),
    *alone("ReplaceField$Value", {"renames": "a"}, {"renames": "a:b:c"}),
    *alone("SetSchemaMetadata$Value", {}, {"schema.version": "x"}, {"schema.version": "3000000000"}),
    *alone(
        "TimestampConverter$Value",
        {},
        {"target.type": "instant"},
        {"target.type": "unix", "unix.precision": "days"},
        *({"target.type": "string", "format": each} for each in ("", "yyyyTHH", "'open", "XXXX")),
    ),
    *alone("ValueToKey", {}),
    if_matched("TopicNameMatches", {"pattern": "["}, "false"),
    if_matched("HasHeaderKey", {"name": ""}, "false"),
]
