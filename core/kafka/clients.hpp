// The pipeline's ports, on librdkafka.
#pragma once

#include <memory>

#include "core/pipeline/backoff.hpp"
#include "core/pipeline/kafka_ports.hpp"

namespace graft::core {

std::unique_ptr<Consumer> make_consumer(const TaskContext& context, size_t prefetch_bytes);

// `role` starts its client id. While Kafka owes it receipts for long, it says so as that `waiter`.
std::unique_ptr<Producer> make_producer(const TaskContext& context, std::string_view role, Waiter waiter,
                                        bool is_transactional = false);

// Waits until Kafka answers or `stop` is requested.
std::optional<std::string> await_cluster_id(const Config& admin, Monitor& monitor, const std::stop_token& stop);

}  // namespace graft::core
