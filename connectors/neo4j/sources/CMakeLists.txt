graft_library(graft_neo4j_sources
  cdc.cpp cdc_records.cpp outbox.cpp outbox_entry.cpp routes.cpp scanner.cpp selector_patterns.cpp selectors.cpp
  LINK graft_bolt graft_neo4j_values)
graft_plugin(neo4j_sources plugin.cpp LINK graft_neo4j_sources)
