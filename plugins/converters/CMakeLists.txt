graft_plugin(converters
  advice.cpp json_converter.cpp json_payload.cpp json_schema.cpp plugin.cpp text_converters.cpp
  LINK graft_support)
