graft_library(graft_neo4j_query cursor.cpp query_source.cpp query_text.cpp row_forms.cpp row_memory.cpp shape.cpp
  LINK graft_neo4j_sources graft_templates)
graft_plugin(neo4j_query plugin.cpp LINK graft_neo4j_query)
