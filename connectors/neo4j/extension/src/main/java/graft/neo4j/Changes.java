package graft.neo4j;

import java.util.ArrayList;
import java.util.List;
import org.eclipse.collections.impl.map.mutable.primitive.LongObjectHashMap;
import org.neo4j.graphdb.Entity;
import org.neo4j.graphdb.Label;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Relationship;
import org.neo4j.graphdb.Transaction;
import org.neo4j.graphdb.event.LabelEntry;
import org.neo4j.graphdb.event.PropertyEntry;
import org.neo4j.graphdb.event.TransactionData;

/** The whole state of each element that a transaction changed, before and after. */
final class Changes {
  /** A relationship has no labels. */
  record State(List<String> labels, Properties properties) {
    static State empty() {
      return new State(new ArrayList<>(2), new Properties());
    }

    static State of(Transaction tx, Entity entity) {
      return entity instanceof Node
          ? Database.readNode(tx, entity.getId())
          : new State(List.of(), Properties.of(entity.getAllProperties()));
    }
  }

  /** A state is null where the element does not exist. */
  record Change<T extends Entity>(T entity, State before, State after) {
    State latest() {
      return after != null ? after : before;
    }
  }

  /** The changes to one kind of element, by id and in the order in which they were added. */
  static final class Elements<T extends Entity> {
    final List<Change<T>> all = new ArrayList<>();
    private final LongObjectHashMap<Change<T>> byId = new LongObjectHashMap<>();

    /** Null for an element that has not changed. */
    Change<T> get(long id) {
      return byId.get(id);
    }

    Change<T> add(T entity, State before, State after) {
      Change<T> change = new Change<>(entity, before, after);
      all.add(change);
      byId.put(entity.getId(), change);
      return change;
    }
  }

  final Elements<Node> nodes = new Elements<>();
  final Elements<Relationship> relationships = new Elements<>();
  private final Transaction tx;

  Changes(Transaction tx) {
    this.tx = tx;
  }

  /** Only updated elements are read from the store: the rest is all in the transaction's data. */
  Changes(Transaction tx, TransactionData data) {
    this(tx);
    addLives(nodes, data.createdNodes(), data.deletedNodes());
    addLives(relationships, data.createdRelationships(), data.deletedRelationships());
    addProperties(nodes, data.assignedNodeProperties(), data.removedNodeProperties());
    addProperties(
        relationships, data.assignedRelationshipProperties(), data.removedRelationshipProperties());
    for (LabelEntry entry : data.assignedLabels()) {
      Change<Node> change = changeOf(nodes, entry.node());
      if (change.before == null) {
        change.after.labels.add(entry.label().name());
      } else {
        change.before.labels.remove(entry.label().name());
      }
    }
    for (LabelEntry entry : data.removedLabels()) {
      State before = changeOf(nodes, entry.node()).before;
      if (before != null && !before.labels.contains(entry.label().name())) {
        before.labels.add(entry.label().name());
      }
    }
  }

  static List<String> labelsOf(Node node) {
    List<String> labels = new ArrayList<>(2);
    for (Label label : node.getLabels()) {
      labels.add(label.name());
    }
    return labels;
  }

  private static <T extends Entity> void addLives(
      Elements<T> changes, Iterable<T> created, Iterable<T> deleted) {
    created.forEach(entity -> changes.add(entity, null, State.empty()));
    deleted.forEach(entity -> changes.add(entity, State.empty(), null));
  }

  private <T extends Entity> void addProperties(
      Elements<T> changes,
      Iterable<PropertyEntry<T>> assigned,
      Iterable<PropertyEntry<T>> removed) {
    Change<T> change = null;
    for (PropertyEntry<T> entry : assigned) {
      // An element's properties come together.
      if (change == null || change.entity.getId() != entry.entity().getId()) {
        change = changeOf(changes, entry.entity());
      }
      if (change.before == null) {
        change.after.properties.add(entry.key(), entry.value());
      } else {
        undo(change.before, entry);
      }
    }
    for (PropertyEntry<T> entry : removed) {
      State before = changeOf(changes, entry.entity()).before;
      if (before != null) {
        undo(before, entry);
      }
    }
  }

  private static void undo(State state, PropertyEntry<?> entry) {
    state.properties.set(entry.key(), entry.previouslyCommittedValue());
  }

  private <T extends Entity> Change<T> changeOf(Elements<T> changes, T entity) {
    Change<T> change = changes.get(entity.getId());
    if (change != null) {
      return change;
    }
    State after = State.of(tx, entity);
    State before = new State(new ArrayList<>(after.labels), new Properties(after.properties));
    return changes.add(entity, before, after);
  }
}
