graft_library(graft_graph
  families.cpp footprints.cpp forms.cpp lanes.cpp memory_graph.cpp new_nodes.cpp planner.cpp row_order.cpp
  steps.cpp validity.cpp values.cpp
  LINK graft_support Boost::headers)
