#include "graft/plugin.hpp"

#include "converters.hpp"

using namespace graft::converters;

GRAFT_PLUGINS(json_converter(), string_converter(), byte_array_converter(), header_converter(),
              number_converter<int16_t>(), number_converter<int32_t>(), number_converter<int64_t>(),
              number_converter<float>(), number_converter<double>(), number_converter<bool>())
