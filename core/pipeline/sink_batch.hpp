// Kafka records that have been through their chains and wait to be written.
#pragma once

#include <graft/outputs.hpp>
#include <memory>
#include <set>

#include "core/pipeline/kafka_ports.hpp"
#include "core/pipeline/pass.hpp"

namespace graft::core {

// How a sink task's memory budget is spent: two batches, Kafka's prefetch, and records that wait for their turn. The
// rest is for the sink's requests.
constexpr size_t batch_budget(size_t task_budget) { return task_budget / 4; }
constexpr size_t prefetch_budget(size_t task_budget) { return task_budget / 8; }
constexpr size_t merge_budget(size_t task_budget) { return task_budget / 4; }

// The highest publish sequence that a partition has held.
struct SequenceMark {
  uint64_t stream = 0;
  int64_t sequence = 0;
};

struct BadRecord {
  Failure failure;
  bool is_reported = false;
};

// One Kafka record. Without items it was filtered out, or stands for a transaction marker.
struct Entry {
  Message message;  // the bytes are kept only if a dead letter may need them
  uint32_t partition = 0;
  uint32_t first_item = 0;
  uint32_t item_count = 0;
  bool converges = true;
  std::unique_ptr<BadRecord> bad;
  SequenceMark mark;
};

struct SinkBatch {
  ArenaStorage storage;
  std::vector<Entry> entries;
  std::vector<Item> items;

  // Other batches whose storage some entries point into.
  std::set<std::shared_ptr<SinkBatch>> lenders;
  size_t borrowed_bytes = 0;

  size_t bytes() const {
    return storage.bytes() + borrowed_bytes + (entries.size() * sizeof(Entry)) + (items.size() * sizeof(Item));
  }

  // For one more entry.
  void borrow(const std::shared_ptr<SinkBatch>& lender) {
    lenders.insert(lender);
    borrowed_bytes += lender->storage.bytes() / lender->entries.size();
  }

  void clear() {
    storage.reset();
    entries.clear();
    items.clear();
    lenders.clear();
    borrowed_bytes = 0;
  }
};

// An assigned partition.
struct Partition {
  TopicPartition id;
  size_t sink = 0;
  bool is_ordered = false;  // its decoder declares source order

  // While a background job runs, these are the job's.
  std::string topic_id;
  int64_t epoch = 0;   // 0 when its sink stores no position
  int64_t stored = 0;  // the position in the sink
  int64_t done = 0;    // every record below is written, filtered out or skipped
  SequenceMark mark;
  int64_t marked = 0;  // the mark covers the records below. Reading starts here, so that it catches up with `done`

  int64_t fetched = 0;  // the next record to read
  bool is_fetching = false;
  bool has_reached_end = false;  // since fetching began
};

}  // namespace graft::core
