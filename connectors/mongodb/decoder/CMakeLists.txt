graft_library(graft_document decoder.cpp events.cpp extended_json.cpp mapping.cpp LINK graft_values)
graft_plugin(document_decoder plugin.cpp LINK graft_document)
