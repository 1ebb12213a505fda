#include "core/console/files.hpp"
#include "embedded/console_pages.hpp"

const graft::core::console::Files& graft::core::console::pages() { return embedded::console_pages; }
