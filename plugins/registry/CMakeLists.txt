find_package(CURL REQUIRED)
find_package(protobuf CONFIG REQUIRED)

graft_library(graft_registry
  client/client.cpp client/framing.cpp client/http.cpp client/login.cpp
  mapping/connect_schemas.cpp mapping/fields.cpp mapping/misfit.cpp mapping/scalars.cpp registry_converter.cpp
  LINK graft_converters graft_tls CURL::libcurl)

graft_library(graft_avro avro/converter.cpp avro/describe.cpp avro/plan.cpp avro/reader.cpp avro/writer.cpp
  LINK graft_registry)

graft_library(graft_json_schema
  json_schema/converter.cpp json_schema/describe.cpp json_schema/plan.cpp json_schema/values.cpp LINK graft_registry)

graft_library(graft_protobuf
  protobuf/built_in_files.cpp protobuf/converter.cpp protobuf/describe.cpp protobuf/plan.cpp protobuf/reader.cpp
  protobuf/writer.cpp LINK graft_registry protobuf::libprotobuf)

graft_plugin(registry plugin.cpp LINK graft_avro graft_json_schema)

# Apart, so that a worker that needs no Protobuf can do without its libraries.
graft_plugin(protobuf protobuf/plugin.cpp LINK graft_protobuf)
target_link_options(protobuf_plugin PRIVATE LINKER:--as-needed)
