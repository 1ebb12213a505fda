#include "graft/plugin.hpp"

#include "converters.hpp"

GRAFT_PLUGINS(graft::converters::json_converter(), graft::converters::string_converter(),
              graft::converters::byte_array_converter(), graft::converters::header_converter())
