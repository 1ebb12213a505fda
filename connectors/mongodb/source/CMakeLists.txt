find_package(mongoc-1.0 1.23 REQUIRED)

graft_library(graft_mongodb
  connection.cpp extended_writer.cpp preset.cpp publisher.cpp reader.cpp reading_thread.cpp selection.cpp source.cpp
  LINK graft_support mongo::mongoc_shared re2::re2 Threads::Threads)
graft_plugin(mongodb plugin.cpp LINK graft_mongodb)
