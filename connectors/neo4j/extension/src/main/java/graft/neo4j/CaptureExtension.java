package graft.neo4j;

import org.neo4j.dbms.api.DatabaseManagementService;
import org.neo4j.kernel.extension.ExtensionFactory;
import org.neo4j.kernel.extension.ExtensionType;
import org.neo4j.kernel.extension.context.ExtensionContext;
import org.neo4j.kernel.internal.GraphDatabaseAPI;
import org.neo4j.kernel.lifecycle.Lifecycle;
import org.neo4j.kernel.lifecycle.LifecycleAdapter;
import org.neo4j.logging.internal.LogService;

/** Gives each database its capture. Neo4j finds this class through META-INF/services. */
public final class CaptureExtension extends ExtensionFactory<CaptureExtension.Dependencies> {
  /** What Neo4j hands in. */
  public interface Dependencies {
    GraphDatabaseAPI database();

    DatabaseManagementService databases();

    LogService logs();
  }

  public CaptureExtension() {
    super(ExtensionType.DATABASE, "graft");
  }

  @Override
  public Lifecycle newInstance(ExtensionContext context, Dependencies given) {
    if ("system".equals(given.database().databaseName())) {
      return new LifecycleAdapter();
    }
    return new Capture(
        new Database(given.database(), given.logs().getUserLog(Capture.class)), given.databases());
  }
}
