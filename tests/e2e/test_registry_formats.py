"""What the registry's three converters write and read, with the official serializers on the other end."""

import json
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.common.protobuf import protobuf_to_decimal
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from stack.recode import TOPIC
from stack.registry_stand_in import message_class

ENVELOPES = {"value.converter": "JsonConverter"}
PLAIN_JSON = ENVELOPES | {"value.converter.schemas.enable": "false"}
FORMATS = ["Avro", "JsonSchema", "Protobuf"]
CONNECT = "org.apache.kafka.connect.data."


def context(headers=None):
    return SerializationContext(TOPIC, MessageField.VALUE, headers)


def struct(name, **fields):
    described = [{"field": key} | ({"type": each} if isinstance(each, str) else each) for key, each in fields.items()]
    return {"type": "struct", "name": name, "fields": described}


def envelope(schema, payload):
    return json.dumps({"schema": schema, "payload": payload}).encode()


POT = struct("shop.Pot", litres="int16") | {"optional": True}
TEXT = {"type": "string"}
PLANT = struct(
    "shop.Plant",
    id="int64",
    zone="int8",
    height="float",
    hardy="boolean",
    note=TEXT | {"optional": True},
    empty=TEXT | {"optional": True},
    photo={"type": "bytes", "default": "/w=="},
    price={"type": "bytes", "name": CONNECT + "Decimal", "parameters": {"scale": "2"}},
    sown={"type": "int32", "name": CONNECT + "Date"},
    watered={"type": "int32", "name": CONNECT + "Time"},
    sold={"type": "int64", "name": CONNECT + "Timestamp"},
    pot=POT,
    spare=POT,
    other=struct("shop.Pot", of="string"),
    rows={"type": "array", "items": {"type": "int32"}},
    names={"type": "map", "keys": TEXT, "values": TEXT},
    years={"type": "map", "keys": {"type": "int32"}, "values": {"type": "array", "items": TEXT}},
)
PAYLOAD = {"id": -(2**63), "zone": -3, "height": 0.5, "hardy": True, "note": None, "empty": "", "photo": "AP8="}
PAYLOAD |= {"price": "+x4=", "sown": -1, "watered": 61_500, "sold": -1, "pot": {"litres": 0}, "spare": None}
PAYLOAD |= {"other": {"of": "é" * 100}, "rows": [-1, 0, 300], "names": {"": "x", "fr": ""}, "years": [[0, ["a"]]]}
SOLD = datetime(1969, 12, 31, 23, 59, 59, 999_000, UTC)


def write_plant(registry, recode, name, **options):
    [result] = recode(ENVELOPES, [envelope(PLANT, PAYLOAD)], registry.converter(name, **options))
    assert result.error == ""
    assert recode(registry.converter(name), [result.written])[0].value == result.value
    return result.written.value, context(result.written.headers)


@pytest.fixture(params=["Prefix", "Header"])
def id_form(request):
    return {"value_schema_id_serializer": f"io.confluent.kafka.serializers.schema.id.{request.param}SchemaIdSerializer"}


def test_the_official_deserializer_reads_our_avro(registry, recode, id_form):
    assert AvroDeserializer(registry.client())(*write_plant(registry, recode, "Avro", **id_form)) == PAYLOAD | {
        "photo": b"\0\xff",
        "price": Decimal("-12.50"),
        "sown": date(1969, 12, 31),
        "watered": time(0, 1, 1, 500_000),
        "sold": SOLD,
        "years": [{"key": 0, "value": ["a"]}],
    }
    assert any("/schemas/guids/" in path for _, path, _ in registry.requests) == ("Header" in str(id_form))


@pytest.mark.parametrize(("decimals", "price"), [("BASE64", "+x4="), ("NUMERIC", -12.5)])
def test_the_official_deserializer_reads_and_validates_our_json(registry, recode, id_form, decimals, price):
    written = write_plant(registry, recode, "JsonSchema", decimal_format=decimals, **id_form)
    official = JSONDeserializer(None, schema_registry_client=registry.client())
    assert official(*written) == PAYLOAD | {"price": price, "years": [{"key": 0, "value": ["a"]}]}


