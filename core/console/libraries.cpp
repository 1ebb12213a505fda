#include "core/console/files.hpp"
#include "embedded/console_libraries.hpp"

const graft::core::console::Files& graft::core::console::libraries() { return embedded::console_libraries; }
