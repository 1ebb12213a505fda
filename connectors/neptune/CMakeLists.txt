graft_library(graft_neptune_mapping mapping/ids.cpp mapping/mapping.cpp mapping/stored_values.cpp LINK graft_graph)

graft_library(graft_neptune
  gremlin/connection.cpp gremlin/graph_binary.cpp gremlin/http.cpp gremlin/reads.cpp gremlin/rebuilding.cpp
  gremlin/server.cpp gremlin/sink.cpp gremlin/websocket.cpp gremlin/writes.cpp
  service/endpoint.cpp service/refusals.cpp service/signer.cpp verifying/copy.cpp
  writing/adoption.cpp writing/excerpt.cpp writing/namings.cpp writing/positions.cpp writing/schedule.cpp
  writing/sweeping.cpp writing/witnesses.cpp writing/writer.cpp
  LINK graft_neptune_mapping graft_net Boost::url graft_aws)

graft_plugin(neptune plugin.cpp opencypher/server.cpp opencypher/statements.cpp
  LINK graft_neptune graft_cypher graft_templates)
