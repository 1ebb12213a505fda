// Kafka records that have been through their chains and wait to be written.
#pragma once

#include <graft/outputs.hpp>
#include <memory>

#include "core/pipeline/kafka_ports.hpp"
#include "core/pipeline/pass.hpp"

namespace graft::core {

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
};

struct SinkBatch {
  ArenaStorage storage;
  std::vector<Entry> entries;
  std::vector<Item> items;

  size_t bytes() const { return storage.bytes() + (entries.size() * sizeof(Entry)) + (items.size() * sizeof(Item)); }

  void clear() {
    storage.reset();
    entries.clear();
    items.clear();
  }
};

// An assigned partition. While a background job runs, the job owns all but `fetched`.
struct Partition {
  TopicPartition id;
  size_t sink = 0;
  std::string topic_id;
  int64_t epoch = 0;    // 0 when its sink stores no position
  int64_t stored = 0;   // the position in the sink
  int64_t done = 0;     // every record below is written, filtered out or skipped
  int64_t fetched = 0;  // the next record to read
};

}  // namespace graft::core
