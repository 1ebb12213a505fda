package graft.neo4j;

import graft.neo4j.Changes.State;
import graft.neo4j.Outbox.Slot;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.neo4j.graphdb.Entity;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Relationship;
import org.neo4j.graphdb.ResourceIterable;
import org.neo4j.graphdb.Transaction;

/**
 * Copies the existing graph into the outbox, by id, nodes first. A chunk holds the locks of what it
 * read until it has committed, so it has a place among the changes. It never waits for a lock, so
 * it cannot bring a user's transaction into a deadlock.
 */
final class Snapshot {
  // A position is a node's id, or a relationship's id above RELATIONSHIPS.
  static final long START = 0;
  static final long RELATIONSHIPS = 1L << 62;
  static final long DONE = -1;

  private static final int CHUNK_ELEMENTS = 2000;
  private static final int CHUNK_IDS = 100_000;
  private static final long CHUNK_NANOS = 20_000_000;
  private static final int MOST_UNPUBLISHED = 16;

  private final Database database;
  private final Routes routes;
  private final Outbox outbox;
  private final boolean isFirst;
  private final Deque<Long> unpublished = new ArrayDeque<>();
  private Constraints constraints = Constraints.UNKNOWN;
  private volatile long position;
  private volatile boolean isStopped;
  private volatile String failure;
  private long failedAt;
  private Thread thread;

  /** Any but the first of a reader may publish what an earlier one has. */
  Snapshot(Database database, Routes routes, Outbox outbox, long position, boolean isFirst) {
    this.database = database;
    this.routes = routes;
    this.outbox = outbox;
    this.position = position;
    this.isFirst = isFirst;
  }

  long position() {
    return position;
  }

  String progress() {
    long at = position;
    if (at == DONE) {
      return "done";
    }
    String place = at < RELATIONSHIPS ? "at node " + at : "at relationship " + (at - RELATIONSHIPS);
    return failure == null ? place : place + ", and retrying after " + failure;
  }

  synchronized void resume() {
    boolean isResting = failure != null && System.nanoTime() - failedAt < 1_000_000_000;
    if (position != DONE && !isStopped && (thread == null || !thread.isAlive() && !isResting)) {
      thread = new Thread(this::run, "graft-snapshot");
      thread.setDaemon(true);
      thread.start();
    }
  }

  /** Never by an interrupt, which would close the store's files. */
  synchronized void stop() throws InterruptedException {
    isStopped = true;
    if (thread != null) {
      thread.join();
    }
  }

  private void run() {
    try {
      database.awaitCommits(() -> isStopped);
      if (position < RELATIONSHIPS) {
        copyUpTo(database.transact(tx -> highestId(tx.getAllNodes())), RELATIONSHIPS);
      }
      if (!isStopped) {
        long highest = database.transact(tx -> highestId(tx.getAllRelationships()));
        copyUpTo(RELATIONSHIPS + highest, DONE);
      }
    } catch (InterruptedException | RuntimeException e) {
      failedAt = System.nanoTime();
      failure = e.toString();
      database.log.warn("Graft's snapshot failed, and will be resumed", e);
    }
  }

  private long highestId(ResourceIterable<? extends Entity> all) {
    try (all) {
      return all.stream().takeWhile(each -> !isStopped).mapToLong(Entity::getId).max().orElse(-1);
    }
  }

  private void copyUpTo(long last, long then) throws InterruptedException {
    while (position <= last && !isStopped) {
      unpublished.removeIf(number -> !outbox.holds(number));
      long from = position;
      if (unpublished.size() < MOST_UNPUBLISHED) {
        copyChunk(last);
      }
      if (position == from) {
        Thread.sleep(5);
      }
    }
    if (!isStopped) {
      position = then;
    }
  }

  private void copyChunk(long last) {
    List<Slot> slots = new ArrayList<>();
    long reached = position;
    try {
      reached = database.transact(tx -> writeChunk(tx, last, slots));
    } finally {
      outbox.settle(slots, reached != position);
    }
    slots.forEach(slot -> unpublished.add(slot.number()));
    position = reached;
    failure = null;
  }

  private long writeChunk(Transaction tx, long last, List<Slot> slots) {
    constraints = constraints.refreshed(tx);
    Changes chunk = new Changes(tx);
    long at = position;
    long end = Math.min(last, at + CHUNK_IDS);
    long deadline = System.nanoTime() + CHUNK_NANOS;
    while (at <= end && chunk.nodes.all.size() + chunk.relationships.all.size() < CHUNK_ELEMENTS) {
      boolean isRead =
          at < RELATIONSHIPS ? readNode(tx, at, chunk) : readRelationship(tx, at, chunk);
      if (!isRead) {
        break;
      }
      at++;
      if (System.nanoTime() > deadline) {
        break;
      }
    }
    EntryWriter entries = new EntryWriter(constraints, "", !isFirst);
    new Router(tx, routes, constraints, chunk).write(entries, true);
    outbox.append(tx, entries, slots);
    return at;
  }

  /** False if the element is locked. */
  private static boolean readNode(Transaction tx, long id, Changes chunk) {
    if (Database.hasNode(tx, id)) {
      if (!Database.tryLockNode(tx, id)) {
        return false;
      }
      Node node = Database.node(tx, id);
      if (node != null && !OwnNodes.marks(Changes.labelsOf(node))) {
        chunk.nodes.add(node, null, State.of(tx, node));
      }
    }
    return true;
  }

  private static boolean readRelationship(Transaction tx, long at, Changes chunk) {
    long id = at - RELATIONSHIPS;
    if (Database.hasRelationship(tx, id)) {
      if (!Database.tryLockRelationship(tx, id)) {
        return false;
      }
      if (Database.hasRelationship(tx, id)) {
        Relationship relationship = tx.getRelationshipById(id);
        chunk.relationships.add(relationship, null, State.of(tx, relationship));
      }
    }
    return true;
  }
}
