// Kafka Connect's schemas as the JSON of an envelope.
#pragma once

#include "graft/arena.hpp"

namespace graft::converters {

// Null for JSON's null. The schema points into `json`. Throws bad_record.
const Schema* schema_from_json(const Value& json, Arena arena);

Value schema_to_json(const Schema& schema, bool numeric_decimals, Arena arena);

std::string_view type_name(const Schema& schema);

// Of a Decimal.
int64_t scale_of(const Schema& schema);

}  // namespace graft::converters
