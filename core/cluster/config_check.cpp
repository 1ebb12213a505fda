#include "core/cluster/config_check.hpp"

#include <fmt/format.h>

#include <thread>

#include "core/base/crashes.hpp"

namespace graft::core {
namespace {

constexpr std::chrono::seconds patience(5);

Validation failed_with(std::string message) { return {{}, {{"connector.class", std::move(message)}}}; }

}  // namespace

ConfigCheck::ConfigCheck(const Validator& validator, Config config, Trial trial, std::string blamed,
                         std::function<void()> on_done)
    : deadline_(std::chrono::steady_clock::now() + patience) {
  std::promise<Validation> promise;
  result_ = promise.get_future();
  std::thread([&validator, trial, promise = std::move(promise), config = std::move(config), blamed = std::move(blamed),
               on_done = std::move(on_done)]() mutable {
    if (!blamed.empty()) work_for(blamed);
    try {
      promise.set_value(validator.validate(config, trial));
    } catch (const std::exception& error) {
      promise.set_value(failed_with(error.what()));
    }
    if (on_done) on_done();
  }).detach();
}

Validation ConfigCheck::result() const {
  wait();
  if (is_done()) return result_.get();
  return failed_with(fmt::format("A plugin of this connector has not returned from checking its settings within {} s.",
                                 patience.count()));
}

}  // namespace graft::core
