// The envelope of Debezium's change events.
#pragma once

#include "graft/arena.hpp"

namespace graft::debezium {

struct Event {
  // Throws bad_record for what is no event.
  explicit Event(const Value& value);

  // Its place in the database's log.
  graft_order order() const;

  char operation;  // r, c, u, d, t or m
  Value before;
  Value after;
  Value source;

 private:
  Value envelope_;
};

// For a key that JSON's envelope of schema and payload still holds.
const Value& without_json_envelope(const Value& part);

// Empty unless the member is a string.
std::string_view text_in(const Value& map, std::string_view name);

}  // namespace graft::debezium
