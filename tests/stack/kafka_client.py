"""Topics, records and offsets, through the official client."""

import json
import logging
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from confluent_kafka import Consumer, IsolationLevel, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec
from confluent_kafka.cimpl import NewTopic

from stack.kafka_server import KafkaServer
from stack.waiting import eventually

TIMEOUT = 60


@dataclass
class Record:
    """Text and bytes are sent as they are, None as null, and the rest as JSON. Read back, all are bytes or None."""

    value: Any = None
    key: Any = None
    headers: Mapping[str, Any] | None = None
    partition: int = -1
    timestamp: int = 0
    offset: int = -1


def unique_name(prefix: str) -> str:
    return f"{prefix}-{uuid.uuid4().hex[:10]}"


def _encode(content: object) -> bytes | None:
    if content is None or isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content, separators=(",", ":"))).encode()


class Kafka:
    def __init__(self, server: KafkaServer) -> None:
        self.server = server
        self.address = server.address
        self.client_config: dict[str, Any] = {
            "bootstrap.servers": self.address,
            "logger": logging.getLogger("kafka"),
            "log_level": 3,
            "socket.nagle.disable": True,
            "retry.backoff.ms": 10,
            "topic.metadata.refresh.fast.interval.ms": 10,
            "reconnect.backoff.max.ms": 500,
        }
        self.admin = AdminClient(self.client_config)
        self.producer = Producer(self.client_config | {"linger.ms": 1, "enable.idempotence": True})
        self._observer = lru_cache(maxsize=8)(self._new_observer)

    def create_topic(self, name: str | None = None, partitions: int = 1, config: dict[str, str] | None = None) -> str:
        """Returns the name, which is a new one unless given, once the topic can be used."""
        topic = name or unique_name("topic")
        self.admin.create_topics([NewTopic(topic, partitions, 1, config=config or {})])[topic].result()
        eventually(lambda: len(self.end_offsets(topic)) == partitions)
        return topic

    def delete_topic(self, topic: str) -> None:
        self.admin.delete_topics([topic])[topic].result()
        eventually(lambda: self.partition_count(topic) == 0)

    def partition_count(self, topic: str) -> int:
        """Zero if there is no such topic."""
        return len(self.admin.list_topics(topic, TIMEOUT).topics[topic].partitions)

    def produce(self, topic: str, records: Iterable[object]) -> None:
        """Sends `Record`s, or bare values, and waits until the broker has them."""
        failures: list[KafkaError] = []

        def note_failure(error: KafkaError | None, _: object) -> None:
            if error:
                failures.append(error)

        for count, item in enumerate(records, 1):
            record = item if isinstance(item, Record) else Record(item)
            self.producer.produce(
                topic,
                _encode(record.value),
                _encode(record.key),
                partition=record.partition,
                timestamp=record.timestamp,
                headers=[(name, _encode(value)) for name, value in (record.headers or {}).items()],
                on_delivery=note_failure,
            )
            if count % 10_000 == 0:
                self.producer.flush(TIMEOUT)
        if self.producer.flush(TIMEOUT) or failures:
            raise RuntimeError(f"records did not reach {topic}: {failures[:1]}")

    def end_offsets(self, topic: str, isolation: IsolationLevel = IsolationLevel.READ_UNCOMMITTED) -> dict[int, int]:
        """By partition; empty while there is no such topic."""
        wanted = {TopicPartition(topic, number): OffsetSpec.latest() for number in range(self.partition_count(topic))}
        if not wanted:
            return {}
        replies = self.admin.list_offsets(wanted, isolation_level=isolation, request_timeout=TIMEOUT)
        try:
            return {where.partition: reply.result().offset for where, reply in replies.items()}
        except KafkaException as error:
            if error.args[0].code() in (
                KafkaError.LEADER_NOT_AVAILABLE,
                KafkaError.NOT_LEADER_FOR_PARTITION,
                KafkaError.UNKNOWN_TOPIC_OR_PART,
                KafkaError.UNKNOWN_LEADER_EPOCH,
            ):
                return {}
            raise

    def await_transactions(self, topic: str) -> None:
        """A producer's commit returns before the broker has marked the partitions, and so before `read` sees it."""
        ends = eventually(lambda: self.end_offsets(topic))

        def are_marked() -> bool:
            stable = self.end_offsets(topic, IsolationLevel.READ_COMMITTED)
            return all(stable.get(partition, -1) >= end for partition, end in ends.items())

        eventually(are_marked)

    def committed(self, connector: str, topic: str) -> dict[int, int]:
        """The offsets of the connector's consumer group, by partition."""
        # Not the admin client's call, which crashes the process while the group coordinator is loading.
        partitions = [TopicPartition(topic, number) for number in range(self.partition_count(topic))]
        try:
            found = self._observer(f"connect-{connector}").committed(partitions, TIMEOUT) if partitions else []
        except KafkaException as failure:
            # A new broker has yet to make its topic of offsets, and a restarted one to load it.
            if failure.args[0].code() not in (
                KafkaError.NOT_COORDINATOR,
                KafkaError.COORDINATOR_NOT_AVAILABLE,
                KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
            ):
                raise
            return {}
        return {each.partition: each.offset for each in found if each.offset >= 0}

    def _new_observer(self, group: str) -> Consumer:
        """A consumer that never joins the group."""
        consumer = Consumer(self.client_config | {"group.id": group, "enable.auto.commit": False})
        consumer.list_topics("__consumer_offsets", TIMEOUT)  # connects now, not at the next timer
        return consumer

    def is_caught_up(self, connector: str, topic: str) -> bool:
        committed, ends = self.committed(connector, topic), self.end_offsets(topic)
        return bool(ends) and all(committed.get(partition, 0) >= end for partition, end in ends.items())

    def read(self, topic: str) -> list[Record]:
        """All committed records that the topic holds now, by partition and offset; none if it does not exist."""
        unread = {partition for partition, end in self.end_offsets(topic).items() if end > 0}
        if not unread:
            return []
        options = {"group.id": "reader", "enable.auto.commit": False, "enable.partition.eof": True}
        records = []
        with Consumer(self.client_config | options | {"fetch.wait.max.ms": 5}) as consumer:
            consumer.list_topics(topic, TIMEOUT)
            consumer.assign([TopicPartition(topic, partition, -2) for partition in unread])
            while unread:
                message: Any = consumer.poll(TIMEOUT)
                if message is None:
                    raise TimeoutError(f"no end of {topic} in sight")
                if not message.error():
                    content = (message.value(), message.key(), dict(message.headers() or []))
                    records.append(Record(*content, message.partition(), message.timestamp()[1], message.offset()))
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    unread.discard(message.partition())
                else:
                    raise KafkaException(message.error())
        return sorted(records, key=lambda record: (record.partition, record.offset))

    def dead_letters(self, topic: str) -> list[dict[str, Any]]:
        """Each letter's context headers as text, without `__connect.errors.`, and its `key` and `value` as bytes."""
        return [
            {
                name.removeprefix("__connect.errors."): text and text.decode()
                for name, text in (letter.headers or {}).items()
            }
            | {"key": letter.key, "value": letter.value}
            for letter in self.read(topic)
        ]
