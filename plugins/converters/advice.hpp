// What to tell a user whose bytes are not in the format that a converter reads. Nothing here quotes them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace graft::converters {

// "key", "value" or "header".
std::string_view role_name(uint32_t role);

// What the bytes look like and which setting suits them, led by a full stop. Empty if they look like JSON.
std::string advice_on(std::string_view bytes, uint32_t role);

}  // namespace graft::converters
