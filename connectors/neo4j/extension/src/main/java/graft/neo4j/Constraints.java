package graft.neo4j;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.neo4j.graphdb.Transaction;
import org.neo4j.graphdb.schema.ConstraintDefinition;
import org.neo4j.graphdb.schema.ConstraintType;

/** The unique constraints on nodes, smallest first, as of one version of the schema. */
record Constraints(Object version, List<Unique> all) {
  record Unique(String label, List<String> properties) {}

  static final Constraints UNKNOWN = new Constraints(null, List.of());

  Constraints refreshed(Transaction tx) {
    Object current = Database.schemaVersion(tx);
    if (current.equals(version)) {
      return this;
    }
    List<Unique> found = new ArrayList<>();
    for (ConstraintDefinition each : tx.schema().getConstraints()) {
      if (each.isConstraintType(ConstraintType.UNIQUENESS)
          || each.isConstraintType(ConstraintType.NODE_KEY)) {
        List<String> properties = new ArrayList<>();
        each.getPropertyKeys().forEach(properties::add);
        found.add(new Unique(each.getLabel().name(), properties));
      }
    }
    found.sort(
        Comparator.comparingInt((Unique unique) -> unique.properties.size())
            .thenComparing(Unique::label)
            .thenComparing(unique -> unique.properties.stream().sorted().toList().toString()));
    return new Constraints(current, found);
  }

  List<Unique> on(List<String> labels) {
    return all.stream().filter(unique -> labels.contains(unique.label)).toList();
  }
}
