graft_library(graft_converters advice.cpp json_converter.cpp json_payload.cpp json_schema.cpp text_converters.cpp
  LINK graft_support)
graft_plugin(converters plugin.cpp LINK graft_converters)
