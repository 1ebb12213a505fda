graft_library(graft_neo4j_sources
  cdc.cpp cdc_records.cpp outbox.cpp outbox_entry.cpp outbox_inspector.cpp routes.cpp scanner.cpp selector_patterns.cpp
  selectors.cpp streams_values.cpp
  LINK graft_neo4j_reading graft_neo4j_values)
graft_plugin(neo4j_sources plugin.cpp LINK graft_neo4j_sources)
