package graft.neo4j;

import graft.neo4j.Changes.State;
import graft.neo4j.Constraints.Unique;
import graft.neo4j.Router.End;
import java.nio.ByteBuffer;
import java.util.ArrayList;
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
  private static final int OVERLAPPING_RELATIONSHIP = 7;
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
  private final int relationshipKind;
  private Part part;
  private int events;

  /** With an overlap, a snapshot may publish the same relationships too. */
  EntryWriter(Constraints constraints, String username, boolean overlaps) {
    this.constraints = constraints;
    this.username = username;
    relationshipKind = overlaps ? OVERLAPPING_RELATIONSHIP : RELATIONSHIP;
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
    start(relationshipKind + operation(before, after), topic).integer(id);
    name(type);
    for (End each : new End[] {start, end}) {
      part.body.integer(each.id());
      labels(each.labels());
      properties(each.keys());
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

  private void states(State before, State after) {
    if (before == null || after == null) {
      properties((after == null ? before : after).properties());
      return;
    }
    Properties earlier = before.properties();
    Properties later = after.properties();
    int same = 0;
    for (int place = 0; place < later.size(); place++) {
      same += isShared(later, place, earlier) ? 1 : 0;
    }
    part.body.integer(same);
    those(later, earlier, true);
    part.body.integer(earlier.size() - same);
    those(earlier, later, false);
    part.body.integer(later.size() - same);
    those(later, earlier, false);
  }

  /** What an update has left alone is the same object in both states, and is written once. */
  @SuppressWarnings("PMD.CompareObjectsWithEquals")
  private static boolean isShared(Properties own, int place, Properties other) {
    return own.value(place) == other.counterpart(own, place);
  }

  private void those(Properties own, Properties other, boolean areShared) {
    for (int place = 0; place < own.size(); place++) {
      if (isShared(own, place, other) == areShared) {
        property(own, place);
      }
    }
  }

  private void properties(Properties all) {
    part.body.integer(all.size());
    for (int place = 0; place < all.size(); place++) {
      property(all, place);
    }
  }

  private void property(Properties all, int place) {
    Object value = all.value(place);
    name(all.name(place));
    name(value.getClass().getSimpleName());
    part.body.value(value);
  }

  private void name(String name) {
    part.body.integer(part.indexOf(name));
  }
}
