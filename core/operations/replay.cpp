#include "core/operations/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "core/operations/letter_topic.hpp"
#include "core/operations/successors.hpp"
#include "core/pipeline/batch_builder.hpp"
#include "core/pipeline/batch_writer.hpp"
#include "core/pipeline/dead_letter.hpp"

namespace graft::core {
namespace {

struct Due {
  // The record. Its content counts too, since a topic that is created anew uses its offsets again.
  std::tuple<const std::string*, int32_t, int64_t, size_t, size_t> record;
  Successors::Place place;
  uint32_t lane;
  std::string objection;  // why it is held back
};

// One try, from looking at the topic to its end. The next try starts from what Kafka and the sinks have stored.
class Attempt {
 public:
  Attempt(const TaskContext& context, ReplayTotals& totals, const std::stop_token& stop)
      : context_(context),
        totals_(totals),
        plan_(std::get<SinkPlan>(context.plan.flow)),
        stop_(stop),
        topic_(context),
        builder_(context),
        writer_(context, make_producer(context, "connector-dlq-producer", Waiter::dead_letters)) {}

  void run(bool is_forced) {
    extents_ = topic_.extents(topic_.name(), stop_);
    survey();
    const size_t found = due_.size();
    if (found > 0) {
      writer_.open(builder_.traits(), {stop_, stop_});
      for (Partition& lane : lanes_) claim(lane);
      drop_repeats();
      if (!is_forced) hold_back_overtaken();
    }
    totals_.repeats = static_cast<int64_t>(found - due_.size());
    totals_.due = context_.monitor.report().records_done + std::ssize(due_);
    builder_.reset(lanes_);
    for (int32_t partition = 0; partition < std::ssize(extents_); ++partition) replay(partition);
    Backoff(context_, Waiter::kafka).persist(stop_, [&] { look_at_origins(); });
    refuse_if_overtaken_meanwhile();
  }

 private:
  void read(int32_t partition, const std::function<void(const Message&)>& visit) {
    topic_.read({topic_.name(), partition}, extents_[partition].unreplayed, extents_[partition].end, stop_,
                [&](const Message& letter) {
                  visit(letter);
                  return true;
                });
  }

  void survey() {
    totals_.unknown = totals_.unskipped = 0;
    const std::hash<std::string_view> hash;
    for (int32_t partition = 0; partition < std::ssize(extents_); ++partition) {
      read(partition, [&](const Message& letter) {
        const std::optional<LetterContext> origin = read_context(letter);
        if (!origin) ++totals_.unknown;
        if (!origin || origin->connector != context_.plan.name) return;
        if (!origin->is_skipped) {
          ++totals_.unskipped;
          return;
        }
        const std::string& topic = *topics_.insert(origin->topic).first;
        due_.push_back({{&topic, origin->partition, origin->offset, hash(view(letter.key)), hash(view(letter.value))},
                        {partition, letter.offset},
                        lane_for(topic, partition)});
      });
    }
  }

  uint32_t lane_for(const std::string& topic, int32_t partition) {
    const auto [entry, is_new] = lane_indexes_.try_emplace({&topic, partition}, lanes_.size());
    if (!is_new) return entry->second;
    if (!plan_.topics.contains(topic) && !plan_.topics.contains("")) {
      throw fatal(fmt::format(
          "Nothing was replayed: there are dead letters from the topic {}, which the connector no longer reads",
          topic));
    }
    // No topic has a slash in its name, so no task has this position.
    lanes_.push_back({.id = {topic_.name() + "/" + topic, partition}, .sink = builder_.partition_for({topic}).sink});
    return entry->second;
  }

  void claim(Partition& lane) {
    const LetterTopic::Extent& extent = extents_[lane.id.partition];
    const Instance& sink = writer_.sinks()[lane.sink];
    const auto& table = sink.table<graft_sink>();
    lane.done = lane.marked = extent.unreplayed;
    if (!plan_.stores_positions || table.load == nullptr) return;
    ArenaStorage storage;
    CallFrame call(storage.arena(), stop_);
    Position seen{text(lane.id.topic), lane.id.partition};
    call.check(table.load(sink.self(), call.raw(), &seen, 1));
    if (seen.epoch != 0 && view(seen.topic_id) == extent.topic_id) lane.done = std::max(lane.done, seen.offset);
    lane.epoch = seen.epoch + 1;
    lane.stored = lane.marked = lane.done;
    const Position wanted{text(lane.id.topic), lane.id.partition,     lane.epoch,
                          lane.stored,         text(extent.topic_id), context_.clock.since_1970().count()};
    call.check(table.claim(sink.self(), call.raw(), &seen, &wanted, 1));
  }

  // Of a record's letters the last is kept: the others are then behind the mark before it is written.
  void drop_repeats() {
    std::erase_if(due_, [&](const Due& each) { return each.place.second < lanes_[each.lane].done; });
    std::ranges::sort(due_, std::greater(), [](const Due& each) { return std::tie(each.record, each.place); });
    due_.erase(std::ranges::unique(due_, {}, &Due::record).begin(), due_.end());
    std::ranges::sort(due_, {}, &Due::place);
  }

  Due* find_due(const Successors::Place& place) {
    const auto due = std::ranges::lower_bound(due_, place, {}, &Due::place);
    return due != due_.end() && due->place == place ? &*due : nullptr;
  }

