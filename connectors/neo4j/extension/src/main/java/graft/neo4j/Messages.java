package graft.neo4j;

import graft.neo4j.Routes.View;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.neo4j.graphdb.Entity;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Path;
import org.neo4j.graphdb.Relationship;
import org.neo4j.graphdb.Transaction;

/** What streams.publish sends to one topic. A message waits in a node for the commit. */
final class Messages {
  static final String TOPIC = OwnNodes.PREFIX + "topic";

  private static final Pattern TOPIC_NAME = Pattern.compile("(?!\\.\\.?$)[a-zA-Z0-9._-]{1,249}");
  private static final int MOST_DEPTH = 100;
  private static final AtomicLong COUNTER = new AtomicLong();

  private final Routes routes;
  private final String topic;

  Messages(Capture capture, String topic) {
    // The source could never send it, and all that follows would wait.
    if (!TOPIC_NAME.matcher(topic).matches()) {
      throw new IllegalArgumentException(
          "A topic's name has 1 to 249 letters, digits, dots, underscores and hyphens.");
    }
    this.routes = publisher(capture.readers()).routes();
    this.topic = topic;
  }

  static Reader publisher(List<Reader> readers) {
    if (readers.isEmpty()) {
      throw new IllegalStateException(
          "streams.publish needs a Graft connector with source=neo4j-outbox on this database.");
    }
    return readers.get(0);
  }

  void publish(Transaction tx, Object payload, Map<String, Object> config) {
    if (payload == null) {
      throw new IllegalArgumentException("The payload must not be null.");
    }
    Object partition = config.get("partition");
    if (partition != null && !partition.toString().matches("\\d{1,9}")) {
      throw new IllegalArgumentException("The partition must be a whole number, 0 or more.");
    }
    Object key = config.containsKey("key") ? config.get("key") : UUID.randomUUID().toString();
    Packer packed =
        new Packer().integer(partition == null ? -1 : Long.parseLong(partition.toString()));
    packed.value(plain(key, 0)).value(plain(payload, 0));

    Node carrier = tx.createNode(OwnNodes.MESSAGE);
    carrier.setProperty(TOPIC, topic);
    carrier.setProperty(OwnNodes.NUMBER, COUNTER.incrementAndGet());
    carrier.setProperty(OwnNodes.DATA, packed.bytes());
  }

  private Object plain(Object value, int depth) {
    if (depth > MOST_DEPTH) {
      throw new IllegalArgumentException("A message may nest " + MOST_DEPTH + " levels deep.");
    }
    Map<Object, Object> members = new LinkedHashMap<>();
    if (value instanceof Node node) {
      List<String> labels = Changes.labelsOf(node);
      describe(node, "node", routes.ofNode(labels), members);
      members.put("labels", labels);
    } else if (value instanceof Relationship relationship) {
      String type = relationship.getType().name();
      describe(relationship, "relationship", routes.ofRelationship(type), members);
      members.put("label", type);
      members.put("start", plain(relationship.getStartNode(), depth + 1));
      members.put("end", plain(relationship.getEndNode(), depth + 1));
    } else if (value instanceof Path path) {
      members.put("length", path.length());
      members.put("rels", plain(path.relationships(), depth + 1));
      members.put("nodes", plain(path.nodes(), depth + 1));
    } else if (value instanceof Map<?, ?> map) {
      map.forEach((name, member) -> members.put(name, plain(member, depth + 1)));
    } else if (value instanceof Iterable<?> items) {
      List<Object> list = new ArrayList<>();
      items.forEach(item -> list.add(plain(item, depth + 1)));
      return list;
    } else {
      return value;
    }
    return members;
  }

  private void describe(Entity entity, String type, List<View> views, Map<Object, Object> members) {
    Properties properties = Properties.of(entity.getAllProperties());
    for (View view : views) {
      if (view.topic().equals(topic)) {
        properties = view.trim(properties);
      }
    }
    members.put("id", Long.toString(entity.getId()));
    members.put("type", type);
    members.put("properties", properties.toMap());
  }
}