def test_the_official_deserializer_reads_our_protobuf(registry, recode, id_form):
    written = write_plant(registry, recode, "Protobuf", **id_form)
    kind = message_class(registry.schemas[0]["schema"], "shop.Plant")
    plant = ProtobufDeserializer(kind, schema_registry_client=registry.client())(*written)
    assert (plant.id, plant.zone, plant.height, plant.hardy, plant.photo) == (-(2**63), -3, 0.5, True, b"\0\xff")
    assert [plant.HasField(name) for name in ("note", "empty", "pot", "spare")] == [False, True, True, False]
    assert (protobuf_to_decimal(plant.price), plant.sold.ToDatetime(UTC)) == (Decimal("-12.50"), SOLD)
    assert (plant.sown.year, plant.sown.day, plant.watered.minutes, plant.watered.nanos) == (1969, 31, 1, 500_000_000)
    assert (plant.other.of, plant.rows, plant.names) == ("é" * 100, PAYLOAD["rows"], PAYLOAD["names"])
    assert [(each.key, each.value) for each in plant.years] == [(0, ["a"])]


@pytest.mark.parametrize("name", FORMATS)
def test_scalars_as_keys_and_tombstones(registry, recode, name):
    for reader, content in [("String", b"pear"), ("Long", b"\xff" * 8), ("ByteArray", b"\0\xff"), ("Boolean", b"\0")]:
        plain = {"key.converter": f"{reader}Converter"}
        results = recode(plain, [content, None], registry.converter(name, "key"))
        back = recode(registry.converter(name, "key"), [each.written for each in results], plain)
        assert [each.error or each.written.value for each in back] == [content, None]
    assert list(registry.subjects) == ["plants-key"]


def test_avro_bytes_go_without_their_length(registry, recode):
    official = AvroSerializer(registry.client(), '"bytes"')(b"\0\xff", context())
    [result] = recode(registry.converter("Avro"), [official], registry.converter("Avro"))
    assert (result.value, result.written.value[5:]) == ("AP8=", official[5:])


@pytest.mark.parametrize("name", FORMATS)
def test_subjects_and_lookups(registry, recode, name):
    def write(**options):
        return recode(ENVELOPES, [envelope(POT, {"litres": 1})] * 3, registry.converter(name, **options))[-1]

    missing = write(auto_register_schemas="false")
    assert (missing.status, len(registry.requests)) == ("flaky", 1)
    assert 'not registered under the subject "plants-value"' in missing.error
    assert write(use_latest_version="true").status == write(use_schema_id=9).status == "fatal"

    write(value_subject_name_strategy="AssociatedNameStrategy")
    registry.associations[TOPIC] = "chosen"
    for strategy in ("Associated", "Record", "TopicRecord", "Topic"):
        written = write(value_subject_name_strategy=f"io.confluent.kafka.serializers.subject.{strategy}NameStrategy")
    assert list(registry.subjects) == ["plants-value", "chosen", "shop.Pot", "plants-shop.Pot"]
    for options in ({"auto_register_schemas": "false"}, {"use_latest_version": "true"}, {"use_schema_id": 1}):
        assert write(**options).written == written.written


@pytest.mark.parametrize("name", FORMATS)
def test_bytes_of_another_kind_get_advice(registry, recode, name):
    other = FORMATS[FORMATS.index(name) - 1]
    [foreign] = recode(ENVELOPES, [envelope(POT, {"litres": 1})], registry.converter(other))
    results = recode(registry.converter(name), [foreign.written, b'{"a": 1}', b"hunter2", b"", b"\0\0\0\0\x09\0"])
    assert [each.status for each in results] == ["bad record"] * 4 + ["flaky"]
    advice = [f"={other}Converter", "=JsonConverter", "StringConverter", "Unknown magic byte", "has no schema 9"]
    for result, expected in zip(results, advice, strict=True):
        assert expected in result.error
        assert "hunter2" not in result.error


