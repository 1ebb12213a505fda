#include "graft/plugin.hpp"

#include "formats.hpp"

GRAFT_PLUGINS(graft::registry::avro_converter(), graft::registry::avro_probe(),
              graft::registry::json_schema_converter(), graft::registry::json_schema_probe())
