// `graft verify`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace graft::core {

inline constexpr int could_not_compare = 2;

struct VerifyOptions {
  bool writes_json = false;
  int64_t most_listed = 1000;
};

// Gives 0 for a clean copy and 1 for drift. Throws if it cannot compare.
int verify_copy(const std::vector<std::string>& paths, const VerifyOptions& options);

}  // namespace graft::core
