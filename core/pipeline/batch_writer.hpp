// Gets a batch into the sinks: waits out outages, finds the bad records, and moves each partition's progress.
#pragma once

#include <atomic>

#include "core/pipeline/background.hpp"
#include "core/pipeline/batch_sizer.hpp"
#include "core/pipeline/error_policy.hpp"
#include "core/pipeline/sink_batch.hpp"

namespace graft::core {

class BatchWriter {
 public:
  BatchWriter(const TaskContext& context, std::unique_ptr<Producer> dead_letters);

  std::span<const Instance> sinks() const { return sinks_; }
  size_t batch_limit() const { return sizer_.limit(); }
  // When a sink's latest write began. From any thread.
  Millis last_called() const { return last_called_; }

  void open(uint32_t traits, const Interruption& interruption);

  // Throws GRAFT_FATAL, GRAFT_FENCED or GRAFT_CANCELLED, with the partitions saying how far it got.
  void write(SinkBatch& batch, std::span<Partition> partitions, const Interruption& interruption);

 private:
  // One sink's part of one batch.
  struct Job {
    const SinkBatch& batch;
    std::span<Partition> partitions;
    size_t sink;
    const Interruption& interruption;

    bool is_due(const Entry& entry) const {
      const Partition& partition = partitions[entry.partition];
      return partition.sink == sink && entry.message.offset >= partition.done;
    }
  };

  void settle(const Job& job, std::span<Entry> entries);
  void settle_whole(const Job& job, std::span<Entry> entries);
  void shrink(size_t records, const Error& cause);
  void report_bad_records(const Job& job, std::span<Entry> entries);
  void gather(const Job& job, std::span<Entry> entries);
  std::vector<Rejection> send(const Job& job);
  void blame(const Job& job, Entry& entry, const std::string& message);
  void advance(const Job& job, std::span<const Entry> entries);

  TaskContext context_;
  std::vector<Instance> sinks_;
  std::vector<StageId> stages_;  // of each sink
  ErrorPolicy policy_;
  BatchSizer sizer_;
  ArenaStorage call_storage_;
  std::atomic<Millis> last_called_{};

  // The write that is being tried.
  std::vector<Item> items_;
  std::vector<Entry*> owners_;  // of each item
  std::vector<Span> spans_;
  std::vector<uint32_t> span_partitions_;
  bool converges_ = true;
};

}  // namespace graft::core
