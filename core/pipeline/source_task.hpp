// A source's loop: polls the plugin, sends its records to Kafka, and stores the offsets that Kafka has caught up with.
#pragma once

#include <deque>
#include <set>

#include "core/pipeline/chain.hpp"
#include "core/pipeline/error_policy.hpp"
#include "core/pipeline/source_offsets.hpp"
#include "core/pipeline/task.hpp"

namespace graft::core {

class SourceTask final : public Task {
 public:
  SourceTask(const TaskContext& context, std::unique_ptr<Producer> producer, std::shared_ptr<OffsetStore> offsets,
             Millis flush_interval);

  void step(std::stop_token stop) override;
  void set_paused(bool paused) override;
  void close() override;
  // No wait of its own is long enough to need ending.
  void wake() override {}
  void disown() override { is_disowned_ = true; }

 private:
  // What one poll gave.
  struct Delivery {
    size_t unacknowledged = 0;
    bool is_sent = false;
    Stopwatch since_poll;
    uint64_t records = 0;
    SourceOffsets offsets;
  };

  void open(const std::stop_token& stop);
  void poll(const std::stop_token& stop);
  graft_records without_rejected(graft_records records, const std::vector<Rejection>& rejections,
                                 const std::stop_token& stop);
  void deliver(graft_records records, const std::stop_token& stop);
  void send(const Message& message, const std::stop_token& stop);
  void send_atomically(std::vector<Message> messages, const std::stop_token& stop);
  void count_written(int64_t records);
  std::optional<Receipt> send_with_offsets(std::vector<Message> messages, const SourceOffsets& offsets,
                                           const std::stop_token& stop);
  void report(const Receipt& refused);
  void prepare_topic(std::string_view topic, const std::stop_token& stop);
  void collect_receipts(Millis timeout);
  void tell_source(const std::stop_token& stop);
  void drain();
  void store_offsets(const std::stop_token& stop);

  TaskContext context_;
  const SourcePlan& plan_;
  std::unique_ptr<Producer> producer_;
  std::shared_ptr<OffsetStore> store_;
  Millis flush_interval_;
  Instance source_;
  StageId source_stage_;
  StageId producer_stage_;
  Chain chain_;
  ErrorPolicy policy_;
  Backoff poll_backoff_;
  ArenaStorage storage_;

  bool is_open_ = false;
  bool is_paused_ = false;
  std::atomic<bool> is_disowned_ = false;
  std::set<std::string, std::less<>> prepared_topics_;

  // A record's ticket is the number of its delivery.
  std::deque<Delivery> deliveries_;
  uint64_t first_ticket_ = 0;
  uint64_t acknowledged_records_ = 0;
  uint64_t told_records_ = 0;
  SourceOffsets unstored_;
  Millis flush_due_{};
  Millis busy_until_{};
};

}  // namespace graft::core
