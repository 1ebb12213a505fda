package graft.neo4j;

import graft.neo4j.Changes.Change;
import graft.neo4j.Changes.State;
import graft.neo4j.Outbox.Slot;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.neo4j.graphdb.GraphDatabaseService;
import org.neo4j.graphdb.Label;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Transaction;
import org.neo4j.graphdb.event.TransactionData;
import org.neo4j.graphdb.event.TransactionEventListener;

/** Writes a transaction's changes to each reader's outbox, in that transaction. */
final class CommitListener implements TransactionEventListener<CommitListener.Commit> {
  /** What is left to do once the outcome is known. */
  static final class Commit {
    final Map<Outbox, List<Slot>> slots = new HashMap<>();
    final List<Map<String, Object>> messages = new ArrayList<>();
    final List<Map<String, Object>> receipts = new ArrayList<>();

    List<Slot> slotsIn(Outbox outbox) {
      return slots.computeIfAbsent(outbox, key -> new ArrayList<>());
    }

    void settle(boolean isCommitted) {
      slots.forEach((outbox, own) -> outbox.settle(own, isCommitted));
    }
  }

  private final Capture capture;
  private volatile Constraints constraints = Constraints.UNKNOWN;

  CommitListener(Capture capture) {
    this.capture = capture;
  }

  @Override
  public Commit beforeCommit(TransactionData data, Transaction tx, GraphDatabaseService database) {
    if (Database.isInOwnTransaction()) {
      return null;
    }
    List<Reader> readers = capture.readers();
    Commit commit = new Commit();
    boolean isWritten = false;
    try {
      Changes changes = new Changes(tx, data);
      takeOwnNodes(tx, changes, commit);
      Constraints current = constraints.refreshed(tx);
      constraints = current;
      // Routing takes locks, and no number is given before all are held.
      Map<Outbox, EntryWriter> entries = new HashMap<>();
      for (Reader reader : readers) {
        boolean overlaps = reader.snapshot().position() != Snapshot.DONE;
        EntryWriter writer = new EntryWriter(current, data.username(), overlaps);
        new Router(tx, reader.routes(), current, changes).write(writer, false);
        entries.put(reader.outbox, writer);
      }
      commit.messages.sort(Comparator.comparing(message -> (Long) message.get(OwnNodes.NUMBER)));
      for (Map<String, Object> message : commit.messages) {
        entries
            .get(Messages.publisher(readers).outbox)
            .message((String) message.get(Messages.TOPIC), (byte[]) message.get(OwnNodes.DATA));
      }
      entries.forEach((outbox, writer) -> outbox.append(tx, writer, commit.slotsIn(outbox)));
      isWritten = true;
      return commit;
    } finally {
      if (!isWritten) {
        commit.settle(false);
      }
    }
  }

  @Override
  public void afterCommit(TransactionData data, Commit commit, GraphDatabaseService database) {
    if (commit != null) {
      commit.settle(true);
      commit.receipts.forEach(receipt -> TopicReader.commit(capture.database, receipt));
    }
  }

  @Override
  public void afterRollback(TransactionData data, Commit commit, GraphDatabaseService database) {
    if (commit != null) {
      commit.settle(false);
    }
  }

  private void takeOwnNodes(Transaction tx, Changes changes, Commit commit) {
    for (Change<Node> change : changes.nodes.all) {
      if (change.before() == null) {
        takeCarrier(change, OwnNodes.MESSAGE, commit.messages);
        takeCarrier(change, OwnNodes.RECEIPT, commit.receipts);
      } else {
        protect(tx, change, OwnNodes.ENTRY, commit);
        protect(tx, change, OwnNodes.READER, commit);
      }
    }
  }

  private static void takeCarrier(Change<Node> change, Label label, List<Map<String, Object>> all) {
    State state = change.after();
    if (state.labels().contains(label.name()) && state.properties().get(Messages.TOPIC) != null) {
      all.add(state.properties().toMap());
      Reader.delete(change.entity());
    }
  }

  /** Undoes what a statement such as MATCH (n) DETACH DELETE n did to a reader or an entry. */
  private void protect(Transaction tx, Change<Node> change, Label label, Commit commit) {
    State before = change.before();
    if (!before.labels().contains(label.name())) {
      return;
    }
    Outbox outbox = capture.outbox(before.properties().get(OwnNodes.STREAM));
    if (outbox == null) {
      return;
    }
    Node node = change.after() == null ? tx.createNode() : change.entity();
    node.addLabel(label);
    before.properties().toMap().forEach(node::setProperty);
    if (change.after() != null) {
      change.after().labels().add(label.name());
    } else if (label.equals(OwnNodes.ENTRY)) {
      Slot moved = new Slot((Long) before.properties().get(OwnNodes.NUMBER), node.getId(), true);
      commit.slotsIn(outbox).add(outbox.announce(moved));
    }
  }
}
