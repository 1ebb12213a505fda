package graft.neo4j;

import graft.neo4j.Changes.State;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.neo4j.configuration.Config;
import org.neo4j.configuration.GraphDatabaseSettings;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.NotFoundException;
import org.neo4j.graphdb.Transaction;
import org.neo4j.internal.kernel.api.NodeCursor;
import org.neo4j.internal.kernel.api.PropertyCursor;
import org.neo4j.internal.kernel.api.TokenRead;
import org.neo4j.internal.kernel.api.TokenSet;
import org.neo4j.kernel.api.KernelTransactionHandle;
import org.neo4j.kernel.impl.api.KernelTransactionImplementation;
import org.neo4j.kernel.impl.api.KernelTransactions;
import org.neo4j.kernel.impl.coreapi.InternalTransaction;
import org.neo4j.kernel.internal.GraphDatabaseAPI;
import org.neo4j.lock.LockTracer;
import org.neo4j.lock.ResourceType;
import org.neo4j.logging.Log;

/** The extension's own transactions, and all that it needs beyond Neo4j's public API. */
final class Database {
  private static final ThreadLocal<Transaction> OWN = new ThreadLocal<>();

  final Log log;
  private final GraphDatabaseAPI api;

  Database(GraphDatabaseAPI api, Log log) {
    this.api = api;
    this.log = log;
  }

  String name() {
    return api.databaseName();
  }

  Path configurationFolder() {
    Config config = api.getDependencyResolver().resolveDependency(Config.class);
    Path home = config.get(GraphDatabaseSettings.neo4j_home);
    return home.resolve(System.getenv().getOrDefault("NEO4J_CONF", "conf"));
  }

  /** Does the work in a transaction that is not captured. */
  <T> T transact(Function<Transaction, T> work) {
    Transaction outer = OWN.get();
    try (Transaction tx = api.beginTx()) {
      OWN.set(tx);
      T result = work.apply(tx);
      tx.commit();
      return result;
    } finally {
      OWN.set(outer);
    }
  }

  static boolean isInOwnTransaction() {
    return OWN.get() != null;
  }

  /** Waits for the commits that are under way, which may have missed a change of readers. */
  void awaitCommits(BooleanSupplier givesUp) throws InterruptedException {
    var all = api.getDependencyResolver().resolveDependency(KernelTransactions.class);
    for (KernelTransactionHandle transaction : all.executingTransactions()) {
      while (transaction.isClosing() && !givesUp.getAsBoolean()) {
        Thread.sleep(1);
      }
    }
  }

  /** Null if there is no such node. */
  static Node node(Transaction tx, long id) {
    try {
      return tx.getNodeById(id);
    } catch (NotFoundException e) {
      return null;
    }
  }

  /** Empty if the node has gone. */
  static Map<String, Object> properties(Node node, String... names) {
    try {
      return node.getProperties(names);
    } catch (NotFoundException e) {
      return Map.of();
    }
  }

  /** The public API seeks a node twice for this, and makes a map. */
  static State readNode(Transaction tx, long id) {
    KernelTransactionImplementation kernel = kernel(tx);
    NodeCursor node = kernel.ambientNodeCursor();
    kernel.dataRead().singleNode(id, node);
    if (!node.next()) {
      throw new NotFoundException("There is no node " + id + ".");
    }
    State state = State.empty();
    TokenRead tokens = kernel.tokenRead();
    TokenSet labels = node.labels();
    for (int index = 0; index < labels.numberOfTokens(); index++) {
      state.labels().add(tokens.labelGetName(labels.token(index)));
    }
    PropertyCursor property = kernel.ambientPropertyCursor();
    node.properties(property);
    while (property.next()) {
      String name = tokens.propertyKeyGetName(property.propertyKey());
      state.properties().add(name, property.propertyValue().asObjectCopy());
    }
    return state;
  }

  /** Unlike the public write lock, this lets others go on adding relationships to the node. */
  static void lockNode(Transaction tx, long id) {
    kernel(tx).lockClient().acquireExclusive(LockTracer.NONE, ResourceType.NODE, id);
  }

  static boolean tryLockNode(Transaction tx, long id) {
    return kernel(tx).lockClient().tryExclusiveLock(ResourceType.NODE, id);
  }

  static boolean tryLockRelationship(Transaction tx, long id) {
    var locks = kernel(tx).lockClient();
    return locks.tryExclusiveLock(ResourceType.RELATIONSHIP_DELETE, id)
        && locks.tryExclusiveLock(ResourceType.RELATIONSHIP, id);
  }

  static boolean hasNode(Transaction tx, long id) {
    return kernel(tx).dataRead().nodeExists(id);
  }

  static boolean hasRelationship(Transaction tx, long id) {
    return kernel(tx).dataRead().relationshipExists(id);
  }

  /** The same object until an index or a constraint changes. */
  static Object schemaVersion(Transaction tx) {
    return kernel(tx).schemaRead().schemaStateGetOrCreate(Database.class, key -> new Object());
  }

  private static KernelTransactionImplementation kernel(Transaction tx) {
    return (KernelTransactionImplementation) ((InternalTransaction) tx).kernelTransaction();
  }
}
