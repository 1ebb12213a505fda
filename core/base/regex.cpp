#include "core/base/regex.hpp"

#include <re2/re2.h>

#include <stdexcept>

namespace graft::core {

Regex::Regex(std::string_view pattern) : compiled_(std::make_shared<RE2>(pattern, RE2::Quiet)) {
  if (!compiled_->ok()) throw std::invalid_argument("not a regular expression that RE2 knows: " + compiled_->error());
}

bool Regex::matches(std::string_view name) const { return RE2::FullMatch(name, *compiled_); }

}  // namespace graft::core
