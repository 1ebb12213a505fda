#include <fmt/format.h>

#include <utility>

#include "core/conformance/checks.hpp"
#include "core/conformance/samples.hpp"
#include "core/conformance/well_formed.hpp"

namespace graft::core::conformance {
namespace {

// A call's outcome, and for each input a number that sums up its outputs.
struct Result {
  Outcome outcome;
  std::vector<int> yields;
};
constexpr int rejected_yield = -1;

// One slot of one kind: its samples, and how to call it with a run of them.
struct Stage {
  std::vector<std::string> names;
  std::function<Result(const Instance&, size_t first, size_t count, std::stop_token)> call;
};

// `read` is given the yields to fill, in which rejected inputs are marked.
Result result_of(Outcome outcome, size_t count, const std::function<void(std::vector<int>&)>& read) {
  Result result{std::move(outcome), std::vector<int>(count)};
  if (result.outcome.status != GRAFT_OK) return result;
  for (const size_t index : result.outcome.rejected) result.yields[index] = rejected_yield;
  read(result.yields);
  return result;
}

template <class Output>
void tally(std::span<const Output> outputs, uint32_t Output::* input, std::vector<int>& yields) {
  require(outputs.data() != nullptr || outputs.empty(), "it gave outputs that have a count and no address");
  uint32_t previous = 0;
  for (const Output& output : outputs) {
    require(output.*input < yields.size(), "an output names an input that it was not given");
    require(output.*input >= std::exchange(previous, output.*input), "its outputs are not in the order of its inputs");
    if (yields[output.*input] == rejected_yield) continue;
    require_well_formed(output);
    ++yields[output.*input];
  }
}

Result apply(Subject& subject, const Instance& instance, graft_records inputs, std::stop_token cancel) {
  graft_records outputs{};
  const auto invoke = [&](graft_call* call) {
    return instance.table<graft_transform>().apply(instance.self(), call, inputs, &outputs);
  };
  return result_of(subject.call(inputs.count, invoke, cancel), inputs.count, [&](std::vector<int>& yields) {
    tally(std::span(outputs.items, outputs.count), &Record::parent, yields);
  });
}

Result test(Subject& subject, const Instance& instance, graft_records inputs, std::stop_token cancel) {
  std::vector<uint8_t> matches(inputs.count + 1, UINT8_MAX);
  const auto invoke = [&](graft_call* call) {
    return instance.table<graft_predicate>().test(instance.self(), call, inputs, matches.data());
  };
  return result_of(subject.call(inputs.count, invoke, cancel), inputs.count, [&](std::vector<int>& yields) {
    require(matches.back() == UINT8_MAX, "it wrote past the end of `matches`");
    for (size_t index = 0; index < inputs.count; ++index) {
      if (yields[index] == rejected_yield) continue;
      require(matches[index] <= 1, "it did not set a match to 0 or 1");
      yields[index] = matches[index];
    }
  });
}

Result decode(Subject& subject, const Instance& instance, graft_records inputs, std::stop_token cancel) {
  graft_changes outputs{};
  const auto invoke = [&](graft_call* call) {
    return instance.table<graft_decoder>().decode(instance.self(), call, inputs, &outputs);
  };
  return result_of(subject.call(inputs.count, invoke, cancel), inputs.count, [&](std::vector<int>& yields) {
    require((instance.traits() & GRAFT_SOURCE_ORDER) == 0 || inputs.count == 0 || outputs.orders != nullptr,
            "it declares GRAFT_SOURCE_ORDER and gave no orders");
    tally(std::span(outputs.items, outputs.count), &Change::record, yields);
  });
}

template <auto Call>
Stage record_stage(Subject& subject) {
  Samples<Record> samples = hostile_records(subject.arena());
  return {std::move(samples.names), [&subject, all = std::move(samples.items)](const Instance& instance, size_t first,
                                                                               size_t count, std::stop_token cancel) {
            return Call(subject, instance, {all.data() + first, count}, cancel);
          }};
}

int yield_of(const Value& value) {
  require_well_formed(value);
  return static_cast<int>(value.kind);
}

int yield_of(const graft_encoded& encoded) {
  require_readable(encoded.bytes);
  for (const graft_header& header : std::span(encoded.headers, encoded.header_count)) require_readable(header.bytes);
  return is_absent(encoded.bytes) ? 0 : 1;
}

template <class Input, class Output>
Stage converter_stage(Subject& subject, Samples<Input> samples, Output blank,
                      graft_status (*slot)(void*, graft_call*, const Input*, size_t, Output*)) {
  return {std::move(samples.names), [=, &subject, all = std::move(samples.items)](
                                        const Instance& instance, size_t first, size_t count, std::stop_token cancel) {
            std::vector<Output> outputs(count, blank);
            const auto invoke = [&](graft_call* call) {
              return slot(instance.self(), call, all.data() + first, count, outputs.data());
            };
            return result_of(subject.call(count, invoke, cancel), count, [&](std::vector<int>& yields) {
              for (size_t index = 0; index < count; ++index) {
                if (yields[index] != rejected_yield) yields[index] = yield_of(outputs[index]);
              }
            });
          }};
}

std::vector<Stage> stages_of(Subject& subject) {
  const Plugin& plugin = subject.plugin();
  if (plugin.declaration.kind == GRAFT_TRANSFORM) return {record_stage<apply>(subject)};
  if (plugin.declaration.kind == GRAFT_PREDICATE) return {record_stage<test>(subject)};
  if (plugin.declaration.kind == GRAFT_DECODER) return {record_stage<decode>(subject)};
  const auto& [size, read, write] = plugin.table<graft_converter>();
  std::vector<Stage> stages;
  if (read != nullptr) stages.push_back(converter_stage(subject, hostile_bytes(subject.arena()), Value{}, read));
  if (write != nullptr) {
    stages.push_back(
        converter_stage(subject, hostile_values(subject.arena()), graft_encoded{text(sample_name)}, write));
  }
  return stages;
}

void check_empty(Subject& subject, const Stage& stage) {
  const Instance instance = subject.create();
  subject.doing("no inputs");
  const Outcome outcome = stage.call(instance, 0, 0, {}).outcome;
  if (outcome.status != GRAFT_OK) throw std::runtime_error("it failed: " + outcome.message);
}

std::vector<Result> one_by_one(Subject& subject, const Stage& stage) {
  const Instance instance = subject.create();
  std::vector<Result> results;
  for (size_t index = 0; index < stage.names.size(); ++index) {
    subject.doing(stage.names[index]);
    results.push_back(stage.call(instance, index, 1, {}));
  }
  return results;
}

void check_hostile(Subject& subject, const Stage& stage) {
  const std::vector<Result> results = one_by_one(subject, stage);
  for (size_t index = 0; index < results.size(); ++index) {
    subject.doing(stage.names[index]);
    subject.require_tolerant(results[index].outcome);
  }
}

// The host cuts batches anywhere, so an input must give in a batch what it gives alone.
void check_order(Subject& subject, const Stage& stage) {
  const std::vector<Result> alone = one_by_one(subject, stage);
  const Instance instance = subject.create();
  // A plugin may fail a whole call for one input, so each run of inputs that it takes is a batch.
  for (size_t first = 0, end = 0; first < alone.size(); first = end + 1) {
    for (end = first; end < alone.size() && alone[end].outcome.status == GRAFT_OK;) ++end;
    if (end == first) continue;
    subject.doing(fmt::format("a batch of {}", end - first));
    const Result together = stage.call(instance, first, end - first, {});
    subject.require_tolerant(together.outcome);
    for (size_t index = first; index < end && together.outcome.status == GRAFT_OK; ++index) {
      if (together.yields[index - first] == alone[index].yields[0]) continue;
      throw std::runtime_error(fmt::format("input {} ({}) gives other outputs than alone. Does each name its input?",
                                           index - first, stage.names[index]));
    }
  }
}

void check_cancellation(Subject& subject, const Stage& stage) {
  const Instance instance = subject.create();
  subject.doing("a call that is cancelled");
  std::stop_source cancel;
  cancel.request_stop();
  stage.call(instance, 0, stage.names.size(), cancel.get_token());
}

template <auto CheckStage>
void on_each_stage(Subject& subject) {
  for (const Stage& stage : stages_of(subject)) CheckStage(subject, stage);
}

}  // namespace

std::vector<Check> stage_checks(const Plugin& plugin) {
  if (plugin.declaration.kind > GRAFT_DECODER) return {};
  return {{"empty batch", on_each_stage<check_empty>},
          {"hostile batches", on_each_stage<check_hostile>},
          {"order and indexes", on_each_stage<check_order>},
          {"cancellation", on_each_stage<check_cancellation>}};
}

}  // namespace graft::core::conformance
