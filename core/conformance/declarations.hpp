// Checks of what a library shows without being run. A fault is thrown.
#pragma once

#include <filesystem>

#include "core/plugin/plugin.hpp"

namespace graft::core::conformance {

// The file has been loaded, so it is sound ELF.
void check_exports(const std::filesystem::path& library);

void check_declaration(const Plugin& plugin);

}  // namespace graft::core::conformance
