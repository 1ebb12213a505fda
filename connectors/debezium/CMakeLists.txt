graft_library(graft_debezium columns.cpp decoder.cpp event.cpp mapping.cpp referrers.cpp row_changes.cpp
  LINK graft_patterns graft_values)
graft_plugin(debezium plugin.cpp LINK graft_debezium)
