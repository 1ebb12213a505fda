#include "core/operations/letter_topic.hpp"

#include "core/kafka/client_settings.hpp"

namespace graft::core {

LetterTopic::LetterTopic(const TaskContext& context)
    : name_(context.plan.errors.dead_letter_topic),
      reader_(make_reader(context, group_of(context.plan.name) + ":dead-letters")) {}

std::vector<LetterTopic::Extent> LetterTopic::extents(const std::string& topic, const std::stop_token& stop) {
  std::vector<TopicPartition> partitions(reader_->partition_count(topic, stop));
  if (partitions.empty()) return {};
  for (size_t index = 0; index < partitions.size(); ++index) partitions[index] = {topic, static_cast<int32_t>(index)};
  std::vector<Extent> extents;
  for (const PartitionFacts& facts : reader_->describe(partitions, stop)) {
    const int64_t committed = facts.committed.value_or(0);
    const bool is_within = committed >= facts.first && committed <= facts.end;
    extents.push_back({facts.first, is_within ? committed : facts.first, facts.end, facts.topic_id});
  }
  return extents;
}

void LetterTopic::read(const TopicPartition& id, int64_t from, int64_t end, const std::stop_token& stop,
                       const std::function<bool(const Message&)>& visit) {
  constexpr Millis wait(100);
  constexpr int most_empty_polls = 100;
  if (from >= end) return;
  reader_->read_from({id, from});
  for (int empty_polls = 0; empty_polls < most_empty_polls;) {
    if (stop.stop_requested()) throw cancelled();
    const auto [kind, record] = reader_->poll(wait);
    if (kind == Polled::displaced)
      throw retry("Kafka deleted records of the topic " + id.topic + " while they were being read");
    if (kind == Polled::nothing || record.partition != id.partition || record.topic != id.topic) {
      ++empty_polls;
      continue;
    }
    empty_polls = 0;
    if (kind == Polled::end_of_partition) {
      // Only committed records are read, so this is earlier than `end` while somebody's transaction is open.
      if (record.offset >= end) return;
    } else if (record.offset >= end || !visit(record) || record.offset + 1 == end) {
      return;
    }
  }
  throw retry("Kafka gives no more records of the topic " + id.topic);
}

void LetterTopic::mark_replayed(int32_t partition, int64_t below, const std::stop_token& stop) {
  reader_->commit(std::array{Checkpoint{{name_, partition}, below}}, stop);
}

}  // namespace graft::core
