// Reads MongoDB's Extended JSON in any dialect: legacy, canonical or relaxed.
#pragma once

#include "graft/arena.hpp"

namespace graft::mongodb {

// What a wrapper such as {"$oid": …} stands for, as a value that a graph can store. Anything else is returned as it is,
// even if it has a wrapper's name: a document's own keys may start with $.
Value unwrap(const Value& value, Arena arena);

// An id as text, which is the same in every dialect.
struct Id {
  std::string_view text;
  bool is_string;  // 5 and "5" are different documents
};

Id id_of(const Value& value, Arena arena);

// A string itself, bytes as base64, a temporal as ISO text, and the rest as JSON.
std::string_view text_of(const Value& unwrapped, Arena arena);

}  // namespace graft::mongodb
