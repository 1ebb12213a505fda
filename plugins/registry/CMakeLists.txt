find_package(CURL REQUIRED)

graft_library(graft_registry
  client/client.cpp client/framing.cpp client/http.cpp client/login.cpp
  mapping/connect_schemas.cpp mapping/fields.cpp mapping/misfit.cpp mapping/scalars.cpp registry_converter.cpp
  LINK graft_converters graft_tls CURL::libcurl)

graft_library(graft_avro avro/converter.cpp avro/describe.cpp avro/plan.cpp avro/reader.cpp avro/writer.cpp
  LINK graft_registry)

graft_plugin(registry plugin.cpp LINK graft_avro)
