graft_library(graft_neo4j_templates bindings.cpp merge_keys.cpp rows.cpp template.cpp template_set.cpp tokens.cpp
  LINK graft_bolt graft_cypher graft_neo4j_values)
