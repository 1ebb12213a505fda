package graft.neo4j;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Transaction;

/** streams.consume. The group's offsets move only once the caller's transaction has committed. */
final class TopicReader {
  private static final String BROKER = OwnNodes.PREFIX + "broker";
  private static final String GROUP = OwnNodes.PREFIX + "group";
  private static final String OFFSET = OwnNodes.PREFIX + "offset_";
  private static final String SERVERS = "bootstrap.servers";
  private static final ObjectReader VALUES =
      Routes.JSON
          .readerFor(Object.class)
          .with(DeserializationFeature.USE_LONG_FOR_INTS)
          .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private final Capture capture;
  private final String topic;
  private final Map<String, Object> config;
  private final Properties settings;

  TopicReader(Capture capture, String topic, Map<String, Object> config) {
    this.capture = capture;
    this.topic = topic;
    this.config = config;
    if (config.containsKey("schemaRegistryUrl")
        || !text("valueDeserializer", "").matches("|.*\\.(ByteArray|String)Deserializer")) {
      throw new IllegalArgumentException("streams.consume reads only JSON values.");
    }
    settings = settings(capture.database, text("broker", ""), text("groupId", ""));
    if (config.get("from") != null) {
      settings.put("auto.offset.reset", text("from", ""));
    }
  }

  Stream<Object> read(Transaction tx) {
    List<ConsumerRecord<byte[], byte[]>> records = poll();
    if (!records.isEmpty() && Boolean.parseBoolean(text("commit", "true"))) {
      capture.expectReceipts();
      Node receipt = tx.createNode(OwnNodes.RECEIPT);
      receipt.setProperty(Messages.TOPIC, topic);
      receipt.setProperty(BROKER, text("broker", ""));
      receipt.setProperty(GROUP, text("groupId", ""));
      records.forEach(each -> receipt.setProperty(OFFSET + each.partition(), each.offset() + 1));
    }
    return records.stream().filter(each -> each.value() != null).map(this::value).toList().stream();
  }

  static void commit(Database database, Map<String, Object> receipt) {
    String topic = (String) receipt.get(Messages.TOPIC);
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    receipt.forEach(
        (name, offset) -> {
          if (name.startsWith(OFFSET)) {
            int partition = Integer.parseInt(name.substring(OFFSET.length()));
            offsets.put(new TopicPartition(topic, partition), new OffsetAndMetadata((Long) offset));
          }
        });
    try (var consumer =
        connect(settings(database, (String) receipt.get(BROKER), (String) receipt.get(GROUP)))) {
      consumer.commitSync(offsets);
    } catch (KafkaException e) {
      database.log.warn("streams.consume will give records of " + topic + " again", e);
    }
  }

  private List<ConsumerRecord<byte[], byte[]>> poll() {
    long limit = number(config.getOrDefault("max.records", 1000), "max.records");
    Duration timeout = Duration.ofMillis(number(config.getOrDefault("timeout", 1000), "timeout"));
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    try (var consumer = connect(settings)) {
      assign(consumer);
      // Finding the positions does not count as waiting for records.
      consumer.assignment().forEach(consumer::position);
      long deadline = System.nanoTime() + timeout.toNanos();
      do {
        Duration left = Duration.ofNanos(Math.max(0, deadline - System.nanoTime()));
        consumer.poll(left).forEach(records::add);
      } while (records.size() < limit && System.nanoTime() < deadline);
    }
    return records.subList(0, (int) Math.min(limit, records.size()));
  }

  private void assign(KafkaConsumer<byte[], byte[]> consumer) {
    Map<TopicPartition, Long> starts = new HashMap<>();
    if (config.get("partitions") instanceof List<?> listed) {
      for (Object each : listed) {
        Map<?, ?> start = each instanceof Map<?, ?> map ? map : Map.of();
        int partition = Math.toIntExact(number(start.get("partition"), "partition"));
        starts.put(new TopicPartition(topic, partition), number(start.get("offset"), "offset"));
      }
    }
    List<TopicPartition> all =
        consumer.partitionsFor(topic).stream()
            .map(each -> new TopicPartition(topic, each.partition()))
            .toList();
    if (all.isEmpty() || !all.containsAll(starts.keySet())) {
      throw new IllegalArgumentException("Kafka has no such topic or partition: " + topic + ".");
    }
    consumer.assign(starts.isEmpty() ? all : starts.keySet());
    starts.forEach(consumer::seek);
  }

  private Object value(ConsumerRecord<byte[], byte[]> record) {
    try {
      return VALUES.readValue(record.value());
    } catch (IOException e) {
      String place = topic + ", partition " + record.partition() + ", offset " + record.offset();
      throw new IllegalArgumentException("The value at " + place + " is not JSON.");
    }
  }

  private String text(String key, String fallback) {
    return config.get(key) == null ? fallback : config.get(key).toString();
  }

  private static long number(Object value, String key) {
    if (!String.valueOf(value).matches("\\d{1,12}")) {
      throw new IllegalArgumentException(key + " must be a whole number, 0 or more.");
    }
    return Long.parseLong(value.toString());
  }

  /** The file's settings may hold secrets, so they go only to the file's own broker. */
  private static Properties settings(Database database, String broker, String group) {
    Properties settings = new Properties();
    settings.put("group.id", "neo4j");
    settings.put("auto.offset.reset", "earliest");
    settings.put("isolation.level", "read_committed");
    settings.put("default.api.timeout.ms", "15000");
    settings.put("fetch.max.wait.ms", "50");
    settings.put("allow.auto.create.topics", "false");
    settings.put("enable.metrics.push", "false");
    Properties file = load(database.configurationFolder().resolve("streams.conf"));
    if (broker.isEmpty() || broker.equals(file.get("kafka." + SERVERS))) {
      for (String key : file.stringPropertyNames()) {
        if (key.startsWith("kafka.")) {
          settings.put(key.substring("kafka.".length()), file.get(key));
        }
      }
    } else {
      settings.put(SERVERS, broker);
    }
    if (!settings.containsKey(SERVERS)) {
      throw new IllegalArgumentException(
          "Name Kafka in the option broker, or as kafka.bootstrap.servers in conf/streams.conf.");
    }
    if (!group.isEmpty()) {
      settings.put("group.id", group);
    }
    settings.put("enable.auto.commit", "false");
    return settings;
  }

  private static Properties load(Path file) {
    Properties properties = new Properties();
    if (Files.exists(file)) {
      try (InputStream input = Files.newInputStream(file)) {
        properties.load(input);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return properties;
  }

  private static KafkaConsumer<byte[], byte[]> connect(Properties settings) {
    return new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }
}
