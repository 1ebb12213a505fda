// A user's regular expression, matched against whole names as Java's `matches` does, in linear time.
#pragma once

#include <memory>
#include <string_view>

namespace re2 {
class RE2;
}

namespace graft::core {

class Regex {
 public:
  // Throws std::invalid_argument.
  explicit Regex(std::string_view pattern);
  bool matches(std::string_view name) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace graft::core