@pytest.mark.parametrize("name", ["Avro", "Protobuf"])
def test_a_name_that_the_format_lacks_is_refused_or_scrubbed(registry, recode, name):
    records = [envelope(struct("my-shop.Row", **{"n.name": "string", "1$": "int32"}), {"n.name": "a", "1$": 2})]
    assert "scrub.invalid.names=true" in recode(ENVELOPES, records, registry.converter(name))[0].error
    [result] = recode(ENVELOPES, records, registry.converter(name, scrub_invalid_names="true"))
    assert recode(registry.converter(name), [result.written])[0].value == {"n_name": "a", "x1_24": 2}


@pytest.mark.parametrize(
    ("name", "kind", "schema"),
    [
        ("Protobuf", "PROTOBUF", 'syntax = "proto3"; message P { int32 id = 1; }'),
        ("JsonSchema", "JSON", {"properties": {"id": {"type": "integer"}}, "additionalProperties": False}),
    ],
)
def test_plain_json_needs_a_registered_schema(registry, recode, name, kind, schema):
    records = [b'{"id": 1}', b'{"id": "1"}', b'{"id": 1, "more": 2}']
    assert "use.latest.version=true" in recode(PLAIN_JSON, records, registry.converter(name))[0].error
    registry.register("plants-value", schema, kind)
    good, mistyped, surplus = recode(PLAIN_JSON, records, registry.converter(name, use_latest_version="true"))
    assert recode(registry.converter(name), [good.written])[0].value == {"id": 1}
    assert "at id: found a string" in mistyped.error
    assert "at more: the schema has no such" in surplus.error


SCALARS = {"double": -1e300, "float": 0.1, "int32": -(2**31), "int64": -(2**63), "uint32": 2**32 - 1}
SCALARS |= {"uint64": 2**64 - 1, "sint32": -(2**31), "sint64": 2**63 - 1, "fixed32": 2**32 - 1, "fixed64": 2**63}
SCALARS |= {"sfixed32": -1, "sfixed64": -2, "bool": True, "string": "😀"}


@pytest.mark.parametrize("syntax", ["proto2", "proto3"])
def test_every_protobuf_scalar_both_ways(registry, recode, syntax):
    label = "optional" if syntax == "proto2" else ""
    fields = (f"{label} {t} one_{t} = {n}; repeated {t} all_{t} = {n * 999};" for n, t in enumerate(SCALARS, 1))
    kind = message_class(
        f'syntax = "{syntax}"; message A {{}} message B {{ message C {{ {"".join(fields)} }} }}', "B.C"
    )
    datum = {f"one_{name}": value for name, value in SCALARS.items()}
    datum |= {f"all_{name}": [value] * 9 for name, value in SCALARS.items()}
    official = ProtobufSerializer(kind, registry.client())
    records = [official(kind(**datum), context()), official(kind(), context())]

    full, empty = recode(registry.converter("Protobuf"), records, registry.converter("Protobuf", use_schema_id=1))
    assert full.value == datum
    assert (empty.value["one_int32"], empty.value["all_bool"]) == (None if syntax == "proto2" else 0, [])
    assert [full.written.value, empty.written.value] == records
    # Two messages in a row are one, merged.
    [merged] = recode(registry.converter("Protobuf"), [records[0] + kind(**datum).SerializeToString()])
    assert merged.value["all_sint32"] == datum["all_sint32"] * 2


