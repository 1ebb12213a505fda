// What presets share in declaring the keys of other connectors.
#pragma once

#include "graft/options.hpp"

namespace graft {

// Declared, so that a config that has it is neither refused as a near spelling nor warned about.
constexpr Option without_effect(const char* name) { return Option::text(name, "Accepted, and has no effect."); }

}  // namespace graft
