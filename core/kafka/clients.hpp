// The pipeline's ports, on librdkafka.
#pragma once

#include <memory>

#include "core/pipeline/backoff.hpp"
#include "core/pipeline/kafka_ports.hpp"

namespace graft::core {

std::unique_ptr<Consumer> make_consumer(const TaskContext& context, size_t prefetch_bytes);

// A consumer that commits for a group without joining it, and reads where it is told to.
class Reader : public Consumer {
 public:
  // 0 if the topic does not exist.
  virtual size_t partition_count(const std::string& topic, const std::stop_token& stop) = 0;
  // Instead of what it was reading.
  virtual void read_from(const Checkpoint& start) = 0;
};

std::unique_ptr<Reader> make_reader(const TaskContext& context, const std::string& group);

struct Transactions {
  std::string id;  // empty for none
  // After a failure it does not take its id back, since the next holder has to read the stored offsets first.
  bool is_final = false;
};

// `role` starts its client id. While Kafka owes it receipts for long, it says so as that `waiter`.
std::unique_ptr<Producer> make_producer(const TaskContext& context, std::string_view role, Waiter waiter,
                                        const Transactions& transactions = {});

// Waits until Kafka answers or `stop` is requested.
std::optional<std::string> await_cluster_id(const Config& admin, Monitor& monitor, const std::stop_token& stop);

}  // namespace graft::core
