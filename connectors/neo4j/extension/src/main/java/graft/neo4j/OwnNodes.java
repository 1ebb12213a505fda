package graft.neo4j;

import java.util.List;
import java.util.Set;
import org.neo4j.graphdb.Label;

/** The nodes that Graft keeps in a database. None of them is ever captured. */
final class OwnNodes {
  static final Label READER = Label.label("GraftReader");
  static final Label ENTRY = Label.label("GraftOutbox");

  // These two carry a procedure's work to the commit, and never outlive their transaction.
  static final Label MESSAGE = Label.label("GraftMessage");
  static final Label RECEIPT = Label.label("GraftReceipt");

  static final String PREFIX = "graft_";
  static final String STREAM = PREFIX + "stream";
  static final String NUMBER = PREFIX + "number";
  static final String DATA = PREFIX + "data";

  private static final Set<String> LABELS =
      Set.of(READER.name(), ENTRY.name(), MESSAGE.name(), RECEIPT.name(), "GraftOffset");

  private OwnNodes() {}

  static boolean marks(List<String> labels) {
    for (String label : labels) {
      if (LABELS.contains(label)) {
        return true;
      }
    }
    return false;
  }
}
