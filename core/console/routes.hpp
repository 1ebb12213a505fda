// Serves the web console.
#pragma once

#include "core/rest/router.hpp"

namespace graft::core {

// /console/ and its files
void add_console_routes(Router& router);

}  // namespace graft::core
