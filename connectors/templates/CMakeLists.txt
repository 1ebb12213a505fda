graft_library(graft_templates bindings.cpp merge_keys.cpp rows.cpp template.cpp template_set.cpp tokens.cpp
  LINK graft_bolt graft_cypher graft_values)
