#include "core/verify/expectation.hpp"

#include <fmt/format.h>
#include <graft/abi_inspector.h>

#include "core/plugin/value_text.hpp"
#include "core/verify/element.hpp"

namespace graft::core {
namespace {

constexpr std::string_view needs_source_ids =
    "only a copy that knows each element by its id in the source can be compared";

PluginConfig inspector_for(const Registry& registry, uint32_t kind, const PluginConfig& inspected) {
  const Plugin& plugin = *inspected.plugin;
  const Plugin* inspector = registry.find(kind, plugin.name());
  if (inspector == nullptr || (kind == GRAFT_SINK_INSPECTOR && plugin.table<graft_sink>().scan == nullptr)) {
    throw fatal(fmt::format("cannot verify: the {} \"{}\" has no way to read its graph back",
                            kind_name(plugin.declaration.kind), plugin.name()));
  }
  return {inspector, inspected.settings};
}

const PluginConfig& only_sink(const SinkPlan& plan) {
  if (plan.sinks.size() > 1) throw fatal("cannot verify: the sink connector's topics go to differently set sinks");
  return plan.sinks.front();
}

// The registry has checked that the one function is there.
template <class Table>
const Table& table_of(const Instance& inspector) {
  return *static_cast<const Table*>(inspector.plugin().declaration.functions);
}

bool is_by_source_id(const Change& change) {
  return change.identity.by == GRAFT_BY_SOURCE_ID &&
         std::ranges::all_of(ends(change), [](const End& end) { return end.node.by == GRAFT_BY_SOURCE_ID; });
}

// Calls `action(first, count)` for each stretch of neighbours that have one topic.
void for_each_topic(const auto& all, const auto& topic_of, const auto& action) {
  for (size_t first = 0, end = 0; first < all.size(); first = end) {
    while (end < all.size() && topic_of(all[end]) == topic_of(all[first])) ++end;
    action(first, end - first);
  }
}

}  // namespace

Expectation::Expectation(const Registry& registry, const SourcePlan& source, Monitor& source_monitor,
                         const SinkPlan& sink, Monitor& sink_monitor)
    : subscription_(sink.subscription),
      source_(inspector_for(registry, GRAFT_SOURCE_INSPECTOR, source.source), source_monitor),
      sink_(inspector_for(registry, GRAFT_SINK_INSPECTOR, only_sink(sink)), sink_monitor),
      source_chain_(source.chain, source_monitor) {
  bool has_copy = false;
  for (const auto& [topic, plan] : sink.topics) {
    Route& added = routes_.emplace(topic, Route{Chain(plan.chain, sink_monitor), {}}).first->second;
    if (plan.decoder) has_copy |= (added.decoder.emplace(*plan.decoder, sink_monitor).traits() & GRAFT_CONVERGES) != 0;
  }
  if (!has_copy) throw fatal(fmt::format("cannot verify this sink connector: {}", needs_source_ids));
}

Expectation::Route& Expectation::route(std::string_view topic) {
  const auto found = routes_.find(topic);
  return found != routes_.end() ? found->second : routes_.at("");
}

bool Expectation::is_consumed(std::string_view topic) const {
  return subscription_.pattern ? subscription_.pattern->matches(topic)
                               : std::ranges::contains(subscription_.topics, topic);
}

void Expectation::read_page(CallFrame& call, Text& cursor, Sorter& rows) {
  graft_records page{};
  call.check(table_of<graft_source_inspector>(source_).describe(source_.self(), call.raw(), &cursor, &page));
  page_ = {page.items, page.count};
  page_rows_.clear();

  const Arena arena(call.raw()->arena);
  Pass pass(arena, page.count, false, {});
  Flow flow;
  for (const Record& record : page_) flow.add(record, flow.records.size());
  const std::vector<Message> messages = source_chain_.write(pass, flow);
  has_dropped_ |= messages.size() < page.count;
  for (uint32_t origin = 0; origin < page.count; ++origin) {
    if (const Failure* failure = pass.failure_of(origin)) refuse(origin, *failure);
  }
  for_each_topic(messages, std::mem_fn(&Message::topic), [&](size_t first, size_t count) {
    const bool is_read = is_consumed(messages[first].topic);
    (is_read ? consumed_ : unconsumed_) += static_cast<int64_t>(count);
    if (is_read) {
      consume(arena, std::span(messages).subspan(first, count), std::span(flow.origins).subspan(first, count));
    } else {
      unconsumed_topic_ = messages[first].topic;
      has_dropped_ = true;
    }
  });
  for (const std::string& row : page_rows_) rows.add(row);
}

void Expectation::consume(Arena arena, std::span<const Message> messages, std::span<const uint32_t> origins) {
  Pass pass(arena, messages.size(), false, {});
  Flow flow;
  route(messages.front().topic).chain.read(pass, messages, flow);
  has_dropped_ |= flow.records.size() < messages.size();
  changes_.clear();
  change_origins_.clear();
  for_each_topic(
      flow.records, [](const Record& record) { return view(record.topic); },
      [&](size_t first, size_t count) { decode(pass, flow, first, count); });

  const auto stored = arena.allocate<Change>(changes_.size());
  pass.run(Stage::sink, sink_, change_origins_, [&](CallFrame& call, size_t first, size_t count) {
    call.check(table_of<graft_sink_inspector>(sink_).predict(sink_.self(), call.raw(), &changes_[first], count,
                                                             &stored[first]));
  });
  for (uint32_t index = 0; index < messages.size(); ++index) {
    if (const Failure* failure = pass.failure_of(index)) refuse(origins[index], *failure);
  }
  for (size_t index = 0; index < changes_.size(); ++index) {
    if (pass.failure_of(change_origins_[index]) == nullptr) expect(changes_[index], stored[index]);
  }
}

void Expectation::decode(Pass& pass, const Flow& flow, size_t start, size_t size) {
  const std::string_view topic = view(flow.records[start].topic);
  const auto unfit = [&] {
    return fatal(fmt::format("the topic {} is not copied as it is, and {}", topic, needs_source_ids));
  };
  const std::optional<Instance>& decoder = route(topic).decoder;
  if (!decoder || (decoder->traits() & GRAFT_CONVERGES) == 0) throw unfit();
  const auto origins = std::span(flow.origins).subspan(start, size);
  pass.run(Stage::decoder, *decoder, origins, [&](CallFrame& call, size_t first, size_t count) {
    graft_changes outputs{};
    call.check(decoder->table<graft_decoder>().decode(decoder->self(), call.raw(), flow.slice(start + first, count),
                                                      &outputs));
    for (const Change& change : std::span(outputs.items, outputs.count)) {
      require_input(*decoder, change.record, 0, count);
      if (change.operation > GRAFT_MERGE || !is_by_source_id(change)) throw unfit();
      changes_.push_back(change);
      change_origins_.push_back(origins[first + change.record]);
    }
  });
}

void Expectation::expect(const Change& change, const Change& stored) {
  const auto spares = [&](uint16_t flag) { return change.operation == GRAFT_MERGE && (change.flags & flag) == 0; };
  page_rows_.push_back(element_row(stored, {spares(GRAFT_REPLACE_LABELS), spares(GRAFT_REPLACE_PROPERTIES)}));
  // A relationship brings its ends with it, also those whose own records never arrive.
  for (size_t side = 0; has_dropped_ && side < ends(stored).size(); ++side) {
    Identity node = stored.ends[side].node;
    node.label_count = 0;
    page_rows_.push_back(element_row(node_change(GRAFT_CREATE, node), {true, true}));
  }
}

void Expectation::refuse(uint32_t origin, const Failure& failure) {
  const Value& key = page_[origin].key;
  std::string name;
  key.kind == GRAFT_STRING ? void(name = view(key)) : append_value(name, key);
  page_rows_.push_back(refusal_row(name, fmt::format("{}: {}", failure.plugin, failure.message)));
  has_dropped_ = true;
}

void Expectation::check_topics_meet() const {
  if (consumed_ == 0 && unconsumed_ > 0) {
    throw fatal(
        fmt::format("cannot verify: the sink reads none of the source's topics, such as {}", unconsumed_topic_));
  }
}

}  // namespace graft::core
