graft_library(graft_bolt
  client.cpp config.cpp connection.cpp failure.cpp reader.cpp socket.cpp structures.cpp trust.cpp writer.cpp
  LINK Boost::url OpenSSL::SSL Threads::Threads)
target_compile_definitions(graft_bolt PRIVATE GRAFT_BOLT_AGENT_VERSION="${PROJECT_VERSION}")
