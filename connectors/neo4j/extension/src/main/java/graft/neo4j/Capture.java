package graft.neo4j;

import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.neo4j.dbms.api.DatabaseManagementService;
import org.neo4j.graphdb.GraphDatabaseService;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.ResourceIterator;
import org.neo4j.graphdb.Transaction;
import org.neo4j.kernel.lifecycle.LifecycleAdapter;

/** One database's readers. Without any, it does not even listen to transactions. */
final class Capture extends LifecycleAdapter {
  private static final Map<String, Capture> BY_DATABASE = new ConcurrentHashMap<>();
  private static final int DELETES_AT_ONCE = 1000;

  final Database database;
  private final DatabaseManagementService databases;
  private final CommitListener listener = new CommitListener(this);
  private final Object registering = new Object();
  private volatile List<Reader> readers;
  private boolean isListening;
  private boolean expectsReceipts;

  Capture(Database database, DatabaseManagementService databases) {
    super();
    this.database = database;
    this.databases = databases;
  }

  static Capture of(GraphDatabaseService database) {
    Capture capture = BY_DATABASE.get(database.databaseName());
    if (capture == null) {
      throw new IllegalStateException(
          "Graft's extension does not run in the database " + database.databaseName() + ".");
    }
    return capture;
  }

  /** The store cannot be read yet, so the first commit finds out whether there are readers. */
  @Override
  public void start() {
    readers = null;
    listen(true);
    BY_DATABASE.put(database.name(), this);
  }

  @Override
  public void stop() throws InterruptedException {
    BY_DATABASE.remove(database.name(), this);
    for (Reader reader : readers == null ? List.<Reader>of() : readers) {
      reader.snapshot().stop();
    }
    listen(false);
  }

  /** From now on commits may carry receipts of streams.consume. */
  synchronized void expectReceipts() {
    expectsReceipts = true;
    listen(true);
  }

  private synchronized void listenIfNeeded() {
    listen(expectsReceipts || !readers.isEmpty());
  }

  private synchronized void listen(boolean wanted) {
    if (wanted && !isListening) {
      databases.registerTransactionEventListener(database.name(), listener);
    } else if (!wanted && isListening) {
      databases.unregisterTransactionEventListener(database.name(), listener);
    }
    isListening = wanted;
  }

  /** The oldest comes first. */
  List<Reader> readers() {
    List<Reader> known = readers;
    return known != null ? known : load();
  }

  /** Null if there is none. */
  Reader reader(String name) {
    return readers().stream()
        .filter(each -> each.state().name().equals(name))
        .findAny()
        .orElse(null);
  }

  Reader register(String name, String routes, boolean wantsSnapshot) throws InterruptedException {
    synchronized (registering) {
      Reader reader = reader(name);
      if (reader != null) {
        reader.reroute(routes, wantsSnapshot);
        return reader;
      }
      ReaderState state =
          new ReaderState(
              name,
              new SecureRandom().nextLong() >>> 1,
              routes,
              System.currentTimeMillis(),
              new long[0],
              new long[0],
              0,
              0,
              wantsSnapshot ? Snapshot.START : Snapshot.DONE);
      Reader added =
          database.transact(
              tx -> {
                Node node = tx.createNode(OwnNodes.READER);
                state.write(node);
                return new Reader(database, state, node.getId(), true);
              });
      readers = Stream.concat(readers.stream(), Stream.of(added)).toList();
      listen(true);
      return added;
    }
  }

  /** Also deletes the entries that an interrupted call has left. Returns how many there were. */
  long unregister(String name) throws InterruptedException {
    synchronized (registering) {
      Reader reader = reader(name);
      if (reader != null) {
        reader.deleteNode();
        readers = readers.stream().filter(each -> !each.equals(reader)).toList();
        listenIfNeeded();
        database.awaitCommits(() -> false);
      }
      long total = 0;
      for (int deleted = DELETES_AT_ONCE; deleted == DELETES_AT_ONCE; total += deleted) {
        deleted = database.transact(this::deleteOrphans);
      }
      return total;
    }
  }

  /** Null if no reader has that stream. */
  Outbox outbox(Object stream) {
    for (Reader reader : readers()) {
      if (Long.valueOf(reader.outbox.stream).equals(stream)) {
        return reader.outbox;
      }
    }
    return null;
  }

  private int deleteOrphans(Transaction tx) {
    try (ResourceIterator<Node> all = tx.findNodes(OwnNodes.ENTRY)) {
      List<Node> orphans = all.stream().filter(this::isOrphan).limit(DELETES_AT_ONCE).toList();
      orphans.forEach(Reader::delete);
      return orphans.size();
    }
  }

  private boolean isOrphan(Node entry) {
    Object stream = Database.properties(entry, OwnNodes.STREAM).get(OwnNodes.STREAM);
    return stream != null && outbox(stream) == null;
  }

  private synchronized List<Reader> load() {
    if (readers == null) {
      readers = database.transact(this::readReaders);
      listenIfNeeded();
    }
    return readers;
  }

  private List<Reader> readReaders(Transaction tx) {
    List<Reader> found = new ArrayList<>();
    try (ResourceIterator<Node> all = tx.findNodes(OwnNodes.READER)) {
      for (Node node : all.stream().toList()) {
        try {
          found.add(new Reader(database, ReaderState.read(node), node.getId(), false));
        } catch (ClassCastException | NullPointerException | IllegalArgumentException e) {
          // Failing would fail every write, also the one that deletes the node.
          database.log.error("Graft ignores the damaged GraftReader node " + node.getId(), e);
        }
      }
    }
    found.forEach(reader -> reader.rescan(tx));
    found.sort(Comparator.comparingLong(reader -> reader.state().registered()));
    return List.copyOf(found);
  }
}
