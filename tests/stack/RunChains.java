import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;
import org.apache.kafka.connect.transforms.Transformation;
import org.apache.kafka.connect.transforms.predicates.Predicate;

/**
 * Runs Apache Kafka's own converters, transforms and predicates. It reads groups of records and
 * configs, and writes for each config and record the resulting records, or why it was refused.
 */
@SuppressWarnings({"rawtypes", "unchecked"})
public class RunChains {
  private static final JsonConverter JSON = new JsonConverter();
  private static final SimpleHeaderConverter HEADERS = new SimpleHeaderConverter();

  private record Stage(Transformation transform, Predicate predicate, boolean negate) {}

  public static void main(String[] arguments) throws Exception {
    JSON.configure(Map.of("replace.null.with.default", "false"), false);
    ObjectMapper mapper = new ObjectMapper();
    List<List<Object>> groups = new ArrayList<>();
    for (JsonNode group : mapper.readTree(System.in)) {
      List<Object> cases = new ArrayList<>();
      for (JsonNode config : group.get("configs")) {
        cases.add(runCase(mapper.convertValue(config, Map.class), group.get("records")));
      }
      groups.add(cases);
    }
    mapper.writeValue(System.out, groups);
  }

  private static Object runCase(Map<String, String> config, JsonNode records) throws Exception {
    List<Stage> stages = new ArrayList<>();
    try {
      for (String alias : config.get("transforms").split(",")) {
        stages.add(stage(config, under(config, "transforms." + alias + ".")));
      }
    } catch (ConfigException refusal) {
      return refusal.toString();
    }
    List<Object> outcomes = new ArrayList<>();
    for (JsonNode input : records) {
      ConnectRecord record = read(input);
      try {
        for (Stage stage : stages) {
          if (record != null
              && (stage.predicate == null || stage.predicate.test(record) != stage.negate)) {
            record = stage.transform.apply(record);
          }
        }
        outcomes.add(record == null ? List.of() : List.of(write(record)));
      } catch (RuntimeException failure) {
        outcomes.add(failure.toString());
      }
    }
    return outcomes;
  }

  private static Stage stage(Map<String, String> config, Map<String, String> own) throws Exception {
    Transformation transform = (Transformation) instance(own);
    transform.configure(own);
    Predicate predicate = null;
    if (own.containsKey("predicate")) {
      Map<String, String> settings = under(config, "predicates." + own.get("predicate") + ".");
      predicate = (Predicate) instance(settings);
      predicate.configure(settings);
    }
    return new Stage(transform, predicate, Boolean.parseBoolean(own.get("negate")));
  }

  private static Object instance(Map<String, String> settings) throws Exception {
    return Class.forName(settings.get("type")).getConstructor().newInstance();
  }

  private static Map<String, String> under(Map<String, String> config, String prefix) {
    Map<String, String> found = new HashMap<>();
    for (String key : config.keySet()) {
      if (key.startsWith(prefix)) {
        found.put(key.substring(prefix.length()), config.get(key));
      }
    }
    return found;
  }

  /** A record without an offset is a source's. */
  private static ConnectRecord read(JsonNode input) {
    String topic = input.get("topic").asText();
    int partition = input.get("partition").asInt();
    long offset = input.get("offset").asLong();
    Long timestamp = input.get("timestamp").asLong() < 0 ? null : input.get("timestamp").asLong();
    SchemaAndValue key = JSON.toConnectData(topic, bytes(input.get("key")));
    SchemaAndValue value = JSON.toConnectData(topic, bytes(input.get("value")));
    ConnectHeaders headers = new ConnectHeaders();
    for (JsonNode header : input.get("headers")) {
      String name = header.get(0).asText();
      headers.add(name, HEADERS.toConnectHeader(topic, name, bytes(header.get(1))));
    }
    if (offset < 0) {
      return new SourceRecord(
          null, null, topic, null, key.schema(), key.value(), value.schema(), value.value(),
          timestamp, headers);
    }
    return new SinkRecord(
        topic, partition, key.schema(), key.value(), value.schema(), value.value(), offset,
        timestamp, TimestampType.CREATE_TIME, headers);
  }

  private static Map<String, Object> write(ConnectRecord<?> record) {
    String topic = record.topic();
    List<List<String>> headers = new ArrayList<>();
    for (Header header : record.headers()) {
      byte[] bytes = HEADERS.fromConnectHeader(topic, header.key(), header.schema(), header.value());
      headers.add(Arrays.asList(header.key(), text(bytes)));
    }
    Map<String, Object> output = new HashMap<>();
    output.put("topic", topic);
    output.put("partition", Objects.requireNonNullElse(record.kafkaPartition(), -1));
    output.put("timestamp", Objects.requireNonNullElse(record.timestamp(), -1L));
    output.put("key", text(JSON.fromConnectData(topic, record.keySchema(), record.key())));
    output.put("value", text(JSON.fromConnectData(topic, record.valueSchema(), record.value())));
    output.put("headers", headers);
    return output;
  }

  private static byte[] bytes(JsonNode text) {
    return text.isNull() ? null : text.asText().getBytes(StandardCharsets.UTF_8);
  }

  private static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
  }
}
