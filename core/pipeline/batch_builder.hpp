// Fills batches: takes consumed messages through their topic's chain and decoder, a cache-sized chunk at a time.
#pragma once

#include "core/pipeline/backoff.hpp"
#include "core/pipeline/chain.hpp"
#include "core/pipeline/merger.hpp"

namespace graft::core {

class BatchBuilder {
 public:
  explicit BatchBuilder(const TaskContext& context);

  Partition partition_for(const TopicPartition& id);
  // What the decoders of all topics have in common.
  uint32_t traits() const;

  // `topic` must outlive the batch.
  void add(const Message& message, std::string_view topic, uint32_t partition);
  // Lets a partition's position move over transaction markers. No message may be pending.
  void add_gap(uint32_t partition, int64_t offset);

  bool is_chunk_full() const;
  size_t pending() const { return pending_.size(); }
  // Moves the pending messages into the batch. After an Error the rest of them are still pending.
  void decode(bool is_patient, const std::stop_token& stop);

  const SinkBatch& batch() const { return *batch_; }
  // Records of ordered partitions reach the batch through it.
  const Merger& merger() const { return merger_; }
  // No message may be pending.
  void merge(const std::function<bool()>& has_room, const std::function<bool(uint32_t)>& is_read_to_end) {
    merger_.release(*batch_, has_room, is_read_to_end);
  }
  // Exchanges the batch for one that has been written. No message may be pending.
  void swap(std::unique_ptr<SinkBatch>& written);
  // Drops all that it holds, and starts again with these partitions.
  void reset(std::span<const Partition> partitions);

 private:
  struct Route {
    Chain chain;
    std::optional<Instance> decoder;
    uint32_t traits;
    size_t sink;
    StageId decoder_stage{};
  };

  Route& route(std::string_view topic);
  SinkBatch& destination(uint32_t partition);
  ArenaStorage& workspace(uint32_t partition) {
    return keeps_only_changes_ ? scratch_ : destination(partition).storage;
  }
  void decode_run(Route& consumed, size_t count, bool is_patient, const std::stop_token& stop);
  void decode_records(Pass& pass, const Route& routed, size_t first, size_t count);
  void commit_run(const Pass& pass, size_t count);

  Clock& clock_;
  Monitor& monitor_;
  Merger merger_;
  std::map<std::string, Route, std::less<>> routes_;
  // Changes are a fraction of the size of the values that they come from, so a batch holds copies of just them.
  bool keeps_only_changes_ = true;
  bool keeps_bytes_;
  std::unique_ptr<SinkBatch> batch_ = std::make_unique<SinkBatch>();
  ArenaStorage scratch_;
  std::vector<Message> pending_;
  std::vector<uint32_t> pending_partitions_;
  size_t pending_bytes_ = 0;

  // Of the run that is being decoded; one of each for each record.
  Flow flow_;
  std::vector<Item> items_;
  std::vector<uint32_t> traits_;
  std::vector<graft_order> orders_;
};

}  // namespace graft::core
