package graft.neo4j;

import java.util.Collections;
import java.util.Map;
import java.util.stream.Stream;
import org.neo4j.graphdb.GraphDatabaseService;
import org.neo4j.graphdb.Transaction;
import org.neo4j.procedure.Admin;
import org.neo4j.procedure.Context;
import org.neo4j.procedure.Description;
import org.neo4j.procedure.Mode;
import org.neo4j.procedure.Name;
import org.neo4j.procedure.Procedure;

/** What Cypher can call. The graft.outbox procedures work in transactions of their own. */
public final class Procedures {
  /** Of the entries and of these procedures, which the source must agree on. */
  private static final long PROTOCOL = 2;

  @Context public GraphDatabaseService database;
  @Context public Transaction tx;

  /** A reader. The backlog counts entries, up to the number that are indexed. */
  public record Status(String reader, long stream, long sequence, long backlog, String snapshot) {
    static Status of(Reader reader) {
      ReaderState state = reader.state();
      String snapshot = reader.snapshot().progress();
      return new Status(
          state.name(), state.stream(), state.lastSequence(), reader.outbox.size(), snapshot);
    }
  }

  /** An entry, and the publish sequence of its first record. */
  public record Entry(long sequence, byte[] data) {}

  /** How many entries were dropped. */
  public record Dropped(long entries) {}

  /** A consumed value, under the name data. */
  public record Event(Map<String, Object> event) {}

  @Admin
  @Procedure(name = "graft.outbox.register", mode = Mode.WRITE)
  @Description("For Graft's source: starts capturing for a reader, or changes its routes.")
  public Stream<Status> register(
      @Name("protocol") long protocol,
      @Name("reader") String name,
      @Name("routes") String routes,
      @Name("snapshot") boolean snapshot)
      throws InterruptedException {
    if (protocol != PROTOCOL) {
      throw new IllegalArgumentException("Install the graft-neo4j.jar of this Graft's version.");
    }
    return Stream.of(Status.of(Capture.of(database).register(name, routes, snapshot)));
  }

  @Admin
  @Procedure(name = "graft.outbox.read", mode = Mode.WRITE)
  @Description("For Graft's source: deletes the acknowledged entries, and waits for the next.")
  public Stream<Entry> read(
      @Name("reader") String name,
      @Name("routes") String routes,
      @Name("stream") long stream,
      @Name("acknowledged") long acknowledged,
      @Name("floor") long floor,
      @Name("records") long records,
      @Name("waitMillis") long waitMillis)
      throws InterruptedException {
    Reader reader = Capture.of(database).reader(name);
    if (reader == null || !reader.isAsKnown(routes, stream, acknowledged)) {
      throw new IllegalStateException("The reader must register again.");
    }
    return reader
        .read(acknowledged, floor, Math.toIntExact(records), Math.min(waitMillis, 1000))
        .stream()
        .map(claim -> new Entry(claim.sequence(), claim.entry()));
  }

  @Procedure(name = "graft.outbox.status", mode = Mode.READ)
  @Description("Lists the readers for which changes are captured.")
  public Stream<Status> status() {
    return Capture.of(database).readers().stream().map(Status::of);
  }

  @Admin
  @Procedure(name = "graft.outbox.unregister", mode = Mode.WRITE)
  @Description("Stops capturing for a reader, and drops what it has not published.")
  public Stream<Dropped> unregister(@Name("reader") String name) throws InterruptedException {
    Capture capture = Capture.of(database);
    boolean isKnown = capture.reader(name) != null;
    long entries = capture.unregister(name);
    if (!isKnown && entries == 0) {
      throw new IllegalArgumentException("No reader has that name: see graft.outbox.status().");
    }
    return Stream.of(new Dropped(entries));
  }

  @Procedure(name = "streams.publish", mode = Mode.WRITE)
  @Description("Sends {payload: ...} to a topic if the transaction commits.")
  public void publish(
      @Name("topic") String topic,
      @Name("payload") Object payload,
      @Name(value = "config", defaultValue = "{}") Map<String, Object> config) {
    if (topic != null && !topic.isEmpty()) {
      new Messages(Capture.of(database), topic).publish(tx, payload, orEmpty(config));
    }
  }

  @Procedure(name = "streams.consume", mode = Mode.WRITE)
  @Description("Reads JSON values from a topic.")
  public Stream<Event> consume(
      @Name("topic") String topic,
      @Name(value = "config", defaultValue = "{}") Map<String, Object> config) {
    if (topic == null || topic.isEmpty()) {
      return Stream.empty();
    }
    return new TopicReader(Capture.of(database), topic, orEmpty(config))
        .read(tx)
        .map(value -> new Event(Collections.singletonMap("data", value)));
  }

  private static Map<String, Object> orEmpty(Map<String, Object> config) {
    return config == null ? Map.of() : config;
  }
}