def test_protobuf_references_oneofs_wrappers_and_evolution(registry, recode):
    pots = 'syntax = "proto3"; package pots; message Pot { int32 litres = 1; }'
    text = """syntax = "proto3"; import "pots.proto"; import "google/protobuf/wrappers.proto";
        import "google/type/money.proto"; import "google/type/date.proto";
        message Tree { enum Kind { PEAR = 0; } Kind kind = 1; oneof place { pots.Pot pot = 2; string bed = 3; }
          Tree scion = 4; google.protobuf.Int32Value age = 5; google.type.Money cost = 6; google.type.Date day = 7; }"""
    kind = message_class(text, "Tree", {"pots.proto": pots})
    tree = kind(kind=5, pot={"litres": 3}, scion={"bed": ""}, age={}, cost={"units": 2}, day={"month": 5, "day": 1})
    records = [ProtobufSerializer(kind, registry.client())(tree, context())]

    value = recode(registry.converter("Protobuf"), records)[0].value
    assert value.pop("scion")["place_0"] == {"pot": None, "bed": ""}
    assert value == {
        "kind": "UNKNOWN_ENUM_VALUE_Kind_5",
        "place_0": {"pot": {"litres": 3}, "bed": None},
        "age": {"value": 0},
        "cost": {"currency_code": "", "units": 2, "nanos": 0},
        "day": {"year": 0, "month": 5, "day": 1},
    }
    plainer = registry.converter("Protobuf", int_for_enums="true", wrapper_for_nullables="true")
    for reader in (plainer, plainer | {"value.converter.flatten.unions": "true"}):
        [result] = recode(
            reader, records, registry.converter("Protobuf", use_latest_version="true", wrapper_for_nullables="true")
        )
        assert result.written.value == records[0]
    assert [result.value[name] for name in ("kind", "pot", "bed", "age")] == [5, {"litres": 3}, None, 0]

    newer = 'message Other {} message Tree { optional int32 sort = 1; optional string added = 9 [default = "new"]; }'
    registry.register("plants-value", newer, "PROTOBUF")
    assert recode(registry.converter("Protobuf", use_latest_version="true"), records)[0].value == {
        "sort": 5,
        "added": "new",
    }


def test_json_schema_references_unions_and_defaults(registry, recode):
    def kind(name):
        return {"type": "object", "properties": {"kind": {"const": name}, "litres": {"type": "number"}}}

    registry.register("pots", {"$defs": {"a/b": {"oneOf": [kind("clay"), kind("tin"), {"type": "string"}]}}}, "JSON")
    own = {"pot": {"$ref": "pots.json#/$defs/a~1b"}, "scion": {"$ref": "#"}, "age": {"type": "integer", "default": 1}}
    schema = {"title": "Tree", "allOf": [{"properties": own}, {"required": ["pot"]}]}
    registered = Schema(json.dumps(schema), "JSON", [SchemaReference("pots.json", "pots", 1)])
    tree = {"pot": {"kind": "tin", "litres": 2}, "scion": {"pot": "none", "age": 3.0}, "more": [1.5, {"a": 1}]}
    official = JSONSerializer(registered, registry.client())(tree, context())

    [result] = recode(registry.converter("JsonSchema", flatten_unions="true"), [official])
    assert result.value == tree | {"age": 1, "scion": tree["scion"] | {"scion": None}}
    assert (type(result.value["pot"]["litres"]), type(result.value["scion"]["age"])) == (float, int)
    results = recode(
        registry.converter("JsonSchema"), [official, *(official[:5] + each for each in (b"{}", b'{"pot": 1}', b"{"))]
    )
    assert results[0].value["pot"]["io.confluent.connect.json.OneOf.field.1"] == tree["pot"]
    for result, expected in zip(
        results[1:], ["at pot: a required", "at pot: found an integer", "invalid JSON"], strict=True
    ):
        assert expected in result.error


@pytest.mark.parametrize("name", ["Avro", "Protobuf"])
@pytest.mark.parametrize(
    ("kind", "items"), [("int32", [0, -1, 2**31 - 1]), ("int64", [-(2**63)]), ("string", ["", "é"])]
)
def test_map_entries_of_every_size_come_back(recode, registry, name, kind, items):
    keys, schema = registry.converter(name), struct("Bed", rows={"type": "map", "keys": TEXT, "values": {"type": kind}})
    beds = [{"rows": {"k" * size: item for size in (0, 1, 16, 17, 200)}} for item in items]
    written = recode(ENVELOPES, [envelope(schema, bed) for bed in beds], keys)
    assert [each.value for each in recode(keys, [each.written for each in written])] == beds


def test_a_protobuf_map_with_optional_text_keys_is_a_map_unless_a_key_is_absent(recode, registry):
    keys = registry.converter("Protobuf")
    schema = struct("Bed", rows={"type": "map", "keys": TEXT | {"optional": True}, "values": {"type": "int32"}})
    beds = [{"rows": {"a": 1, "b": 0}}, {"rows": [["a", 1], [None, 2], ["b", 3]]}]
    written = recode(ENVELOPES, [envelope(schema, bed) for bed in beds], keys)
    assert [each.value for each in recode(keys, [each.written for each in written])] == beds
