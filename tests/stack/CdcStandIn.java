import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.neo4j.kernel.api.exceptions.Status;
import org.neo4j.procedure.Name;
import org.neo4j.procedure.Procedure;

/** Serves the changes that a test gives it. It notes the selectors, and applies none. */
public final class CdcStandIn {
  public record Id(String id) {}

  public record Change(
      String id, long txId, long seq, Map<String, Object> metadata, Map<String, Object> event) {}

  public record Asked(List<Map<String, Object>> selectors) {}

  static final class Refusal extends RuntimeException implements Status.HasStatus {
    private final Status status;

    Refusal(Status status) {
      super(status.code().description());
      this.status = status;
    }

    @Override
    public Status status() {
      return status;
    }
  }

  private static final List<Change> LOG = new CopyOnWriteArrayList<>();
  private static volatile List<Map<String, Object>> asked;
  private static volatile String failure = "";

  @Procedure("db.cdc.earliest")
  public Stream<Id> earliest() {
    return Stream.of(new Id("change-0"));
  }

  @Procedure("db.cdc.current")
  public Stream<Id> current() {
    return Stream.of(new Id("change-" + LOG.size()));
  }

  @Procedure("db.cdc.query")
  public Stream<Change> query(
      @Name(value = "from", defaultValue = "") String from,
      @Name(value = "selectors", defaultValue = "[]") List<Map<String, Object>> selectors) {
    asked = selectors;
    if (!failure.isEmpty()) {
      throw new Refusal(Status.ChangeDataCapture.valueOf(failure));
    }
    if (!from.matches("change-\\d+")) {
      throw new Refusal(Status.ChangeDataCapture.InvalidIdentifier);
    }
    return LOG.stream().skip(Long.parseLong(from.substring("change-".length())));
  }

  @Procedure("standin.reset")
  public void reset(@Name("failure") String failing) {
    LOG.clear();
    asked = null;
    failure = failing;
  }

  @Procedure("standin.commit")
  public void commit(
      @Name("metadata") Map<String, Object> metadata,
      @Name("events") List<Map<String, Object>> events) {
    long transaction = 40 + LOG.size();
    for (int seq = 0; seq < events.size(); seq++) {
      LOG.add(new Change("change-" + (LOG.size() + 1), transaction, seq, metadata, events.get(seq)));
    }
  }

  @Procedure("standin.asked")
  public Stream<Asked> asked() {
    return Stream.of(new Asked(asked));
  }
}
