package graft.neo4j;

import graft.neo4j.Outbox.Slot;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Relationship;
import org.neo4j.graphdb.ResourceIterator;
import org.neo4j.graphdb.Transaction;

/**
 * One connector's subscription. It is given one batch at a time. A batch and its publish sequences
 * are stored before it is given, and it is given again until it has been acknowledged.
 */
final class Reader {
  /** An entry, with the publish sequence of its first record. */
  record Claim(long sequence, byte[] entry) {}

  /** A user's delete has moved a node that the transaction needs. */
  private static final class Moved extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private static final int MOST_ENTRIES = 2000;
  private static final int MOST_BYTES = 2 * 1024 * 1024;
  private static final int MOST_TRIES = 200;

  final Outbox outbox;
  private final Database database;
  private volatile Routes routes;
  private volatile ReaderState state;
  private volatile Snapshot snapshot;
  private volatile long node;
  private boolean hasClaimed;

  Reader(Database database, ReaderState state, long node, boolean isNew) {
    this.database = database;
    this.state = state;
    this.node = node;
    routes = new Routes(state.routes());
    outbox = new Outbox(state.stream(), state.highestNumber());
    snapshot = new Snapshot(database, routes, outbox, state.snapshot(), isNew);
  }

  Routes routes() {
    return routes;
  }

  ReaderState state() {
    return state;
  }

  Snapshot snapshot() {
    return snapshot;
  }

  /** False after a restore from a backup, for one. */
  boolean isAsKnown(String knownRoutes, long stream, long acknowledged) {
    return routes.text.equals(knownRoutes)
        && outbox.stream == stream
        && acknowledged <= state.lastSequence();
  }

  /** New routes may show elements that the old ones did not, so the snapshot starts again. */
  synchronized void reroute(String text, boolean wantsSnapshot) throws InterruptedException {
    boolean isSame = text.equals(routes.text);
    if (isSame && (wantsSnapshot || snapshot.position() == Snapshot.DONE)) {
      return;
    }
    Routes parsed = new Routes(text);
    ReaderState next = state.rerouted(text, wantsSnapshot ? Snapshot.START : Snapshot.DONE);
    snapshot.stop();
    try {
      state = patiently(tx -> store(tx, next));
      routes = parsed;
    } finally {
      snapshot = new Snapshot(database, routes, outbox, state.snapshot(), false);
    }
  }

  synchronized void deleteNode() throws InterruptedException {
    snapshot.stop();
    patiently(tx -> delete(lockedNode(tx)));
  }

  /**
   * Deletes the last batch if it is acknowledged, and gives the next.
   *
   * @param acknowledged the highest sequence that is known to be in Kafka
   * @param floor new sequences lie above it, though the database may have been restored
   */
  synchronized List<Claim> read(long acknowledged, long floor, int limit, long waitMillis)
      throws InterruptedException {
    snapshot.resume();
    if (state.claimed().length > 0 && acknowledged < state.lastSequence()) {
      List<Claim> again = patiently(this::claimed);
      if (!again.isEmpty()) {
        return again;
      }
    }
    outbox.awaitMoreThan(state.claimed().length, waitMillis);
    List<Claim> claims = new ArrayList<>();
    long[] published = state.claimed();
    // A restore takes a restart. Other gaps would make a sink wait for what might lie in them.
    long above = hasClaimed ? 0 : floor;
    state = patiently(tx -> advance(tx, above, limit, claims));
    hasClaimed |= !claims.isEmpty();
    outbox.forget(published);
    return claims;
  }

  private List<Claim> claimed(Transaction tx) {
    List<Claim> claims = new ArrayList<>();
    for (int index = 0; index < state.claimed().length; index++) {
      Slot slot = slot(state.claimed()[index]);
      if (slot != null) {
        claims.add(new Claim(state.sequences()[index], data(tx, slot)));
      }
    }
    return claims;
  }

