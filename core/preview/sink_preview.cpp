// The samples go through a sink task's own batch builder. The bundled `memory` sink then gives the graph, and the
// connector's own sinks say what they would send.
#include <fmt/format.h>
#include <graft/abi_sweep.h>

#include <ranges>

#include "core/base/text.hpp"
#include "core/config/option_check.hpp"
#include "core/pipeline/batch_builder.hpp"
#include "core/preview/session.hpp"

namespace graft::core::preview {
namespace {

class SinkPreview {
 public:
  SinkPreview(Session& session, const ConnectorPlan& plan)
      : session_(session), plan_(std::get<SinkPlan>(plan.flow)), builder_({plan, session.monitor, system_clock()}) {}

  void run() {
    decode();
    for (const Entry& entry : builder_.batch().entries) {
      if (entry.bad) {
        refuse(entry, entry.bad->failure);
      } else if (entry.item_count == 0) {
        session_.outcome.dropped.push_back(sample_of(entry) + 1);
      } else {
        entries_.push_back(&entry);
      }
    }
    // The graph comes first because its size is bounded. It is made again without the records that a sink refuses.
    size_t count = 0;
    do {
      build_graph();
      count = entries_.size();
      explain();
    } while (entries_.size() < count);
    std::ranges::sort(session_.outcome.dropped);
    std::ranges::sort(session_.outcome.unmatched);
  }

 private:
  using Entries = std::span<const Entry* const>;

  std::string topic_of(const SampleRecord& sample) const {
    const auto& [listed, pattern] = plan_.subscription;
    const Tree place{.line = sample.line};
    if (sample.topic.empty()) {
      if (pattern)
        place.refuse(
            R"(the connector has topics.regex, so name the topic, with --topic or as {"topic": …, "value": …})");
      if (listed.size() > 1) session_.note(fmt::format("Records without a topic were taken as of {}.", listed[0]));
      return listed[0];
    }
    if (pattern ? !pattern->matches(sample.topic) : !std::ranges::contains(listed, sample.topic)) {
      place.refuse(fmt::format("the connector does not read the topic \"{}\".{}", sample.topic,
                               suggestion(sample.topic, listed)));
    }
    return sample.topic;
  }

  void decode() {
    std::map<TopicPartition, uint32_t> numbers;
    std::vector<uint32_t> partition_of;
    for (const SampleRecord& sample : session_.samples) {
      const auto [entry, is_new] = numbers.try_emplace({topic_of(sample), sample.partition}, numbers.size());
      if (is_new) partitions_.push_back(builder_.partition_for(entry->first));
      partition_of.push_back(entry->second);
    }
    samples_by_offset_.resize(partitions_.size());
    builder_.reset(partitions_);
    for (size_t index = 0; index < partition_of.size(); ++index) {
      const uint32_t partition = partition_of[index];
      const std::string& topic = partitions_[partition].id.topic;
      const ChainPlan& chain = plan_.topics.at(plan_.topics.contains(topic) ? topic : "").chain;
      Message message = session_.message_of(session_.samples[index], chain, storage_.arena());
      message.offset = std::ssize(samples_by_offset_[partition]);
      samples_by_offset_[partition].push_back(index);
      builder_.add(message, topic, partition);
      if (builder_.is_chunk_full()) builder_.decode(false, session_.limits.stop);
      session_.check_time();
    }
    builder_.decode(false, session_.limits.stop);
    builder_.merge([] { return true; }, [](uint32_t) { return true; });
  }

  size_t sample_of(const Entry& entry) const { return samples_by_offset_[entry.partition][entry.message.offset]; }
  size_t sink_of(const Entry& entry) const { return partitions_[entry.partition].sink; }
  std::span<const Item> items_of(const Entry& entry) const {
    return std::span(builder_.batch().items).subspan(entry.first_item, entry.item_count);
  }

  void refuse(const Entry& entry, const Failure& failure) {
    if (refused_.insert(&entry).second) {
      session_.add_bad(sample_of(entry), partitions_[entry.partition].id.topic, failure);
    }
  }

  // Calls a sink's slot as a task would: without the records that it rejects, and in halves to find a bad one.
  template <class Slot>
  void offer(Entries entries, const Slot& slot) {
    session_.check_time();
    std::vector<Item> items;
    std::vector<const Entry*> owners;
    std::vector<Span> spans;
    std::map<uint32_t, uint32_t> span_of;
    bool converges = true;
    for (const Entry* entry : entries) {
      if (refused_.contains(entry)) continue;
      const TopicPartition& id = partitions_[entry->partition].id;
      const auto [span, is_new] = span_of.try_emplace(entry->partition, spans.size());
      if (is_new) spans.push_back({text(id.topic), id.partition});
      spans[span->second].next = entry->message.offset + 1;
      for (const Item& item : items_of(*entry)) items.emplace_back(item).span = span->second;
      owners.resize(items.size(), entry);
      converges = converges && entry->converges;
    }
    if (items.empty()) return;
    storage_.reset();
    CallFrame call(storage_.arena(), session_.limits.stop);
    try {
      slot(call, Batch{sizeof(Batch), converges ? uint32_t{GRAFT_CONVERGES} : 0U, items.data(), items.size(),
                       spans.data(), spans.size()});
    } catch (const Error& error) {
      if (!std::ranges::contains(std::array{GRAFT_BAD_RECORD, GRAFT_FLAKY, GRAFT_TOO_LARGE}, error.status())) throw;
      if (entries.size() > 1) {
        offer(entries.first(entries.size() / 2), slot);
        return offer(entries.subspan(entries.size() / 2), slot);
      }
      call.rejections = {{0, error.status(), error.what()}};
    }
    for (const auto& [index, status, message] : call.rejections) {
      const Entry& owner = *owners.at(index);
      refuse(owner, {Stage::sink, plan_.sinks[sink_of(owner)].plugin->name(), message});
    }
    if (!call.rejections.empty()) offer(entries, slot);
  }

