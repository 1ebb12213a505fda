package graft.neo4j;

import graft.neo4j.Changes.Change;
import graft.neo4j.Changes.State;
import graft.neo4j.Constraints.Unique;
import graft.neo4j.Routes.Route;
import graft.neo4j.Routes.View;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.eclipse.collections.impl.map.mutable.primitive.LongObjectHashMap;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Relationship;
import org.neo4j.graphdb.RelationshipType;
import org.neo4j.graphdb.Transaction;

/**
 * Turns changes into the events of one reader. Taken together, its topics describe a whole graph:
 * an end of a routed relationship that no route matches is shown bare, with only its labels and
 * keys, in the relationship's topic.
 */
final class Router {
  /** A relationship's end, as its events name it. */
  record End(long id, List<String> labels, Properties keys) {}

  private record NodeEvent(String topic, long id, State before, State after) {}

  private final Transaction tx;
  private final Routes routes;
  private final Constraints constraints;
  private final Changes changes;
  private final LongObjectHashMap<End> ends = new LongObjectHashMap<>();
  private final LongObjectHashMap<List<String>> unchangedLabels = new LongObjectHashMap<>();
  private final Map<List<String>, List<Unique>> keysByLabels = new HashMap<>();
  private Map<Long, Map<String, Integer>> addedDegrees;

  private final List<NodeEvent> deleted = new ArrayList<>();
  private final List<NodeEvent> written = new ArrayList<>();

  Router(Transaction tx, Routes routes, Constraints constraints, Changes changes) {
    this.tx = tx;
    this.routes = routes;
    this.constraints = constraints;
    this.changes = changes;
  }

  /** Deletes come first, relationships before nodes; then nodes, then relationships. */
  void write(EntryWriter out, boolean isSnapshot) {
    List<Change<Relationship>> routed = new ArrayList<>();
    for (Change<Relationship> change : changes.relationships.all) {
      if (isRouted(change.entity())) {
        routed.add(change);
      }
    }
    Set<Long> bareEnds = isSnapshot ? Set.of() : lock(routed);
    changes.nodes.all.forEach(this::route);
    for (long id : bareEnds) {
      Node node = tx.getNodeById(id);
      State state = State.of(tx, node);
      route(new Change<>(node, state, state));
    }

    routed.stream().filter(change -> change.after() == null).forEach(change -> write(out, change));
    deleted.forEach(event -> out.node(event.topic, event.id, event.before, null));
    written.forEach(event -> out.node(event.topic, event.id, event.before, event.after));
    routed.stream().filter(change -> change.after() != null).forEach(change -> write(out, change));
  }

  private boolean isRouted(Relationship relationship) {
    return !routes.ofRelationship(relationship.getType().name()).isEmpty()
        && !OwnNodes.marks(labelsOf(relationship.getStartNodeId()))
        && !OwnNodes.marks(labelsOf(relationship.getEndNodeId()));
  }

  /**
   * Neo4j takes some locks only while it commits, which is too late to order events by. Returns the
   * bare ends that may have come or gone with a relationship.
   */
  private Set<Long> lock(List<Change<Relationship>> routed) {
    Set<Long> bareEnds = new TreeSet<>();
    for (Change<Relationship> change : routed) {
      Relationship relationship = change.entity();
      if (change.before() != null && change.after() != null) {
        // Without it, a delete of this relationship could get the lower number and commit later.
        tx.acquireReadLock(relationship);
        continue;
      }
      for (long id : new long[] {relationship.getStartNodeId(), relationship.getEndNodeId()}) {
        if (changes.nodes.get(id) == null && routes.ofNode(labelsOf(id)).isEmpty()) {
          bareEnds.add(id);
        }
      }
    }
    bareEnds.forEach(id -> Database.lockNode(tx, id));
    return bareEnds;
  }

  private void route(Change<Node> change) {
    long id = change.entity().getId();
    if (OwnNodes.marks(change.latest().labels())) {
      return;
    }
    List<View> views = routes.ofNode(change.latest().labels());
    if (views.isEmpty() || changesLabels(change)) {
      routeMoving(id, change);
      return;
    }
    for (View view : views) {
      State before = trimmed(view, change.before());
      State after = trimmed(view, change.after());
      if (differ(before, after)) {
        (after == null ? deleted : written).add(new NodeEvent(view.topic(), id, before, after));
      }
    }
  }

  private static boolean changesLabels(Change<Node> change) {
    return change.before() != null && !change.before().labels().equals(change.latest().labels());
  }

  /** For a node that may enter or leave a topic while it lives. */
  private void routeMoving(long id, Change<Node> change) {
    Map<String, State> before = shown(change, change.before(), true);
    Map<String, State> after = shown(change, change.after(), false);
    boolean isDeleted = false;
    boolean hasLeft = false;
    for (Map.Entry<String, State> left : before.entrySet()) {
      if (after.containsKey(left.getKey())) {
        continue;
      }
      hasLeft = true;
      // A delete would take the node's relationships with it in a copy.
      if (change.after() != null && !degrees(change, false).isEmpty()) {
        written.add(new NodeEvent(left.getKey(), id, left.getValue(), bare(change.after())));
      } else {
        deleted.add(new NodeEvent(left.getKey(), id, left.getValue(), null));
        isDeleted = true;
      }
    }
    for (Map.Entry<String, State> now : after.entrySet()) {
      State earlier = isDeleted ? null : before.get(now.getKey());
      if (hasLeft || differ(earlier, now.getValue())) {
        written.add(new NodeEvent(now.getKey(), id, earlier, now.getValue()));
      }
    }
  }

