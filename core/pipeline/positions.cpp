#include "core/pipeline/positions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

struct Metadata {
  int64_t epoch;
  int64_t stored;
  SequenceMark mark;
  int64_t marked;
  std::string topic_id;
};

constexpr std::string_view metadata_tag = "graft-1";

std::optional<Metadata> parse_metadata(std::string_view text) {
  const std::vector<std::string> fields = split_list(text);
  if (fields.size() != 7 || fields[0] != metadata_tag) return std::nullopt;
  const auto number = [&](size_t index) { return parse_integer(fields[index]).value_or(0); };
  return Metadata{number(1), number(2), {static_cast<uint64_t>(number(3)), number(4)}, number(5), fields[6]};
}

struct Preference {
  std::optional<int64_t> offset;
  std::string remark;
  bool is_operators = false;
};

Preference prefer(const PartitionFacts& kafka, const Position& stored, Millis since_1970) {
  if (kafka.metadata == cleared_offset) return {{}, stored.epoch == 0 ? "" : "the group's offset was deleted", true};
  if (kafka.metadata == set_offset) {
    const bool has_moved = stored.epoch != 0 && kafka.committed != stored.offset;
    return {kafka.committed, has_moved ? "the group's offset was reset" : "", true};
  }
  const std::optional<Metadata> ours = parse_metadata(kafka.metadata);
  const auto committed = ours && ours->topic_id != kafka.topic_id ? std::nullopt : kafka.committed;
  if (stored.epoch == 0) {
    const bool had_position = committed > kafka.first && ours && ours->epoch > 0;
    return {committed, had_position ? "the target has lost its stored position. If it was emptied or restored, reset "
                                      "the connector's offsets to write the earlier records again"
                                    : ""};
  }
  if (view(stored.topic_id) != kafka.topic_id) return {committed, "the topic was created anew"};
  if (!committed) {
    // Kafka forgets a group that has been idle for a day at the least, and replaying would then repeat every record.
    if (since_1970 - Millis(stored.stored_at) < std::chrono::days(1))
      return {{}, "the group's offset was deleted", true};
    return {stored.offset, "the group's offset has expired, so the sink's stored position is used"};
  }
  if (!ours && *committed == stored.offset) return {committed};
  if (!ours) return {committed, "the group's offset was reset", true};
  if (stored.offset < ours->stored) return {stored.offset, "the target was restored from an older copy"};
  // Kafka is ahead by records that needed no write; the sink, by writes that were not yet committed to Kafka.
  return {std::max(stored.offset, *committed)};
}

[[noreturn]] void refuse(std::span<const std::string> faults) {
  const size_t shown = std::min<size_t>(faults.size(), 10);
  throw fatal(fmt::format(
      "{}{}. To go on, stop the connector and choose where with `graft offsets set`, or set "
      "consumer.override.auto.offset.reset=earliest to start at the first record that Kafka has",
      fmt::join(faults.first(shown), ". "),
      shown < faults.size() ? fmt::format(". There are {} more such partitions", faults.size() - shown) : ""));
}

class Claim {
 public:
  Claim(const TaskContext& context, std::span<const Instance> sinks, std::span<Partition> partitions,
        const Interruption& interruption)
      : context_(context), sinks_(sinks), partitions_(partitions), interruption_(interruption) {}

  // In this order, a claim that another overtakes at any point is fenced, and a crash at any point loses no reset.
  void attempt(Consumer& consumer) {
    std::vector<TopicPartition> ids;
    std::vector<Position> seen;
    for (const Partition& partition : partitions_) {
      ids.push_back(partition.id);
      seen.push_back({text(partition.id.topic), partition.id.partition});
    }
    load(seen);
    const std::vector<PartitionFacts> facts = consumer.describe(ids, interruption_.soon);

    std::vector<Start> starts;
    std::vector<Checkpoint> checkpoints;
    std::vector<std::string> faults;
    for (size_t index = 0; index < partitions_.size(); ++index) {
      try {
        starts.push_back(start(partitions_[index], facts[index], seen[index], consumer.reset_policy()));
        checkpoints.push_back(checkpoint_of(partitions_[index]));
      } catch (const Error& error) {
        faults.push_back(fmt::format("{}: {}", describe(ids[index]), error.what()));
      }
    }
    if (!faults.empty()) refuse(faults);
    store(seen);
    for (size_t index = 0; index < partitions_.size(); ++index) announce(partitions_[index].id, starts[index]);
    consumer.commit(checkpoints, interruption_.soon);
  }

 private:
  bool stores_positions(size_t sink) const {
    return std::get<SinkPlan>(context_.plan.flow).stores_positions && sinks_[sink].table<graft_sink>().load != nullptr;
  }

  // Calls `use(sink, indexes of its partitions)` for each sink that stores positions.
  template <class Use>
  void for_each_sink(Use use) {
    for (size_t sink = 0; sink < sinks_.size(); ++sink) {
      std::vector<size_t> indexes;
      for (size_t index = 0; index < partitions_.size(); ++index) {
        if (partitions_[index].sink == sink) indexes.push_back(index);
      }
      if (stores_positions(sink) && !indexes.empty()) use(sinks_[sink], indexes);
    }
  }

