package graft.neo4j;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/**
 * An element's properties. One is made for each change in a user's commit, where a hash map would
 * cost more than all the rest. A copy keeps the places, so that two states compare in one pass.
 */
final class Properties {
  private String[] names;
  private Object[] values;
  private int size;

  Properties() {
    names = new String[4];
    values = new Object[names.length];
  }

  Properties(Properties other) {
    names = other.names.clone();
    values = other.values.clone();
    size = other.size;
  }

  static Properties of(Map<String, Object> map) {
    Properties all = new Properties();
    map.forEach(all::add);
    return all;
  }

  Map<String, Object> toMap() {
    Map<String, Object> map = new LinkedHashMap<>();
    for (int place = 0; place < size; place++) {
      map.put(names[place], values[place]);
    }
    return map;
  }

  int size() {
    return size;
  }

  String name(int place) {
    return names[place];
  }

  Object value(int place) {
    return values[place];
  }

  /** Null if there is no such property. */
  Object get(String name) {
    int place = placeOf(name);
    return place < 0 ? null : values[place];
  }

  boolean hasAll(List<String> wanted) {
    for (String name : wanted) {
      if (placeOf(name) < 0) {
        return false;
      }
    }
    return true;
  }

  /** What this has for the property that the other has at that place. */
  Object counterpart(Properties other, int place) {
    String name = other.names[place];
    return place < size && name.equals(names[place]) ? values[place] : get(name);
  }

  /** The name must be new. */
  void add(String name, Object value) {
    if (size == names.length) {
      names = Arrays.copyOf(names, 2 * size);
      values = Arrays.copyOf(values, 2 * size);
    }
    names[size] = name;
    values[size] = value;
    size++;
  }

  /** Null removes the property. */
  void set(String name, Object value) {
    int place = placeOf(name);
    if (value == null && place >= 0) {
      size--;
      names[place] = names[size];
      values[place] = values[size];
    } else if (place >= 0) {
      values[place] = value;
    } else if (value != null) {
      add(name, value);
    }
  }

  Properties only(Predicate<String> isKept) {
    Properties kept = new Properties();
    for (int place = 0; place < size; place++) {
      if (isKept.test(names[place])) {
        kept.add(names[place], values[place]);
      }
    }
    return kept;
  }

  boolean isLike(Properties other) {
    boolean isLike = size == other.size;
    for (int place = 0; isLike && place < size; place++) {
      isLike = Objects.deepEquals(values[place], other.counterpart(this, place));
    }
    return isLike;
  }

  private int placeOf(String name) {
    for (int place = 0; place < size; place++) {
      if (names[place].equals(name)) {
        return place;
      }
    }
    return -1;
  }
}
