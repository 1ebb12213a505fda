package graft.neo4j;

import java.lang.reflect.Array;
import java.util.Map;
import org.neo4j.graphdb.Node;

/**
 * What a reader's node holds.
 *
 * @param claimed the numbers of the entries that the reader was last given
 * @param sequences the publish sequence of each one's first record
 * @param lastSequence the highest that was ever given
 * @param snapshot the next id to copy; see {@link Snapshot}
 */
record ReaderState(
    String name,
    long stream,
    String routes,
    long registered,
    long[] claimed,
    long[] sequences,
    long lastSequence,
    long highestNumber,
    long snapshot) {
  static final String NAME = OwnNodes.PREFIX + "name";
  private static final String ROUTES = OwnNodes.PREFIX + "routes";
  private static final String REGISTERED = OwnNodes.PREFIX + "registered";
  private static final String CLAIMED = OwnNodes.PREFIX + "claimed";
  private static final String SEQUENCES = OwnNodes.PREFIX + "sequences";
  private static final String LAST_SEQUENCE = OwnNodes.PREFIX + "last_sequence";
  private static final String SNAPSHOT = OwnNodes.PREFIX + "snapshot";

  static ReaderState read(Node node) {
    Map<String, Object> all = node.getAllProperties();
    return new ReaderState(
        (String) all.get(NAME),
        (Long) all.get(OwnNodes.STREAM),
        (String) all.get(ROUTES),
        (Long) all.get(REGISTERED),
        numbers(all.get(CLAIMED)),
        numbers(all.get(SEQUENCES)),
        (Long) all.get(LAST_SEQUENCE),
        (Long) all.get(OwnNodes.NUMBER),
        (Long) all.get(SNAPSHOT));
  }

  /** An export and import through Cypher turns an empty array into one of strings. */
  private static long[] numbers(Object array) {
    return Array.getLength(array) == 0 ? new long[0] : (long[]) array;
  }

  void write(Node node) {
    node.setProperty(NAME, name);
    node.setProperty(OwnNodes.STREAM, stream);
    node.setProperty(ROUTES, routes);
    node.setProperty(REGISTERED, registered);
    node.setProperty(CLAIMED, claimed);
    node.setProperty(SEQUENCES, sequences);
    node.setProperty(LAST_SEQUENCE, lastSequence);
    node.setProperty(OwnNodes.NUMBER, highestNumber);
    node.setProperty(SNAPSHOT, snapshot);
  }

  ReaderState rerouted(String newRoutes, long newSnapshot) {
    return new ReaderState(
        name,
        stream,
        newRoutes,
        registered,
        claimed,
        sequences,
        lastSequence,
        highestNumber,
        newSnapshot);
  }

  ReaderState advanced(
      long[] newClaimed, long[] newSequences, long last, long highest, long copied) {
    return new ReaderState(
        name, stream, routes, registered, newClaimed, newSequences, last, highest, copied);
  }
}
