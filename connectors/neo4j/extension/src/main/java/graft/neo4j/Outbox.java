package graft.neo4j;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.ResourceIterator;
import org.neo4j.graphdb.Transaction;

/**
 * Numbers one reader's entries, and knows their order. The nodes are the truth: this is an index of
 * the lowest of them, which a scan rebuilds.
 */
final class Outbox {
  /** An entry's node. A user's delete moves an entry to a new one. */
  record Slot(long number, long node, boolean isMove) {}

  private static final int MOST_INDEXED = 250_000;

  final long stream;
  private final NavigableMap<Long, Slot> committed = new TreeMap<>();
  private final NavigableMap<Long, Slot> committing = new TreeMap<>();
  private long indexedUpTo = Long.MAX_VALUE;
  private long highest;

  /** The clock keeps numbers rising when a database is restored or a reader registered anew. */
  Outbox(long stream, long highest) {
    this.stream = stream;
    this.highest = Math.max(highest, System.currentTimeMillis() * 1000);
  }

  synchronized long highest() {
    return highest;
  }

  /** The caller holds its locks by now, and must settle the slots that this adds to its list. */
  void append(Transaction tx, EntryWriter entries, List<Slot> slots) {
    List<Node> nodes = new ArrayList<>();
    while (nodes.size() < entries.entryCount()) {
      nodes.add(tx.createNode(OwnNodes.ENTRY));
    }
    long first;
    synchronized (this) {
      first = highest + 1;
      nodes.forEach(node -> slots.add(announce(new Slot(++highest, node.getId(), false))));
    }
    for (int index = 0; index < nodes.size(); index++) {
      nodes.get(index).setProperty(OwnNodes.STREAM, stream);
      nodes.get(index).setProperty(OwnNodes.NUMBER, first + index);
      nodes.get(index).setProperty(OwnNodes.DATA, entries.entry(index, first));
    }
  }

  synchronized Slot announce(Slot slot) {
    committing.put(slot.number, slot);
    return slot;
  }

  synchronized void settle(List<Slot> slots, boolean isCommitted) {
    for (Slot slot : slots) {
      committing.remove(slot.number, slot);
      if (isCommitted) {
        index(slot, true);
      }
    }
    notifyAll();
  }

  synchronized void forget(long[] numbers) {
    for (long number : numbers) {
      committed.remove(number);
    }
  }

  /** Whether the entry is yet to be published and deleted. */
  synchronized boolean holds(long number) {
    return committed.containsKey(number) || committing.containsKey(number) || number > indexedUpTo;
  }

  synchronized Slot slot(long number) {
    return committed.get(number);
  }

  synchronized boolean isMoving() {
    return committing.values().stream().anyMatch(Slot::isMove);
  }

  synchronized int size() {
    return committed.size();
  }

  /** Waits until there are more entries than that, in the index or beyond it. */
  synchronized void awaitMoreThan(int count, long millis) throws InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
    while (committed.size() <= count && !isPartial() && System.nanoTime() < deadline) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
  }

  synchronized boolean isPartial() {
    return indexedUpTo != Long.MAX_VALUE;
  }

  /**
   * The lowest entries. One that is not visible yet is passed over, because nothing that is visible
   * can have waited for its locks.
   */
  List<Slot> lowest(Transaction tx, int count) {
    List<Slot> lowest;
    List<Slot> unsettled;
    synchronized (this) {
      lowest = new ArrayList<>(committed.values().stream().limit(count).toList());
      unsettled = List.copyOf(committing.values());
    }
    for (Slot slot : unsettled) {
      if (slot.isMove || node(tx, slot) != null) {
        lowest.removeIf(each -> each.number >= slot.number);
        break;
      }
    }
    return lowest;
  }

  /** Null if the entry is no longer in that node. */
  Node node(Transaction tx, Slot slot) {
    Node node = Database.node(tx, slot.node);
    return node != null && numberIn(node) == slot.number ? node : null;
  }

  /** What commits meanwhile is indexed by {@link #settle}. */
  void scan(Transaction tx) {
    synchronized (this) {
      committed.clear();
      indexedUpTo = Long.MAX_VALUE;
    }
    boolean isComplete = false;
    try (ResourceIterator<Node> nodes = tx.findNodes(OwnNodes.ENTRY)) {
      while (nodes.hasNext()) {
        Node node = nodes.next();
        long number = numberIn(node);
        if (number >= 0) {
          index(new Slot(number, node.getId(), false), false);
        }
      }
      isComplete = true;
    } finally {
      if (!isComplete) {
        dropIndex();
      }
    }
  }

  private synchronized void dropIndex() {
    committed.clear();
    indexedUpTo = -1;
  }

  private long numberIn(Node node) {
    Map<String, Object> found = Database.properties(node, OwnNodes.STREAM, OwnNodes.NUMBER);
    boolean isOurs = Long.valueOf(stream).equals(found.get(OwnNodes.STREAM));
    return isOurs && found.get(OwnNodes.NUMBER) instanceof Long number ? number : -1;
  }

  private synchronized void index(Slot slot, boolean replaces) {
    highest = Math.max(highest, slot.number);
    if (slot.number <= indexedUpTo && (replaces || !committed.containsKey(slot.number))) {
      committed.put(slot.number, slot);
    }
    if (committed.size() > MOST_INDEXED) {
      indexedUpTo = committed.pollLastEntry().getKey() - 1;
    }
  }
}
