// How `tap` and `dlq` show a record.
#pragma once

#include "core/cli/remote/client.hpp"

namespace graft::core {

// Such as "users partition 0 offset 12", of as much as `place` has.
std::string place_text(const Json& place);

// A line for each of its key, value and headers, and for each graph change.
void print_content(const Json& record);

}  // namespace graft::core
