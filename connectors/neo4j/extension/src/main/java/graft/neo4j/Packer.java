package graft.neo4j;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.neo4j.graphdb.spatial.Point;
import org.neo4j.values.storable.DurationValue;

/** Writes PackStream, with the values that JSON lacks in the forms of the Streams plugin. */
final class Packer {
  private ByteBuffer buffer = ByteBuffer.allocate(256);

  int size() {
    return buffer.position();
  }

  byte[] bytes() {
    return Arrays.copyOf(buffer.array(), size());
  }

  Packer raw(byte[] packed) {
    room(packed.length).put(packed);
    return this;
  }

  Packer integer(long number) {
    if (number >= -16 && number <= Byte.MAX_VALUE) {
      room(1).put((byte) number);
    } else if (number == (short) number) {
      room(3).put((byte) 0xC9).putShort((short) number);
    } else if (number == (int) number) {
      room(5).put((byte) 0xCA).putInt((int) number);
    } else {
      room(9).put((byte) 0xCB).putLong(number);
    }
    return this;
  }

  Packer string(String text) {
    byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
    return header(0x80, 0xD0, utf8.length).raw(utf8);
  }

  Packer list(int count) {
    return header(0x90, 0xD4, count);
  }

  Packer value(Object value) {
    if (value instanceof String text) {
      string(text);
    } else if (value instanceof Double || value instanceof Float) {
      room(9).put((byte) 0xC1).putDouble(((Number) value).doubleValue());
    } else if (value instanceof Number number) {
      integer(number.longValue());
    } else if (value instanceof Boolean truth) {
      room(1).put((byte) (truth ? 0xC3 : 0xC2));
    } else if (value == null) {
      room(1).put((byte) 0xC0);
    } else if (value instanceof byte[] bytes) {
      room(5).put((byte) 0xCE).putInt(bytes.length);
      raw(bytes);
    } else if (value.getClass().isArray()) {
      list(Array.getLength(value));
      for (int index = 0; index < Array.getLength(value); index++) {
        value(Array.get(value, index));
      }
    } else if (value instanceof List<?> items) {
      list(items.size());
      items.forEach(this::value);
    } else if (value instanceof Map<?, ?> members) {
      header(0xA0, 0xD8, members.size());
      members.forEach((name, member) -> string(name.toString()).value(member));
    } else {
      value(plain(value));
    }
    return this;
  }

  private static Object plain(Object value) {
    Map<String, Object> members = new LinkedHashMap<>();
    if (value instanceof Point point) {
      String system = point.getCRS().getType();
      List<String> axes =
          system.startsWith("wgs")
              ? List.of("longitude", "latitude", "height")
              : List.of("x", "y", "z");
      members.put("crs", system);
      double[] coordinates = point.getCoordinate().getCoordinate();
      for (int axis = 0; axis < coordinates.length; axis++) {
        members.put(axes.get(axis), coordinates[axis]);
      }
    } else if (value instanceof DurationValue duration) {
      List<String> names = List.of("months", "days", "seconds", "nanoseconds");
      for (int unit = 0; unit < names.size(); unit++) {
        members.put(names.get(unit), duration.get(duration.getUnits().get(unit)));
      }
    } else {
      // Failing here would fail the user's transaction, so a type of a later Neo4j goes as text.
      return value.toString();
    }
    return members;
  }

  private Packer header(int tinyMarker, int marker, int size) {
    if (size < 16) {
      room(1).put((byte) (tinyMarker + size));
    } else if (size < 256) {
      room(2).put((byte) marker).put((byte) size);
    } else {
      room(5).put((byte) (marker + 2)).putInt(size);
    }
    return this;
  }

  private ByteBuffer room(int count) {
    if (buffer.remaining() < count) {
      int capacity = Math.max(Math.addExact(size(), count), buffer.capacity() * 2);
      buffer = ByteBuffer.allocate(capacity).put(buffer.flip());
    }
    return buffer;
  }
}
