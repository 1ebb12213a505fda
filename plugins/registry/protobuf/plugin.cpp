#include "graft/plugin.hpp"

#include "plugins/registry/formats.hpp"

GRAFT_PLUGINS(graft::registry::protobuf_converter(), graft::registry::protobuf_probe())
