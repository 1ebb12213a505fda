#pragma once

#include "graft/abi.h"

namespace graft::converters {

const graft_plugin* json_converter();
const graft_plugin* string_converter();
const graft_plugin* byte_array_converter();
const graft_plugin* header_converter();

// For int16_t, int32_t, int64_t, float, double and bool.
template <class T>
const graft_plugin* number_converter();

}  // namespace graft::converters
