// Values as plain text.
#pragma once

#include <string>

#include "graft/value.hpp"

namespace graft {

// JSON, except that text has no quotes.
void append_unquoted(std::string& out, const Value& value);

// As Java's toString gives Kafka Connect's values, such as Struct{a=1,b=[x, y]}.
void append_java_text(std::string& out, const Value& value);

}  // namespace graft
