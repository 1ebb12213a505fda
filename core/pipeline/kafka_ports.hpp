// What tasks need of Kafka. Failures are Errors: GRAFT_RETRY for an outage, GRAFT_FATAL otherwise.
#pragma once

#include <graft/error.hpp>
#include <graft/value.hpp>
#include <optional>
#include <span>
#include <vector>

#include "core/config/connector_plan.hpp"

namespace graft::core {

struct TopicPartition {
  std::string topic;
  int32_t partition = 0;

  auto operator<=>(const TopicPartition&) const = default;
};

inline std::string describe(const TopicPartition& id) {
  return "Topic " + id.topic + ", partition " + std::to_string(id.partition);
}

// Borrowed: a consumed one is valid until the next poll.
struct Message {
  std::string_view topic;
  int32_t partition = -1;
  int64_t offset = -1;
  int64_t timestamp = -1;
  Text key{};
  Text value{};
  std::span<const graft_header> headers;
  // Of a dead letter that is being replayed, whose `offset` is the letter's: where its record first was.
  int64_t replayed_offset = -1;

  int64_t record_offset() const { return replayed_offset < 0 ? offset : replayed_offset; }
};

struct Checkpoint {
  TopicPartition id;
  int64_t offset = 0;
  std::string metadata;

  bool operator==(const Checkpoint&) const = default;
};

struct PartitionFacts {
  std::optional<int64_t> committed;
  std::string metadata;
  std::string topic_id;
  int64_t first = 0;
  int64_t end = 0;
};

// `unset` is `earliest` for a partition that has no offset, and `none` for one whose offset is gone.
enum class OffsetReset : uint8_t { unset, earliest, latest, none };

struct Polled {
  enum Kind : uint8_t {
    nothing,
    record,
    end_of_partition,  // `message.offset` is the end
    assigned,          // every partition starts paused
    revoked,           // of all partitions; commits still count until the next poll
    lost,              // of all partitions
    displaced          // the place being read is gone: deleted by retention, or with its topic
  };
  Kind kind = nothing;
  Message message;
};

class Consumer {
 public:
  virtual ~Consumer() = default;

  virtual Polled poll(Millis timeout) = 0;
  virtual std::vector<TopicPartition> assignment() const = 0;
  virtual OffsetReset reset_policy() const = 0;
  virtual void pause(std::span<const TopicPartition> partitions) = 0;
  // From these offsets.
  virtual void resume(std::span<const Checkpoint> offsets) = 0;
  // As of the last fetch.
  virtual std::optional<int64_t> known_end(const TopicPartition& partition) const = 0;
  // Where polling has got to. Unlike the last record's offset, it passes transaction markers.
  virtual std::optional<int64_t> position(const TopicPartition& partition) const = 0;
  // Does not wait, and tries again after a failure.
  virtual void commit_later(std::vector<Checkpoint> offsets) = 0;
  // Leaves the group.
  virtual void close() = 0;

  // These three may be called from another thread.
  virtual void commit(std::span<const Checkpoint> offsets, std::stop_token stop) = 0;
  virtual std::vector<PartitionFacts> describe(std::span<const TopicPartition> partitions, std::stop_token stop) = 0;
  // Ends the current poll, or the next.
  virtual void wake() = 0;
};

struct Receipt {
  uint64_t ticket = 0;
  graft_status status = GRAFT_OK;  // GRAFT_BAD_RECORD if Kafka refused this record, else what the failure means
  std::string topic;               // only with an error
  std::string error;
};

class Producer {
 public:
  virtual ~Producer() = default;

  virtual void create_if_missing(const std::string& topic, const TopicSpec& spec, std::stop_token stop) = 0;
  // False while its buffer is full. Otherwise one receipt follows, after however long an outage.
  virtual bool send(const Message& message, uint64_t ticket) = 0;
  // Waits for the first only.
  virtual std::vector<Receipt> receipts(Millis timeout) = 0;
  // Instead of `send`, for a producer that was made for it: one transaction, committed on return. After GRAFT_RETRY
  // readers see all of the messages or none. A receipt, whose ticket is a message's index, means that none was sent
  // because Kafka refused that one.
  virtual std::optional<Receipt> send_atomically(std::span<const Message> messages, std::stop_token stop) = 0;
  // Of such a producer: ends the open transaction of any other with its id, which can then commit no more.
  virtual void fence_predecessors(std::stop_token /*stop*/) {}
};

}  // namespace graft::core
