// A librdkafka handle, and requests to the cluster that can be waited for and given up.
#pragma once

#include <librdkafka/rdkafka.h>

#include <atomic>
#include <functional>
#include <graft/error.hpp>
#include <memory>
#include <mutex>

#include "core/base/clock.hpp"
#include "core/kafka/client_settings.hpp"
#include "core/plugin/monitor.hpp"

namespace graft::core {

template <auto destroy>
struct Destroy {
  void operator()(auto* object) const { destroy(object); }
};
template <class T, auto destroy>
using Owned = std::unique_ptr<T, Destroy<destroy>>;

using KafkaError = Owned<rd_kafka_error_t, rd_kafka_error_destroy>;
using KafkaEvent = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
using KafkaQueue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

class MskTokens;

class Client {
 public:
  // Throws GRAFT_FATAL for a setting that librdkafka refuses. Those that it does not know become a notice.
  Client(rd_kafka_type_t type, ClientSettings settings, int events, Monitor& monitor);
  Client(const Client&) = delete;
  ~Client();

  rd_kafka_t* raw() const { return handle_; }
  Monitor& monitor() const { return monitor_; }

  // Throws unless `code` is no error: GRAFT_FATAL if waiting cannot help, else GRAFT_RETRY.
  void check(rd_kafka_resp_err_t code, std::string_view action, std::string_view detail = {}) const;
  // What librdkafka last said about a connection, in brackets, or nothing.
  std::string last_trouble() const;
  // For an error event: a token that could not be had is told of nowhere else.
  void hear(rd_kafka_event_t* error) const;

  // Whether librdkafka has begun to read a topic that was created anew, since the last call. It goes on at the old
  // offsets, and says so only in its metadata debug log, before it fetches from the new topic.
  bool take_topic_replacement() { return has_replaced_topic_ && has_replaced_topic_.exchange(false); }

  // Sends a request with `send`, and gives the reply after checking it.
  KafkaEvent await(std::string_view action, const std::stop_token& stop,
                   const std::function<void(rd_kafka_queue_t* reply_to)>& send) const;

  // Of a consumer, whose events come to `queue`. It waits only briefly for a broker that is away.
  void leave_group(rd_kafka_queue_t* queue) const;

  static constexpr Millis request_timeout{5000};

 private:
  static void on_log(const rd_kafka_t* handle, int level, const char* facility, const char* message) noexcept;
  static void on_token_due(rd_kafka_t* handle, const char* config, void* opaque) noexcept;

  struct Trouble {
    std::string text;
    Millis at{};
    bool is_refusal = false;
  };
  void note_trouble(std::string_view text) const;
  Trouble current_trouble() const;

  Monitor& monitor_;
  mutable std::mutex mutex_;
  mutable Trouble trouble_;
  std::atomic<Millis> warned_at_{};
  std::atomic<bool> has_replaced_topic_ = false;
  std::unique_ptr<MskTokens> tokens_;
  std::atomic<bool> is_closing_ = false;
  bool is_unpolled_;
  rd_kafka_t* handle_ = nullptr;
};

bool is_permanent(rd_kafka_resp_err_t code);

}  // namespace graft::core
