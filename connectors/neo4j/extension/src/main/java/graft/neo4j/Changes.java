package graft.neo4j;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.neo4j.graphdb.Entity;
import org.neo4j.graphdb.Label;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Relationship;
import org.neo4j.graphdb.event.LabelEntry;
import org.neo4j.graphdb.event.PropertyEntry;
import org.neo4j.graphdb.event.TransactionData;

/** The whole state of each element that a transaction changed, before and after. */
final class Changes {
  /** A relationship has no labels. */
  record State(List<String> labels, Map<String, Object> properties) {
    static State empty() {
      return new State(new ArrayList<>(2), new HashMap<>());
    }

    static State of(Entity entity) {
      List<String> labels = entity instanceof Node node ? labelsOf(node) : List.of();
      return new State(labels, entity.getAllProperties());
    }
  }

  /** A state is null where the element does not exist. */
  record Change<T extends Entity>(T entity, State before, State after) {
    State latest() {
      return after != null ? after : before;
    }
  }

  final Map<Long, Change<Node>> nodes = new LinkedHashMap<>();
  final Map<Long, Change<Relationship>> relationships = new LinkedHashMap<>();

  Changes() {}

  /** Only updated elements are read from the store: the rest is all in the transaction's data. */
  Changes(TransactionData data) {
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
      Map<Long, Change<T>> changes, Iterable<T> created, Iterable<T> deleted) {
    for (T entity : created) {
      changes.put(entity.getId(), new Change<>(entity, null, State.empty()));
    }
    for (T entity : deleted) {
      changes.put(entity.getId(), new Change<>(entity, State.empty(), null));
    }
  }

  private static <T extends Entity> void addProperties(
      Map<Long, Change<T>> changes,
      Iterable<PropertyEntry<T>> assigned,
      Iterable<PropertyEntry<T>> removed) {
    Change<T> change = null;
    for (PropertyEntry<T> entry : assigned) {
      // An element's properties come together.
      if (change == null || change.entity.getId() != entry.entity().getId()) {
        change = changeOf(changes, entry.entity());
      }
      if (change.before == null) {
        change.after.properties.put(entry.key(), entry.value());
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
    state.properties.compute(entry.key(), (name, now) -> entry.previouslyCommittedValue());
  }

  private static <T extends Entity> Change<T> changeOf(Map<Long, Change<T>> changes, T entity) {
    Change<T> change = changes.get(entity.getId());
    if (change == null) {
      State after = State.of(entity);
      State before = new State(new ArrayList<>(after.labels), new HashMap<>(after.properties));
      change = new Change<>(entity, before, after);
      changes.put(entity.getId(), change);
    }
    return change;
  }
}
