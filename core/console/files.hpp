// The console's files, by name. Each set has a source of its own, so that an edited page recompiles little.
#pragma once

#include <map>
#include <string_view>

namespace graft::core::console {

using Files = std::map<std::string_view, std::string_view>;

const Files& pages();
const Files& libraries();

}  // namespace graft::core::console