  /** What each topic shows of the node in one of its states. */
  private Map<String, State> shown(Change<Node> change, State state, boolean isBefore) {
    if (state == null) {
      return Map.of();
    }
    List<View> views = routes.ofNode(state.labels());
    Map<String, State> shown = new LinkedHashMap<>();
    views.forEach(view -> shown.put(view.topic(), trimmed(view, state)));
    if (views.isEmpty()) {
      degrees(change, isBefore).keySet().forEach(topic -> shown.put(topic, bare(state)));
    }
    return shown;
  }

  /** How many of the node's relationships each topic shows, for those that show any. */
  private Map<String, Integer> degrees(Change<Node> change, boolean isBefore) {
    Map<String, Integer> degrees = new HashMap<>();
    Node node = change.entity();
    if (change.after() != null) {
      for (RelationshipType type : node.getRelationshipTypes()) {
        for (View view : routes.ofRelationship(type.name())) {
          degrees.merge(view.topic(), node.getDegree(type), Integer::sum);
        }
      }
    }
    if (isBefore) {
      addedDegrees()
          .getOrDefault(node.getId(), Map.of())
          .forEach((topic, added) -> degrees.merge(topic, -added, Integer::sum));
    }
    degrees.values().removeIf(degree -> degree <= 0);
    return degrees;
  }

  private Map<Long, Map<String, Integer>> addedDegrees() {
    if (addedDegrees == null) {
      addedDegrees = new HashMap<>();
      for (Change<Relationship> change : changes.relationships.all) {
        int added = (change.before() == null ? 1 : 0) - (change.after() == null ? 1 : 0);
        Relationship relationship = change.entity();
        // A loop counts once.
        for (long id :
            new HashSet<>(List.of(relationship.getStartNodeId(), relationship.getEndNodeId()))) {
          for (View view : routes.ofRelationship(relationship.getType().name())) {
            addedDegrees
                .computeIfAbsent(id, key -> new HashMap<>())
                .merge(view.topic(), added, Integer::sum);
          }
        }
      }
    }
    return addedDegrees;
  }

  private void write(EntryWriter out, Change<Relationship> change) {
    Relationship relationship = change.entity();
    String type = relationship.getType().name();
    boolean isDelete = change.after() == null;
    for (View view : routes.ofRelationship(type)) {
      State before = trimmed(view, change.before());
      State after = trimmed(view, change.after());
      if (differ(before, after)) {
        boolean allKeys = false;
        for (Route route : view.routes()) {
          allKeys |= route.allKeys();
        }
        out.relationship(
            view.topic(),
            relationship.getId(),
            type,
            end(relationship.getStartNodeId(), isDelete, allKeys),
            end(relationship.getEndNodeId(), isDelete, allKeys),
            before,
            after);
      }
    }
  }

  /** A delete comes before the changes to its ends, so it names them as they were. */
  private End end(long id, boolean isBefore, boolean allKeys) {
    Change<Node> change = changes.nodes.get(id);
    if (change != null) {
      State state = isBefore && change.before() != null ? change.before() : change.latest();
      return new End(id, state.labels(), keys(state, allKeys));
    }
    return ends.getIfAbsentPutWithKey(
        allKeys ? ~id : id,
        key -> {
          List<String> labels = labelsOf(id);
          Map<String, Object> properties = new HashMap<>();
          for (Unique unique : uniqueOn(labels)) {
            String[] names = unique.properties().toArray(String[]::new);
            properties.putAll(tx.getNodeById(id).getProperties(names));
          }
          return new End(id, labels, keys(new State(labels, Properties.of(properties)), allKeys));
        });
  }

  private Properties keys(State state, boolean all) {
    Properties keys = new Properties();
    Properties held = state.properties();
    for (Unique unique : uniqueOn(state.labels())) {
      if ((all || keys.size() == 0) && held.hasAll(unique.properties())) {
        unique.properties().forEach(name -> keys.set(name, held.get(name)));
      }
    }
    return keys;
  }

  /** A property that a route excludes does not get out as a key either. */
  private List<Unique> uniqueOn(List<String> labels) {
    return keysByLabels.computeIfAbsent(
        labels,
        key -> {
          List<Unique> usable = new ArrayList<>(constraints.on(labels));
          for (View view : routes.ofNode(labels)) {
            usable.removeIf(unique -> unique.properties().stream().anyMatch(view::excludes));
          }
          return usable;
        });
  }

  private List<String> labelsOf(long id) {
    Change<Node> change = changes.nodes.get(id);
    if (change != null) {
      return change.latest().labels();
    }
    return unchangedLabels.getIfAbsentPutWithKey(id, key -> Changes.labelsOf(tx.getNodeById(key)));
  }

  private State bare(State state) {
    return new State(state.labels(), keys(state, true));
  }

  private static State trimmed(View view, State state) {
    return state == null ? null : new State(state.labels(), view.trim(state.properties()));
  }

  private static boolean differ(State one, State other) {
    return one == null
        || other == null
        || !one.labels().equals(other.labels())
        || !one.properties().isLike(other.properties());
  }
}
