#include "misfit.hpp"

#include <fmt/format.h>

namespace graft::registry {

void Misfit::enter(std::string_view field) {
  constexpr size_t longest = 64;
  prepend(fmt::format(".{:.{}}", field, longest));
}

void Misfit::enter(size_t index) { prepend(fmt::format("[{}]", index)); }

void Misfit::prepend(std::string_view step) {
  constexpr size_t longest = 200;
  if (!path_.starts_with("…")) path_.insert(0, path_.size() < longest ? step : "…");
}

std::string Misfit::message() const {
  if (path_.empty()) return what();
  return fmt::format("at {}: {}", std::string_view(path_).substr(path_.starts_with('.') ? 1 : 0), what());
}

void refuse(std::string_view problem) { throw Misfit(std::string(problem)); }

void refuse_kind(const Value& found, std::string_view expected) {
  throw Misfit(fmt::format("found {} where the schema says {}", kind_name(found), expected));
}

}  // namespace graft::registry
