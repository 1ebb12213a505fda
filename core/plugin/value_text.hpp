// Values as text for people, which differs whenever their kind or content does.
#pragma once

#include <graft/value.hpp>
#include <string>

namespace graft::core {

// Such as "Neo", 1, 1.0, [true] or date(1999-03-31).
void append_value(std::string& out, const Value& value);

// UTF-8 as it is; otherwise the bytes beyond ASCII read \xNN. Absent bytes read null.
std::string bytes_text(Text bytes);

std::string in_quotes(std::string_view content);

}  // namespace graft::core