  void hold_back_overtaken() {
    std::map<TopicPartition, std::vector<Successors::Letter>> letters;
    for (Due& due : due_) {
      const auto& [topic, partition, offset, key, value] = due.record;
      if (plan_.merges_partitions && builder_.partition_for({*topic}).is_ordered) {
        due.objection = "it is an event in source order, and a later one may lie in any partition";
      } else {
        letters[{*topic, partition}].push_back({offset, key, value, due.place});
      }
    }
    for (auto& [id, own] : letters) origins_.emplace(id, std::move(own));
    look_at_origins();
    for (const auto& [id, successors] : origins_) {
      for (const auto& letter : successors.letters()) find_due(letter.place)->objection = letter.objection();
    }
  }

  void look_at_origins() {
    std::map<std::string, std::vector<LetterTopic::Extent>> extents;
    for (auto& [id, successors] : origins_) {
      if (successors.is_settled()) continue;
      if (!extents.contains(id.topic)) extents[id.topic] = topic_.extents(id.topic, stop_);
      if (id.partition >= std::ssize(extents[id.topic])) continue;
      const LetterTopic::Extent& extent = extents[id.topic][id.partition];
      topic_.read(id, std::max(extent.first, successors.next()), extent.end, stop_, [&](const Message& record) {
        successors.see(record);
        return !successors.is_settled();
      });
    }
  }

  // The tasks go on beside a replay, so a record that came after the first look may have been written before a letter.
  void refuse_if_overtaken_meanwhile() {
    for (const auto& [id, successors] : origins_) {
      for (const auto& letter : successors.letters()) {
        if (letter.overtaken_at < 0 || !find_due(letter.place)->objection.empty()) continue;
        throw fatal(fmt::format(
            "{}: offset {} came while offset {} was being replayed, which may have overwritten its values. If the task "
            "was running, `graft offsets set` takes it back to write them again",
            describe(id), letter.overtaken_at, letter.offset));
      }
    }
  }

  void replay(int32_t partition) {
    read(partition, [&](const Message& letter) {
      const Due* due = find_due({partition, letter.offset});
      if (due == nullptr) return;
      builder_.add(record_in(letter, read_context(letter).value()), *std::get<0>(due->record), due->lane);
      if (builder_.is_chunk_full()) decode();
      const SinkBatch& batch = builder_.batch();
      if (batch.entries.size() + builder_.pending() >= writer_.batch_limit() ||
          batch.bytes() >= batch_budget(context_.plan.memory_budget)) {
        write(partition, letter.offset + 1);
      }
    });
    LetterTopic::Extent& extent = extents_[partition];
    if (extent.unreplayed == extent.end) return;
    write(partition, extent.end);
    // The sinks' positions pass the letters that were left out too, in case Kafka forgets the mark.
    extent.unreplayed = extent.end;
    for (Partition& lane : lanes_) {
      if (lane.id.partition == partition) claim(lane);
    }
  }

  void decode() {
    Backoff backoff(context_, Waiter::chain);
    while (builder_.pending() > 0) {
      try {
        builder_.decode(backoff.is_patient(), stop_);
      } catch (const Error& error) {
        if (error.status() != GRAFT_RETRY && error.status() != GRAFT_FLAKY) throw;
        backoff.wait_after(error, stop_);
      }
    }
  }

  void write(int32_t partition, int64_t end) {
    decode();
    builder_.swap(writing_);
    const int64_t held_back = blame_held_back(partition);
    try {
      writer_.write(*writing_, lanes_, {stop_, stop_});
    } catch (const Error&) {
      mark_part(partition);
      throw;
    }
    totals_.held_back += held_back;
    // The first try is made even if it has been told to stop.
    Backoff(context_, Waiter::kafka).persist(stop_, [&] { topic_.mark_replayed(partition, end, {}); });
  }

  int64_t blame_held_back(int32_t partition) {
    int64_t count = 0;
    for (Entry& entry : writing_->entries) {
      const Due& due = *find_due({partition, entry.message.offset});
      if (entry.bad || entry.item_count == 0 || due.objection.empty()) continue;
      entry.bad = std::make_unique<BadRecord>(Failure{
          Stage::sink, writer_.sinks()[lanes_[due.lane].sink].plugin().name(),
          fmt::format("a replay could overwrite newer values: {}. `graft dlq replay --force` writes it all the same",
                      due.objection)});
      ++count;
    }
    return count;
  }

  // For a sink that stores no position.
  void mark_part(int32_t partition) {
    const auto unwritten = std::ranges::find_if(
        writing_->entries, [&](const Entry& entry) { return entry.message.offset >= lanes_[entry.partition].done; });
    if (unwritten == writing_->entries.end()) return;
    try {
      topic_.mark_replayed(partition, unwritten->message.offset, {});
    } catch (const Error& error) {
      context_.monitor.log(Level::warning, error.what());
    }
  }

  const TaskContext& context_;
  ReplayTotals& totals_;
  const SinkPlan& plan_;
  std::stop_token stop_;
  LetterTopic topic_;
  BatchBuilder builder_;
  BatchWriter writer_;
  std::unique_ptr<SinkBatch> writing_ = std::make_unique<SinkBatch>();

  std::vector<LetterTopic::Extent> extents_;
  std::set<std::string> topics_;
  std::vector<Partition> lanes_;
  std::map<std::pair<const std::string*, int32_t>, uint32_t> lane_indexes_;
  std::vector<Due> due_;
  std::map<TopicPartition, Successors> origins_;
};

}  // namespace

void replay_dead_letters(const TaskContext& context, bool is_forced, ReplayTotals& totals,
                         const std::stop_token& stop) {
  Backoff(context, Waiter::dead_letters).persist(stop, [&] { Attempt(context, totals, stop).run(is_forced); });
}

}  // namespace graft::core
