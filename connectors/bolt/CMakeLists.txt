graft_library(graft_bolt
  client.cpp config.cpp connection.cpp failure.cpp reader.cpp structures.cpp writer.cpp
  LINK Boost::url graft_net)
target_compile_definitions(graft_bolt PRIVATE GRAFT_BOLT_AGENT_VERSION="${PROJECT_VERSION}")