  private ReaderState advance(Transaction tx, long floor, int limit, List<Claim> claims) {
    claims.clear();
    long[] published = state.claimed();
    // Read first, so that every chunk before this position has its entry in the outbox.
    long copied = snapshot.position();
    if (outbox.size() <= published.length && outbox.isPartial()) {
      outbox.scan(tx);
    }
    List<Long> numbers = new ArrayList<>();
    long first = Math.max(state.lastSequence(), floor) + 1;
    int records = 0;
    long bytes = 0;
    for (Slot slot : outbox.lowest(tx, published.length + MOST_ENTRIES)) {
      if (records >= limit || bytes >= MOST_BYTES || numbers.size() == MOST_ENTRIES) {
        break;
      }
      if (Arrays.binarySearch(published, slot.number()) < 0) {
        byte[] entry = data(tx, slot);
        claims.add(new Claim(first + records, entry));
        numbers.add(slot.number());
        records += EntryWriter.recordsIn(entry);
        bytes += entry.length;
      }
    }
    if (claims.isEmpty() && published.length == 0 && copied == state.snapshot()) {
      return state;
    }
    deleteEntries(tx, published);
    return store(
        tx,
        state.advanced(
            numbers.stream().mapToLong(Long::longValue).toArray(),
            claims.stream().mapToLong(Claim::sequence).toArray(),
            claims.isEmpty() ? state.lastSequence() : first + records - 1,
            outbox.highest(),
            copied));
  }

  /** Locks are taken in the order of a scan, so that this and a delete of all do not deadlock. */
  private void deleteEntries(Transaction tx, long[] numbers) {
    List<Slot> slots = new ArrayList<>();
    for (long number : numbers) {
      Slot slot = slot(number);
      if (slot != null) {
        slots.add(slot);
      }
    }
    slots.sort(Comparator.comparingLong(Slot::node));
    boolean holdsOwn = false;
    for (Slot slot : slots) {
      if (!holdsOwn && node < slot.node()) {
        lockedNode(tx);
        holdsOwn = true;
      }
      // It is checked before it is locked too, as the id may be a user's node by now.
      tx.acquireWriteLock(entryNode(tx, slot));
      delete(entryNode(tx, slot));
    }
  }

  /** Null for an entry that was deleted while the extension was not loaded. */
  private Slot slot(long number) {
    boolean mayBeElsewhere = outbox.isMoving() || outbox.holds(number);
    Slot slot = outbox.slot(number);
    if (slot == null && mayBeElsewhere) {
      throw new Moved();
    }
    return slot;
  }

  private Node entryNode(Transaction tx, Slot slot) {
    Node entry = outbox.node(tx, slot);
    if (entry == null) {
      throw new Moved();
    }
    return entry;
  }

  private byte[] data(Transaction tx, Slot slot) {
    Node entry = Database.node(tx, slot.node());
    Map<String, Object> found =
        entry == null ? Map.of() : Database.properties(entry, OwnNodes.DATA);
    // It was read without a lock, so it counts only if the node is the entry's afterwards.
    entryNode(tx, slot);
    if (found.get(OwnNodes.DATA) instanceof byte[] data) {
      return data;
    }
    throw new Moved();
  }

  private ReaderState store(Transaction tx, ReaderState next) {
    next.write(lockedNode(tx));
    return next;
  }

  private Node lockedNode(Transaction tx) {
    Node own = Database.node(tx, node);
    if (isOwn(own)) {
      tx.acquireWriteLock(own);
      if (isOwn(Database.node(tx, node))) {
        return own;
      }
    }
    try (ResourceIterator<Node> all = tx.findNodes(OwnNodes.READER)) {
      all.stream().filter(this::isOwn).forEach(found -> node = found.getId());
    }
    throw new Moved();
  }

  private boolean isOwn(Node candidate) {
    if (candidate == null) {
      return false;
    }
    Map<String, Object> found = Database.properties(candidate, ReaderState.NAME, OwnNodes.STREAM);
    return found.equals(Map.of(ReaderState.NAME, state.name(), OwnNodes.STREAM, outbox.stream));
  }

  static Node delete(Node doomed) {
    if (doomed.hasRelationship()) {
      doomed.getRelationships().forEach(Relationship::delete);
    }
    doomed.delete();
    return doomed;
  }

  private <T> T patiently(Function<Transaction, T> work) throws InterruptedException {
    for (int tries = 1; ; tries++) {
      try {
        return database.transact(work);
      } catch (Moved e) {
        if (tries == MOST_TRIES) {
          throw new IllegalStateException("The nodes of the reader are being moved.", e);
        }
        Thread.sleep(5);
        if (tries % 4 == 0 && !outbox.isMoving()) {
          database.transact(this::rescan);
        }
      }
    }
  }

  Reader rescan(Transaction tx) {
    outbox.scan(tx);
    return this;
  }
}
