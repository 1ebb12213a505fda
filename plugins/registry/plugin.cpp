#include "graft/plugin.hpp"

#include "formats.hpp"

GRAFT_PLUGINS(graft::registry::avro_converter())
