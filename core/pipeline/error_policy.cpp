#include "core/pipeline/error_policy.hpp"

#include <fmt/format.h>

#include <array>

#include "core/pipeline/dead_letter.hpp"

namespace graft::core {
namespace {

struct StageName {
  std::string_view in_connect;
  std::string_view in_prose;
};

// In the order of Stage. Kafka Connect decodes inside the sink's put.
constexpr std::array<StageName, 8> stage_names{{{"KEY_CONVERTER", "key converter"},
                                                {"VALUE_CONVERTER", "value converter"},
                                                {"HEADER_CONVERTER", "header converter"},
                                                {"TRANSFORMATION", "transform"},
                                                {"TASK_PUT", "decoder"},
                                                {"TASK_PUT", "sink"},
                                                {"KAFKA_PRODUCE", "producer"},
                                                {"TASK_POLL", "source"}}};

const StageName& name_of(Stage stage) { return stage_names.at(static_cast<size_t>(stage)); }

std::string place_of(const Message& record) {
  if (record.offset < 0) return fmt::format("A record for topic {}", record.topic);
  return fmt::format("The record at topic {}, partition {}, offset {}", record.topic, record.partition,
                     record.record_offset());
}

}  // namespace

void ErrorPolicy::open(const std::stop_token& stop) {
  if (!dead_letters_) return;
  const ErrorPlan& plan = context_.plan.errors;
  // A letter has its record's timestamp, so retention could delete that of an old record at once.
  const TopicSpec spec{.replicas = plan.dead_letter_replicas, .settings = {{"retention.ms", "-1"}}};
  Backoff(context_, Waiter::output).persist(stop, [&] {
    dead_letters_->create_if_missing(plan.dead_letter_topic, spec, stop);
  });
}

void ErrorPolicy::report(const Message& record, const Failure& failure, const std::stop_token& stop) {
  if (dead_letters_) send(record, failure, stop);
  const std::string account = fmt::format("{} was refused by the {} {}: {}", place_of(record),
                                          name_of(failure.stage).in_prose, failure.plugin, failure.message);
  context_.monitor.count("bad_records");
  context_.monitor.set_last_error(account);
  if (tolerates()) {
    log(account, record);
    return;
  }
  await_dead_letters(stop);
  throw fatal(
      fmt::format("Tolerance exceeded in error handler. {} (errors.tolerance=all skips such records)", account));
}

// A skipped record is never unseen, but unless every one was asked for, a flood of them does not flood the log.
void ErrorPolicy::log(const std::string& account, const Message& record) {
  const ErrorPlan& plan = context_.plan.errors;
  std::string line = account;
  if (plan.logs_places) {
    line += fmt::format(" (timestamp {}, key of {} bytes, value of {} bytes)", record.timestamp, record.key.size,
                        record.value.size);
  }
  if (plan.logs) {
    context_.monitor.log_always(Level::error, line);
  } else {
    context_.monitor.log(Level::error, line);
  }
}

void ErrorPolicy::send(Message letter, const Failure& failure, const std::stop_token& stop) {
  const std::string exception = "org.apache.kafka.connect.errors.DataException";
  const std::string cause = context_.monitor.clean(failure.message);
  const std::array<std::pair<std::string_view, std::string>, 10> context{
      {{"__connect.errors.topic", std::string(letter.topic)},
       {"__connect.errors.partition", std::to_string(letter.partition)},
       {"__connect.errors.offset", std::to_string(letter.record_offset())},
       {"__connect.errors.connector.name", context_.plan.name},
       {"__connect.errors.task.id", std::to_string(context_.monitor.id().task)},
       {"__connect.errors.stage", std::string(name_of(failure.stage).in_connect)},
       {"__connect.errors.class.name", std::string(failure.plugin)},
       {"__connect.errors.exception.class.name", exception},
       {"__connect.errors.exception.message", cause},
       {"__connect.errors.exception.stacktrace", exception + ": " + cause}}};
  std::vector<graft_header> headers(letter.headers.begin(), letter.headers.end());
  if (context_.plan.errors.adds_context_headers) {
    for (const auto& [name, value] : context) headers.push_back({text(name), text(value)});
  }
  const std::string own = header_text({context_.plan.name, std::string(letter.topic), letter.partition,
                                       letter.record_offset(), std::string(label_of(failure.stage)),
                                       std::string(failure.plugin), cause, tolerates(), letter.headers.size()});
  headers.push_back({text(context_header), text(own)});
  letter.topic = context_.plan.errors.dead_letter_topic;
  letter.partition = -1;
  letter.headers = headers;
  while (!dead_letters_->send(letter, letter.offset)) collect_receipts(stop);
  ++unacknowledged_;
}

void ErrorPolicy::await_dead_letters(const std::stop_token& stop) {
  while (unacknowledged_ > 0) collect_receipts(stop);
}

void ErrorPolicy::collect_receipts(const std::stop_token& stop) {
  const std::vector<Receipt> receipts = dead_letters_->receipts(Millis(100));
  if (receipts.empty() && stop.stop_requested()) throw cancelled();
  unacknowledged_ -= receipts.size();
  for (const Receipt& receipt : receipts) {
    if (receipt.status != GRAFT_OK) {
      throw fatal(fmt::format("The dead letter for offset {} could not be sent, so the task stops before it: {}",
                              receipt.ticket, receipt.error));
    }
    context_.monitor.count("dead_letters");
  }
}

}  // namespace graft::core
