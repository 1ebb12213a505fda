// The one way in which a user's text becomes part of a query.
#pragma once

#include <string>
#include <string_view>

namespace graft::cypher {

// A label, type or property name. Throws bad_record for what cannot be one: an empty name, or one that holds NUL.
std::string quote(std::string_view name);

}  // namespace graft::cypher
