// Validation calls plugins, and one may hang. So it runs on a thread of its own, which can be left behind.
#pragma once

#include <future>

#include "core/config/validation.hpp"

namespace graft::core {

class ConfigCheck {
 public:
  // A crash counts against the connector `blamed`, unless that is empty.
  ConfigCheck(const Validator& validator, Config config, Trial trial, std::string blamed = {},
              std::function<void()> on_done = {});

  bool is_done() const { return result_.wait_for(Millis(0)) == std::future_status::ready; }
  bool is_overdue() const { return std::chrono::steady_clock::now() > deadline_; }
  // Until it is done or overdue.
  void wait() const { result_.wait_until(deadline_); }
  // Waits. If it is overdue, that is its problem.
  Validation result() const;

 private:
  std::chrono::steady_clock::time_point deadline_;
  std::shared_future<Validation> result_;
};

}  // namespace graft::core
