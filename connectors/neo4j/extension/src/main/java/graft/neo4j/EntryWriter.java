package graft.neo4j;

import graft.neo4j.Changes.State;
import graft.neo4j.Constraints.Unique;
import graft.neo4j.Router.End;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Packs one transaction's records into outbox entries of a bounded size. This runs in the user's
 * transaction, so it writes the bare facts, and the source makes events of them. The layout is in
 * sources/outbox_entry.hpp.
 */
final class EntryWriter {
  private static final int NODE = 0;
  private static final int RELATIONSHIP = 3;
  private static final int MESSAGE = 6;
  private static final int MOST_RECORDS = 2000;
  private static final int MOST_BYTES = 256 * 1024;

  private static final class Part {
    final Map<String, Integer> names = new LinkedHashMap<>();
    final Packer body = new Packer();
    int records;
    int firstEvent;

    // The same few names come again and again, and the map is the slowest part of writing them.
    private final String[] recent = new String[64];
    private final int[] recentIndexes = new int[recent.length];

    int indexOf(String name) {
      int slot = name.hashCode() & (recent.length - 1);
      if (!name.equals(recent[slot])) {
        recent[slot] = name;
        recentIndexes[slot] = names.computeIfAbsent(name, key -> names.size());
      }
      return recentIndexes[slot];
    }
  }

  private final List<Part> parts = new ArrayList<>();
  private final Constraints constraints;
  private final String username;
  private Part part;
  private int events;

  EntryWriter(Constraints constraints, String username) {
    this.constraints = constraints;
    this.username = username;
  }

  static int recordsIn(byte[] entry) {
    return ByteBuffer.wrap(entry).getInt(1);
  }

  int entryCount() {
    return parts.size();
  }

  void node(String topic, long id, State before, State after) {
    start(NODE + operation(before, after), topic).integer(id);
    for (State state : new State[] {before, after}) {
      if (state != null) {
        labels(state.labels());
      }
    }
    states(before, after);
    events++;
  }

  void relationship(
      String topic, long id, String type, End start, End end, State before, State after) {
    start(RELATIONSHIP + operation(before, after), topic).integer(id);
    name(type);
    for (End each : new End[] {start, end}) {
      part.body.integer(each.id());
      labels(each.labels());
      properties(each.keys().entrySet());
    }
    states(before, after);
    events++;
  }

  void message(String topic, byte[] packed) {
    start(MESSAGE, topic).raw(packed);
  }

  byte[] entry(int index, long transaction) {
    Part done = parts.get(index);
    Packer out = new Packer();
    out.raw(ByteBuffer.allocate(5).put((byte) 0xCA).putInt(done.records).array());
    out.integer(transaction).integer(System.currentTimeMillis()).string(username);
    out.integer(done.firstEvent).integer(events);
    out.list(done.names.size());
    done.names.keySet().forEach(out::string);
    List<Unique> relevant = new ArrayList<>(constraints.all());
    relevant.removeIf(unique -> !done.names.containsKey(unique.label()));
    out.list(relevant.size());
    relevant.forEach(unique -> out.list(2).string(unique.label()).value(unique.properties()));
    return out.raw(done.body.bytes()).bytes();
  }

  private static int operation(State before, State after) {
    return before == null ? 0 : after == null ? 2 : 1;
  }

  private Packer start(int kind, String topic) {
    if (part == null || part.records == MOST_RECORDS || part.body.size() >= MOST_BYTES) {
      part = new Part();
      part.firstEvent = events;
      parts.add(part);
    }
    part.records++;
    part.body.integer(kind);
    name(topic);
    return part.body;
  }

  private void labels(List<String> labels) {
    part.body.integer(labels.size());
    labels.forEach(this::name);
  }

  /** What an update has left alone is the same object in both states, and is written once. */
  @SuppressWarnings("PMD.CompareObjectsWithEquals")
  private void states(State before, State after) {
    if (before == null || after == null) {
      properties((after == null ? before : after).properties().entrySet());
      return;
    }
    List<Map.Entry<String, Object>> same = new ArrayList<>();
    List<Map.Entry<String, Object>> earlier = new ArrayList<>();
    List<Map.Entry<String, Object>> later = new ArrayList<>();
    for (Map.Entry<String, Object> each : after.properties().entrySet()) {
      (each.getValue() == before.properties().get(each.getKey()) ? same : later).add(each);
    }
    for (Map.Entry<String, Object> each : before.properties().entrySet()) {
      if (each.getValue() != after.properties().get(each.getKey())) {
        earlier.add(each);
      }
    }
    properties(same);
    properties(earlier);
    properties(later);
  }

  private void properties(Collection<Map.Entry<String, Object>> properties) {
    part.body.integer(properties.size());
    for (Map.Entry<String, Object> property : properties) {
      name(property.getKey());
      name(property.getValue().getClass().getSimpleName());
      part.body.value(property.getValue());
    }
  }

  private void name(String name) {
    part.body.integer(part.indexOf(name));
  }
}
