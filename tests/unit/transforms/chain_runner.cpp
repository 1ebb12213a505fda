#include "tests/unit/transforms/chain_runner.hpp"

#include "core/config/chain_reader.hpp"
#include "plugins/converters/converters.hpp"
#include "plugins/transforms/transform.hpp"

namespace graft::test {
namespace {

const core::Registry& registry() {
  static const core::Registry loaded = [] {
    const std::array plugins{converters::json_converter(), converters::header_converter()};
    core::Registry all;
    all.add({sizeof(graft_library), GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR, plugins.data(), plugins.size()});
    all.add(transforms::library());
    return all;
  }();
  return loaded;
}

// The converters leave nulls alone, so that what a transform does with them shows.
core::ChainPlan plan(core::Config config) {
  config.insert({{"key.converter", "JsonConverter"},
                 {"key.converter.replace.null.with.default", "false"},
                 {"value.converter", "JsonConverter"},
                 {"value.converter.replace.null.with.default", "false"},
                 {"header.converter", "SimpleHeaderConverter"}});
  const core::WorkerConfig worker;
  core::OptionCheck check;
  auto chain =
      core::ChainReader(registry(), worker, check, true).chain(core::as_typed(config), core::Direction::from_kafka);
  if (!check.problems().empty()) throw core::Refusal(check.problems());
  return chain;
}

}  // namespace

ChainRunner::ChainRunner(const core::Config& config) : reader_(plan(config), monitor_), writer_(plan({}), monitor_) {}

std::vector<ChainRunner::Outcome> ChainRunner::run(std::span<const core::Message> batch) {
  storage_.reset();
  core::Pass pass(storage_.arena(), batch.size(), false, {});
  core::Flow flow;
  reader_.read(pass, batch, flow);
  const std::vector<core::Message> written = writer_.write(pass, flow);
  std::vector<Outcome> outcomes(batch.size());
  for (size_t index = 0; index < written.size(); ++index)
    outcomes[flow.origins[index]].messages.push_back(written[index]);
  for (uint32_t index = 0; index < batch.size(); ++index) {
    if (const core::Failure* failure = pass.failure_of(index)) outcomes[index].failure = failure->message;
  }
  return outcomes;
}

}  // namespace graft::test
