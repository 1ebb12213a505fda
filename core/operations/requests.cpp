#include "core/operations/requests.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"

namespace graft::core {

std::string query_text(const Request& request, const std::string& name) {
  const auto found = request.query.find(name);
  return found == request.query.end() ? "" : std::string(trim(found->second));
}

std::optional<int64_t> query_integer(const Request& request, const std::string& name, int64_t least, int64_t most) {
  if (!request.query.contains(name)) return std::nullopt;
  const std::optional<int64_t> number = parse_integer(query_text(request, name));
  if (number && *number >= least && *number <= most) return number;
  throw std::invalid_argument(fmt::format("{} must be a whole number from {} to {}", name, least, most));
}

ConnectorPlan plan_in(const Request& request, const Worker& worker) {
  Validation validation = worker.inspect(name_in(request));
  if (!validation.problems.empty()) throw InvalidConfig(validation.problems);
  return std::move(validation.plan);
}

}  // namespace graft::core
