"""Connectors whose every connection goes through a faulty relay, and what they must have written in the end."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from stack.events import cud_node
from stack.faulty_relay import FaultyRelay
from stack.gremlin_client import Gremlin
from stack.kafka_client import Kafka, Record
from stack.kafka_server import KafkaServer
from stack.neo4j_client import Neo4j
from stack.process import HOST, free_port
from stack.registry_stand_in import RegistryStandIn
from stack.waiting import eventually
from stack.worker import Worker, group_settings

BOLT_COMMIT = b"\x00\x02\xb0\x12"
BAD_EVERY = 50
SCHEMAS = 100
# So that a connection that has gone silent is given up within the test's patience.
SILENCE_MS = 3000


class FaultyStreams:
    def __init__(
        self,
        kafka: Kafka,
        neo4j: Neo4j,
        gremlin: Gremlin,
        worker: Worker,
        relays: dict[str, FaultyRelay],
        registry: RegistryStandIn,
    ) -> None:
        self.kafka, self.neo4j, self.gremlin, self.worker, self.relays = kafka, neo4j, gremlin, worker, relays
        self.count = 0
        self._registry = registry
        self._creates, self._merges, self._avro, self._made = (kafka.create_topic(partitions=2) for _ in range(4))
        self._dead = kafka.create_topic()
        neo4j.require_unique("Merged", "id")
        silence = {
            "sink.silence.timeout": SILENCE_MS,
            "sink.connect.timeout": SILENCE_MS,
            "errors.retry.delay.max.ms": 200,
        }
        to_neo4j = neo4j.connection() | silence | {"sink.endpoint": f"bolt://{HOST}:{relays['Neo4j'].port}"}
        to_gremlin = gremlin.connection() | silence | {"sink.endpoint": f"ws://{HOST}:{relays['Gremlin'].port}/gremlin"}
        creates = {"topics": self._creates, "decoder": "cud", "errors.tolerance": "all"}
        avro = registry.converter(
            "Avro", schema_registry_url=f"http://{HOST}:{relays['registry'].port}", http_read_timeout_ms=SILENCE_MS
        )
        made = "CREATE (:Made {n: __header.`current.iteration`})"
        sinks: list[tuple[Mapping[str, object], str]] = [
            (to_neo4j | creates | {"errors.deadletterqueue.topic.name": self._dead}, self._creates),
            (to_gremlin | creates | {"sink.keys.Created": "n"}, self._creates),
            (to_neo4j | {"topics": self._merges, "decoder": "cud"}, self._merges),
            (to_neo4j | avro | {"topics": self._avro, "sink.template": "CREATE (:Avro {n: event.n})"}, self._avro),
            (to_neo4j | {"topics": self._made, "sink.template": made}, self._made),
        ]
        self._sinks = {worker.create_connector(config): topic for config, topic in sinks}
        datagen = {"source": "datagen", "source.kafka.topic": self._made, "source.max.interval": 100}
        self._source = worker.create_connector({"connector.class": "GraftSource"} | datagen)

    def feed(self, count: int) -> None:
        """With another Avro schema each time, so that the registry is asked again."""
        numbers = range(self.count, self.count + count)
        self.count += count
        creates = (cud_node("create", ["Created"], {}, n=n) if n % BAD_EVERY else f"bad {n}" for n in numbers)
        self.kafka.produce(self._creates, creates)
        merges = (Record(cud_node("merge", ["Merged"], {"id": n % 10}, last=n), partition=n % 2) for n in numbers)
        self.kafka.produce(self._merges, merges)
        schema = {
            "type": "record",
            "name": f"Row{self.count // count % SCHEMAS}",
            "fields": [{"name": "n", "type": "long"}],
        }
        serialize = AvroSerializer(self._registry.client(), json.dumps(schema))
        context = SerializationContext(self._avro, MessageField.VALUE)
        self.kafka.produce(self._avro, [serialize({"n": n}, context) for n in numbers])

    def await_sinks(self) -> None:
        for name, topic in self._sinks.items():
            if topic != self._made:
                self.worker.await_caught_up(self.kafka, name, topic, timeout=120)

    def suffer_each_fault(self) -> None:
        # Its task forgets the schemas, so their number can stay bounded.
        [avro_sink] = [name for name, topic in self._sinks.items() if topic == self._avro]
        self.worker.call("POST", f"/connectors/{avro_sink}/tasks/0/restart")
        for relay in self.relays.values():
            relay.plan()

        def have_all_happened() -> bool:
            self.feed(40)
            return all(relay.is_spent for relay in self.relays.values())

        eventually(have_all_happened, timeout=200, longest_pause=0.3)
        self.await_sinks()

    def differences(self) -> list[str]:
        """Stops the source, and names what is not as after a clean run."""
        self.worker.call("PUT", f"/connectors/{self._source}/stop")
        self.await_sinks()
        [stored] = self.worker.call("GET", f"/connectors/{self._source}/offsets")["offsets"]
        made = list(range(stored["offset"]["current.iteration"]))
        numbers = list(range(self.count))
        good = [n for n in numbers if n % BAD_EVERY]

        def nodes(label: str, name: str = "n") -> list[int]:
            return sorted(self.neo4j.value(f"MATCH (x:{label}) RETURN collect(x.{name})"))

        self.worker.await_caught_up(self.kafka, list(self._sinks)[-1], self._made, timeout=120)
        letters = {int(record.value.split()[1]) for record in self.kafka.read(self._dead)}
        checks = {
            "creates in Neo4j": (nodes("Created"), good),
            "creates in Gremlin": (sorted(self.gremlin.g.V().has_label("Created").values("n").to_list()), good),
            "merges": (nodes("Merged", "last"), numbers[-10:]),
            "Avro rows": (nodes("Avro"), numbers),
            "the source's records": (nodes("Made"), made),
            "dead letters": (sorted(letters), numbers[::BAD_EVERY]),
        }
        return [
            f"{name}: {len(found)} for {len(wanted)}, differing in {sorted(set(found) ^ set(wanted))[:10]}"
            for name, (found, wanted) in checks.items()
            if found != wanted
        ]


def _broker_behind(relay: FaultyRelay, folder: Path) -> KafkaServer:
    """With a second listener, which it advertises as the relay."""
    settings = {
        "advertised.listeners": f"RELAYED://{HOST}:{relay.port}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,RELAYED:PLAINTEXT",
    }
    return KafkaServer.create(folder, settings, more_listeners=[f"RELAYED://{HOST}:{relay.target_port}"])


@contextmanager
def faulty_streams(folder: Path, neo4j: Neo4j, gremlin: Gremlin, seed: int) -> Iterator[FaultyStreams]:
    """Starts a broker, and a worker that is one of a group."""
    with ExitStack() as running:
        registry = running.enter_context(RegistryStandIn())
        relays = {
            "Kafka": FaultyRelay(free_port(), seed, chance=0.02),
            "Neo4j": FaultyRelay(neo4j.server.port, seed, chance=0.02, commit=BOLT_COMMIT),
            "Gremlin": FaultyRelay(gremlin.server.port, seed, chance=0.3),
            "registry": FaultyRelay(registry.server_address[1], seed, chance=0.6),
        }
        for relay in relays.values():
            running.enter_context(relay)
        kafka = Kafka(running.enter_context(_broker_behind(relays["Kafka"], folder / "kafka")))
        settings = group_settings() | {"offset.storage.partitions": 1, "socket.timeout.ms": SILENCE_MS}
        settings |= {"socket.connection.setup.timeout.ms": SILENCE_MS}
        worker = Worker.create(folder / "worker", f"{HOST}:{relays['Kafka'].port}", settings)
        yield FaultyStreams(kafka, neo4j, gremlin, running.enter_context(worker), relays, registry)