  void drop_refused() {
    std::erase_if(entries_, [&](const Entry* entry) { return refused_.contains(entry); });
  }

  // The options that the two sinks share, such as where a source id is kept, mean the same in both.
  PluginConfig memory_sink(const PluginConfig& real) const {
    Config settings;
    for (const OwnedSetting& setting : real.settings) settings[setting.key] = setting.value;
    settings["max.bytes"] = std::to_string(session_.limits.graph_bytes);
    return session_.bundled(GRAFT_SINK, "memory", settings);
  }

  void note_lookups(const Entry& entry) {
    const auto add = [&](const Identity& identity) {
      if (identity.key_count > 0) session_.outcome.lookups.insert(lookup_of(sink_of(entry), identity));
    };
    for (const Item& item : items_of(entry)) {
      for (const Change& change : changes(item)) {
        if (change.entity == GRAFT_NODE && change.operation != GRAFT_CREATE) add(change.identity);
        if ((change.flags & GRAFT_SWEEP) != 0) swept_.insert(lookup_of(sink_of(entry), change.ends[0].node));
        for (const End& end : ends(change)) {
          if (end.mode == GRAFT_END_MATCH || end.mode == GRAFT_END_MERGE) add(end.node);
        }
      }
    }
  }

  void build_graph() {
    const auto is_undecoded = [](const Item& item) { return item.record != nullptr; };
    if (std::ranges::any_of(builder_.batch().items, is_undecoded)) {
      session_.note(
          "Records without a decoder go to the sink as they are. What a template makes of them cannot be known without "
          "the database, so they give statements and no graph.");
    }
    const auto decoded =
        std::ranges::find_if(plan_.topics, [](const auto& each) { return each.second.decoder.has_value(); });
    if (decoded == plan_.topics.end()) return;
    if (plan_.sinks.size() > 1) session_.note("The connector has several sinks. Their changes are shown as one graph.");

    const PluginConfig config = memory_sink(plan_.sinks[decoded->second.sink]);
    Monitor monitor(session_.monitor.id(), {}, true);
    const Instance memory(config, monitor);
    Outcome& outcome = session_.outcome;
    outcome.unmatched.clear();
    int64_t unmatched = 0;
    for (const Entry* entry : entries_) {
      offer({&entry, 1}, [&](CallFrame& call, Batch batch) {
        auto kept = std::ranges::to<std::vector>(items(batch));
        std::erase_if(kept, is_undecoded);
        batch.items = kept.data();
        batch.item_count = kept.size();
        call.check(memory.table<graft_sink>().write(memory.self(), call.raw(), &batch));
      });
      note_lookups(*entry);
      const int64_t total = monitor.report().counters["unmatched_changes"];
      if (std::exchange(unmatched, total) < total) outcome.unmatched.push_back(sample_of(*entry) + 1);
    }
    drop_refused();
    std::set<std::string, std::less<>> keys{Values(config.settings).text("source.id.property")};
    for (const Lookup& lookup : outcome.lookups) keys.insert(lookup.keys.begin(), lookup.keys.end());
    for (const Lookup& lookup : swept_) outcome.lookups.erase(lookup);
    outcome.graph.emplace(memory, std::move(keys));
  }

  void explain() {
    session_.outcome.statements.clear();
    for (size_t number = 0; number < plan_.sinks.size(); ++number) {
      const Instance sink(plan_.sinks[number], session_.monitor);
      const auto slot = sink.table<graft_sink>().explain;
      if (slot == nullptr) {
        session_.note(fmt::format("The sink {} does not say what it would send.", sink.plugin().name()));
        continue;
      }
      std::vector<const Entry*> own = entries_;
      std::erase_if(own, [&](const Entry* entry) { return sink_of(*entry) != number; });
      for (const auto part : std::span(own) | std::views::chunk(plan_.batch_max_records)) {
        offer(part, [&](CallFrame& call, const Batch& batch) {
          Text sent{};
          call.check(slot(sink.self(), call.raw(), &batch, &sent));
          if (call.rejections.empty() && sent.size > 0) {
            session_.outcome.statements.push_back({sink.plugin().name(), std::string(view(sent))});
          }
        });
      }
    }
    drop_refused();
  }

  Session& session_;
  const SinkPlan& plan_;
  BatchBuilder builder_;
  ArenaStorage storage_;
  std::vector<Partition> partitions_;
  std::vector<std::vector<size_t>> samples_by_offset_;  // for each partition
  std::vector<const Entry*> entries_;                   // those that are still to be written
  std::set<const Entry*> refused_;
  std::set<Lookup> swept_;  // a sink indexes these itself
};

}  // namespace

void preview_sink(Session& session, ConnectorPlan& plan) {
  auto& sink = std::get<SinkPlan>(plan.flow);
  sink.merge_wait = {};
  for (auto& [topic, each] : sink.topics) session.spare_servers(each.chain, true);
  SinkPreview(session, plan).run();
}

}  // namespace graft::core::preview
