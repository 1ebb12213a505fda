// A connector's status, summed up over its tasks.
#pragma once

#include "core/cli/output.hpp"
#include "core/cli/remote/client.hpp"

namespace graft::core {

struct Summary {
  explicit Summary(const Json& status);

  Cell state_cell() const;
  // Such as 1/2.
  std::string tasks_text() const;

  std::string name;
  std::string type;
  std::string state;  // FAILED or WAITING if any task is; otherwise the connector's
  std::string cause;  // of that
  int running = 0;
  std::map<int64_t, int64_t> done;  // by task
  std::optional<int64_t> lag;
  int64_t bad_records = 0;
};

inline constexpr const char* all_statuses = "/connectors?expand=status";
// From the reply to that, by name.
std::vector<Summary> summaries(const Json& reply);

Colour colour_of(std::string_view state);
// Such as 12,345, or a dash.
std::string count_text(std::optional<int64_t> count);

}  // namespace graft::core
