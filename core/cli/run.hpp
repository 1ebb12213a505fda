#pragma once

#include <string>
#include <vector>

namespace graft::core {

// `graft run`: the worker, until a signal stops it. Throws if it cannot start; otherwise ends the process itself.
[[noreturn]] void run_worker(const std::vector<std::string>& files);

}  // namespace graft::core
