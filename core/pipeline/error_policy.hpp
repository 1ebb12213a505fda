// What becomes of a bad record, whichever stage found it.
#pragma once

#include <memory>

#include "core/pipeline/backoff.hpp"
#include "core/pipeline/kafka_ports.hpp"
#include "core/pipeline/pass.hpp"

namespace graft::core {

class ErrorPolicy {
 public:
  // The producer is null when there is no dead-letter topic.
  ErrorPolicy(const TaskContext& context, std::unique_ptr<Producer> dead_letters)
      : context_(context), dead_letters_(std::move(dead_letters)) {}

  bool tolerates() const { return context_.plan.errors.tolerates; }

  // Creates the dead-letter topic.
  void open(const std::stop_token& stop);

  // Counts and logs the record, and sends its dead letter. Without tolerance it then waits for that and fails the task.
  void report(const Message& record, const Failure& failure, const std::stop_token& stop);

  // Returns once Kafka has every dead letter: only then may a position pass their records.
  void await_dead_letters(const std::stop_token& stop);

 private:
  void log(const std::string& account, const Message& record);
  void send(Message letter, const Failure& failure, const std::stop_token& stop);
  void collect_receipts(const std::stop_token& stop);

  TaskContext context_;
  std::unique_ptr<Producer> dead_letters_;
  size_t unacknowledged_ = 0;
};

}  // namespace graft::core
