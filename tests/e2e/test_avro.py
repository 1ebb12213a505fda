"""The Avro codec against fastavro."""

import base64
import io
import json
import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import fastavro
import pytest

PLAIN_JSON = {"value.converter": "JsonConverter", "value.converter.schemas.enable": "false"}


def framed(schema_id, schema, datum):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, datum)
    return b"\0" + schema_id.to_bytes(4) + out.getvalue()


def decoded(registry, result, reader_schema=None):
    assert result.error == ""
    schema = json.loads(registry.schemas[int.from_bytes(result.written.value[1:5]) - 1]["schema"])
    body = io.BytesIO(result.written.value[5:])
    datum = fastavro.schemaless_reader(body, schema, reader_schema)
    assert body.read() == b""
    return datum


def record(name, /, **fields):
    """A field is its type, or a tuple of its type and its default."""
    described = [
        {"name": key} | ({"type": each[0], "default": each[1]} if isinstance(each, tuple) else {"type": each})
        for key, each in fields.items()
    ]
    return {"type": "record", "name": name, "fields": described}


def as_json(datum):
    """As Graft prints it."""
    match datum:
        case dict():
            return {name: as_json(each) for name, each in datum.items()}
        case list():
            return [as_json(each) for each in datum]
        case bytes():
            return base64.b64encode(datum).decode()
        case Decimal():
            return json.loads(f"{datum:f}")
        case datetime():
            return f"{datum.date()}T{as_json(datum.time())}"
        case time():
            return datum.isoformat("milliseconds" if datum.microsecond else "seconds")
        case date():
            return datum.isoformat()
    return datum


class RandomTypes:
    """Each type comes with a function that makes data of it."""

    def __init__(self, seed):
        self.random, self.named = random.Random(seed), []

    def name(self):
        return f"{self.random.choice(['a', 'a.b', 'c'])}.N{self.random.getrandbits(40)}"

    def signed(self, bits):
        limit = 1 << self.random.choice([bits - 1, self.random.randrange(bits)])
        return self.random.choice([-limit, limit - 1, self.random.randrange(-limit, limit)])

    def text(self):
        return "".join(self.random.choices('ab"\\\0é€😀', k=self.random.choice([0, 1, 5, 70])))

    def leaves(self):
        pick, scale, size = self.random, self.random.randrange(6), self.random.randrange(1, 20)
        decimal = {"logicalType": "decimal", "precision": 19, "scale": scale}

        def logical(base, name):
            return {"type": base, "logicalType": name}

        def moment():
            return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=self.signed(44))

        return [
            ("boolean", lambda: pick.random() < 0.5),
            ("int", lambda: self.signed(32)),
            ("long", lambda: self.signed(64)),
            ("float", lambda: self.signed(12) / 8),
            ("double", lambda: pick.uniform(-1, 1) * 10 ** pick.randrange(-300, 300)),
            ("string", self.text),
            ("bytes", lambda: pick.randbytes(pick.choice([0, 3, 200]))),
            ({"type": "fixed", "name": self.name(), "size": size}, lambda: pick.randbytes(size)),
            ({"type": "enum", "name": self.name(), "symbols": list("XYZ")}, lambda: pick.choice("XYZ")),
            ({"type": "bytes"} | decimal, lambda: Decimal(self.signed(63)).scaleb(-scale)),
            (
                {"type": "fixed", "name": self.name(), "size": 9} | decimal,
                lambda: Decimal(self.signed(63)).scaleb(-scale),
            ),
            (logical("int", "date"), lambda: moment().date()),
            (logical("int", "time-millis"), lambda: moment().time()),
            (logical("long", "timestamp-millis"), moment),
        ]

    def any(self, depth):
        kind = self.random.choice(["leaf", "leaf", "array", "map", "record", "nullable", "union", "again"])
        if depth == 0 or kind == "leaf" or (kind == "again" and not self.named):
            return self.random.choice(self.leaves())
        if kind == "again":
            return self.random.choice(self.named)
        if kind == "record":
            return self.record(depth - 1)
        if kind == "union":
            return self.union(
                [self.leaves()[index] for index in self.random.sample([0, 2, 4, 5, 6], 2)] + [self.record(0)]
            )
        schema, make = self.any(depth - 1)
        if kind == "nullable":
            return (schema, make) if isinstance(schema, list) else self.union([(schema, make), ("null", lambda: None)])
        if kind == "array":
            return {"type": "array", "items": schema}, lambda: [make() for _ in range(self.random.randrange(4))]
        return {"type": "map", "values": schema}, lambda: {self.text(): make() for _ in range(self.random.randrange(4))}

    def union(self, branches):
        self.random.shuffle(branches)
        return [schema for schema, _ in branches], lambda: self.random.choice(branches)[1]()

    def record(self, depth):
        fields = {f"f{index}": self.any(depth) for index in range(self.random.randrange(6))}
        schema = {"type": "record", "name": self.name()}
        schema["fields"] = [{"name": name, "type": each} for name, (each, _) in fields.items()]
        self.named.append((schema["name"], lambda: {name: make() for name, (_, make) in fields.items()}))
        return schema, self.named[-1][1]


