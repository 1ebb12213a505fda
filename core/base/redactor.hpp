// The last guard for secrets: takes them out of messages that plugins, libraries and servers wrote.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graft::core {

inline constexpr std::string_view mask = "[hidden]";

class Redactor {
 public:
  void add(std::string_view secret);
  std::string redact(std::string_view message) const;

 private:
  std::vector<std::string> secrets_;
};

}  // namespace graft::core