  void load(std::vector<Position>& seen) {
    for_each_sink([&](const Instance& sink, const std::vector<size_t>& indexes) {
      std::vector<Position> own;
      for (const size_t index : indexes) own.push_back(seen[index]);
      CallFrame call(storage_.arena(), interruption_.now);
      call.check(sink.table<graft_sink>().load(sink.self(), call.raw(), own.data(), own.size()));
      for (size_t each = 0; each < own.size(); ++each) seen[indexes[each]] = own[each];
    });
  }

  void store(const std::vector<Position>& seen) {
    for_each_sink([&](const Instance& sink, const std::vector<size_t>& indexes) {
      std::vector<Position> expected;
      std::vector<Position> wanted;
      for (const size_t index : indexes) {
        const Partition& partition = partitions_[index];
        expected.push_back(seen[index]);
        wanted.push_back({text(partition.id.topic), partition.id.partition, partition.epoch, partition.stored,
                          text(partition.topic_id), context_.clock.since_1970().count()});
      }
      CallFrame call(storage_.arena(), interruption_.now);
      call.check(
          sink.table<graft_sink>().claim(sink.self(), call.raw(), expected.data(), wanted.data(), wanted.size()));
    });
  }

  Start start(Partition& partition, const PartitionFacts& kafka, const Position& stored, OffsetReset policy) const {
    Start chosen = choose_start(kafka, stored, policy, context_.clock.since_1970());
    const std::optional<Metadata> ours = parse_metadata(kafka.metadata);
    partition.epoch = stores_positions(partition.sink) ? std::max(stored.epoch, ours ? ours->epoch : 0) + 1 : 0;
    partition.topic_id = kafka.topic_id;
    partition.stored = partition.done = chosen.offset;
    const bool keeps_mark = partition.is_ordered && ours && ours->topic_id == kafka.topic_id &&
                            ours->marked >= kafka.first && ours->marked <= chosen.offset;
    partition.mark = keeps_mark ? ours->mark : SequenceMark();
    partition.marked = keeps_mark ? ours->marked : chosen.offset;
    return chosen;
  }

  void announce(const TopicPartition& id, const Start& start) const {
    if (start.remark.empty()) return;
    if (start.lost_records > 0) context_.monitor.count("records_lost_to_retention", start.lost_records);
    const std::string place = describe(id);
    context_.monitor.notice(place, fmt::format("{} starts at offset {}: {}", place, start.offset, start.remark));
  }

  const TaskContext& context_;
  std::span<const Instance> sinks_;
  std::span<Partition> partitions_;
  const Interruption& interruption_;
  ArenaStorage storage_;
};

}  // namespace

Checkpoint checkpoint_of(const Partition& partition) {
  if (partition.epoch == 0 && !partition.is_ordered) return {partition.id, partition.done, ""};
  return {partition.id, partition.done,
          fmt::format("{},{},{},{},{},{},{}", metadata_tag, partition.epoch, partition.stored,
                      static_cast<int64_t>(partition.mark.stream), partition.mark.sequence, partition.marked,
                      partition.topic_id)};
}

Start choose_start(const PartitionFacts& kafka, const Position& stored, OffsetReset policy, Millis since_1970) {
  const auto [offset, remark, is_operators] = prefer(kafka, stored, since_1970);
  const bool has_position = stored.epoch != 0 && view(stored.topic_id) == kafka.topic_id;
  const bool is_deleted = offset && *offset < kafka.first;
  const bool is_past_end = offset && *offset > kafka.end;
  const bool is_there = offset && !is_deleted && !is_past_end;
  Start start{is_there ? *offset : policy == OffsetReset::latest ? kafka.end : kafka.first, remark};

  // A rewind to the start does not say what had been read before it. The stored position does.
  const int64_t wanted = offset.value_or(kafka.first);
  const int64_t unread = is_operators && has_position && wanted <= kafka.first ? stored.offset : wanted;
  if (unread < kafka.first) {
    start.remark = fmt::format("Kafka deleted offsets {} to {} before they were read", unread, kafka.first - 1);
    start.lost_records = kafka.first - unread;
  }
  if (is_past_end) start.remark = fmt::format("offset {} is past the partition's end, {}", *offset, kafka.end);

  if (policy == OffsetReset::none && !is_there) {
    throw fatal((offset ? start.remark : "the group has no offset") + ", and auto.offset.reset is none");
  }
  // Without a position, an offset past the end may be that of an earlier topic. With one, the start would repeat all.
  if (policy == OffsetReset::unset && ((is_deleted && !is_operators) || (is_past_end && has_position))) {
    throw fatal(start.remark);
  }
  return start;
}

void claim_partitions(const TaskContext& context, std::span<const Instance> sinks, Consumer& consumer,
                      std::span<Partition> partitions, const Interruption& interruption) {
  Backoff(context, Waiter::output).persist(interruption.soon, [&] {
    Claim(context, sinks, partitions, interruption).attempt(consumer);
  });
}

}  // namespace graft::core