def test_random_schemas_agree_with_fastavro(registry, recode):
    for seed in range(100):
        schema, make = RandomTypes(seed).record(3)
        schema_id, data = registry.register(f"random-{seed}", schema), [make() for _ in range(5)]
        records = [framed(schema_id, schema, datum) for datum in data]

        flat = registry.converter("Avro", flatten_unions="true")
        results = recode(flat, records, registry.converter("Avro", use_schema_id=schema_id))
        assert [each.error or each.value for each in results] == as_json(data), seed
        assert [decoded(registry, each) for each in results] == data, seed

        # Under a schema that Graft makes from the Kafka Connect schema, in which unions are structs.
        for each in recode(registry.converter("Avro"), records, registry.converter("Avro")):
            assert as_json(decoded(registry, each)) == each.value, seed


def test_unions_are_structs_and_fine_times_are_integers_unless_asked(registry, recode):
    schema = record("R", u=["null", "int", record("x.Pot")], at={"type": "long", "logicalType": "timestamp-micros"})
    records = [framed(registry.register("r", schema), schema, {"u": 7, "at": -1})]
    assert recode(registry.converter("Avro"), records)[0].value == {"u": {"int": 7, "Pot": None}, "at": -1}
    asked = registry.converter("Avro", all_time_types="true", enhanced_avro_schema_support="true")
    assert recode(asked, records)[0].value == {"u": {"int": 7, "x.Pot": None}, "at": "1969-12-31T23:59:59.999999"}


def test_a_null_stays_null_unless_it_is_to_take_the_default(registry, recode):
    schema = record("R", kind=(["string", "null"], "pear"))
    records = [framed(registry.register("r", schema), schema, {"kind": None})]
    assert recode(registry.converter("Avro"), records)[0].value == {"kind": None}
    assert recode(registry.converter("Avro", ignore_default_for_nullables="false"), records)[0].value == {
        "kind": "pear"
    }


def test_old_records_are_read_as_written_or_as_the_latest_version(registry, recode):
    def kinds(*symbols):
        return {"type": "enum", "name": "Kind", "symbols": symbols, "default": "OTHER"}

    old = record(
        "P", id="int", gone="string", name="string", kind=kinds("OTHER", "FIG"), size=["int", "string"], raw="string"
    )
    new = record("P", title="string", id="double", kind=kinds("OTHER"), size=["null", "long"], raw="bytes")
    new["fields"][0]["aliases"] = ["name"]
    pot = record("Pot", litres=("int", 3), of="string")
    new["fields"] += record("added", photo=("bytes", "ÿ"), pot=(pot, {"of": "clay", "litres": 2}))["fields"]
    datum = {"id": 1, "gone": "x", "name": "Bosc", "kind": "FIG", "size": 4, "raw": "é"}
    old_id, _ = (registry.register("plants-value", each) for each in (old, new))
    records = [framed(old_id, old, datum), framed(old_id, old, datum | {"size": "big"})]

    assert recode(registry.converter("Avro"), records)[0].value == datum | {"size": {"int": 4, "string": None}}
    evolved, misfit = recode(registry.converter("Avro", use_latest_version="true"), records)
    expected = fastavro.schemaless_reader(io.BytesIO(records[0][5:]), old, new)
    assert evolved.value == as_json(expected | {"photo": b"\xff"})
    assert "at size: found a string where the schema says an integer" in misfit.error


def test_references_and_recursion(registry, recode):
    pot, tree = record("shop.Pot", litres="int"), record("shop.Tree", pot="Pot", scion=["null", "Tree"])
    registry.register("pots/", pot)
    registry.register("trees", tree, references=[{"name": "shop.Pot", "subject": "pots/", "version": 1}])
    schema_id = registry.register(
        "rows", ["shop.Tree", "null"], references=[{"name": "t", "subject": "trees", "version": 1}]
    )
    [result] = recode(registry.converter("Avro"), [b"\0" + schema_id.to_bytes(4) + b"\0\x02\x02\x04\0"])
    assert result.value == {"pot": {"litres": 1}, "scion": {"pot": {"litres": 2}, "scion": None}}


def test_values_without_a_schema_are_written_as_confluents_anything(registry, recode):
    value = {"id": 1, "tags": ["a", None, 2.5, True], "in": {}}
    [result] = recode(PLAIN_JSON, [json.dumps(value).encode()], registry.converter("Avro"))
    first = decoded(registry, result)["map"][0]
    assert (first["key"]["string"], first["value"]["long"], first["value"]["int"]) == ("id", 1, None)
    assert recode(registry.converter("Avro"), [result.written])[0].value == value


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"price": 1.5, "id": 1}, {"id": 1, "price": Decimal("1.50"), "kind": "pear"}),
        ({"id": 2**31}, "at id: an integer is out of its type's range"),
        ({"id": 1, "price": 0.001}, "more places than its scale"),
        ({"id": 1, "price": 100}, "at price: a decimal has more digits than its precision"),
        ({"id": 1, "colour": "red"}, "at colour: the schema has no such field"),
        ({"kind": "fig"}, "at id: the field is missing or null"),
    ],
)
def test_plain_json_is_fitted_to_the_latest_schema(registry, recode, value, expected):
    price = ["null", {"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2}]
    registry.register("plants-value", record("P", id="int", price=price, kind=("string", "pear")))
    [result] = recode(PLAIN_JSON, [json.dumps(value).encode()], registry.converter("Avro", use_latest_version="true"))
    assert expected in result.error if isinstance(expected, str) else decoded(registry, result) == expected
