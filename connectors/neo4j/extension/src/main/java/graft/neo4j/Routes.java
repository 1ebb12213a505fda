package graft.neo4j;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Which topics show an element, and with which properties. The source has parsed the patterns. */
final class Routes {
  /** No names stand for all labels or types, and nothing included for all properties. */
  record Route(
      String topic,
      boolean nodes,
      Set<String> names,
      Set<String> included,
      Set<String> excluded,
      boolean allKeys) {}

  /** All the routes by which one topic shows an element. What any of them excludes stays out. */
  record View(String topic, List<Route> routes) {
    boolean excludes(String property) {
      return routes.stream().anyMatch(route -> route.excluded.contains(property));
    }

    Properties trim(Properties properties) {
      Route first = routes.get(0);
      if (routes.size() == 1 && first.included.isEmpty() && first.excluded.isEmpty()) {
        return properties;
      }
      return properties.only(name -> includes(name) && !excludes(name));
    }

    private boolean includes(String property) {
      return routes.stream()
          .anyMatch(route -> route.included.isEmpty() || route.included.contains(property));
    }
  }

  static final ObjectMapper JSON = new ObjectMapper();
  private static final int MOST_CACHED = 10_000;

  final String text;
  private final List<Route> all;
  private final Map<List<String>, List<View>> byLabels = new ConcurrentHashMap<>();
  private final Map<String, List<View>> byType = new ConcurrentHashMap<>();

  Routes(String text) {
    this.text = text;
    try {
      all = List.of(JSON.readValue(text, Route[].class));
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException("These are not routes: " + e.getOriginalMessage(), e);
    }
  }

  List<View> ofNode(List<String> labels) {
    List<View> views = byLabels.get(labels);
    if (views == null) {
      views = views(true, labels);
      if (byLabels.size() < MOST_CACHED) {
        byLabels.put(List.copyOf(labels), views);
      }
    }
    return views;
  }

  List<View> ofRelationship(String type) {
    return byType.computeIfAbsent(type, key -> views(false, List.of(key)));
  }

  private List<View> views(boolean nodes, List<String> names) {
    Map<String, View> views = new LinkedHashMap<>();
    for (Route route : all) {
      if (route.nodes == nodes
          && (route.names.isEmpty() || !Collections.disjoint(route.names, names))) {
        views
            .computeIfAbsent(route.topic, key -> new View(key, new ArrayList<>()))
            .routes
            .add(route);
      }
    }
    return List.copyOf(views.values());
  }
}
