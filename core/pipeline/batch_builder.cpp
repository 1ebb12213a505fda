#include "core/pipeline/batch_builder.hpp"

#include "core/pipeline/cloning.hpp"

namespace graft::core {
namespace {

constexpr size_t chunk_records = 256;
constexpr size_t chunk_bytes = size_t{128} * 1024;

}  // namespace

BatchBuilder::BatchBuilder(const TaskContext& context) : keeps_bytes_(!context.plan.errors.dead_letter_topic.empty()) {
  for (const auto& [topic, plan] : std::get<SinkPlan>(context.plan.flow).topics) {
    Route& added = routes_.emplace(topic, Route{Chain(plan.chain, context.monitor), {}, 0, plan.sink}).first->second;
    if (!plan.decoder) {
      keeps_only_changes_ = false;
      continue;
    }
    const Instance& decoder = added.decoder.emplace(*plan.decoder, context.monitor);
    if (const auto traits = decoder.table<graft_decoder>().traits) added.traits = traits(decoder.self());
  }
}

BatchBuilder::Route& BatchBuilder::route(std::string_view topic) {
  const auto found = routes_.find(topic);
  return found != routes_.end() ? found->second : routes_.at("");
}

uint32_t BatchBuilder::traits() const {
  uint32_t shared = ~0U;
  for (const auto& [topic, route] : routes_) shared &= route.traits;
  return shared;
}

void BatchBuilder::add(const Message& message, std::string_view topic, uint32_t partition) {
  pending_.push_back(clone(keeps_bytes_ ? batch_->storage.arena() : workspace().arena(), message));
  pending_.back().topic = topic;
  pending_partitions_.push_back(partition);
  pending_bytes_ += message.key.size + message.value.size;
}

void BatchBuilder::add_gap(uint32_t partition, int64_t offset) {
  batch_->entries.push_back({.message = {.offset = offset}, .partition = partition});
}

bool BatchBuilder::is_chunk_full() const { return pending_.size() >= chunk_records || pending_bytes_ >= chunk_bytes; }

void BatchBuilder::decode(bool is_patient, const std::stop_token& stop) {
  while (!pending_.empty()) {
    const std::string_view topic = pending_.front().topic;
    const auto end = std::ranges::find_if(pending_, [&](const Message& message) { return message.topic != topic; });
    const auto count = end - pending_.begin();
    const ArenaStorage::Mark mark = workspace().mark();
    try {
      decode_run(route(topic), count, is_patient, stop);
    } catch (const Error&) {
      // Or an outage of hours would pile up its attempts.
      workspace().rewind(mark);
      throw;
    }
    pending_.erase(pending_.begin(), end);
    pending_partitions_.erase(pending_partitions_.begin(), pending_partitions_.begin() + count);
  }
  pending_bytes_ = 0;
  scratch_.rewind({});
}

void BatchBuilder::decode_run(Route& consumed, size_t count, bool is_patient, const std::stop_token& stop) {
  Pass pass(workspace().arena(), count, is_patient, stop);
  consumed.chain.read(pass, std::span(pending_).first(count), flow_);
  const std::vector<Record>& records = flow_.records;
  items_.assign(records.size(), {});
  traits_.resize(records.size());
  for (size_t first = 0, end = 0; first < records.size(); first = end) {
    const std::string_view topic = view(records[first].topic);
    while (end < records.size() && view(records[end].topic) == topic) ++end;
    decode_records(pass, route(topic), first, end - first);
  }
  commit_run(pass, count);
}

void BatchBuilder::decode_records(Pass& pass, const Route& routed, size_t start, size_t size) {
  std::ranges::fill(std::span(traits_).subspan(start, size), routed.traits);
  if (!routed.decoder) {
    for (size_t index = start; index < start + size; ++index)
      items_[index].record = pass.arena().make(flow_.records[index]);
    return;
  }
  const Instance& decoder = *routed.decoder;
  const auto origins = std::span(flow_.origins).subspan(start, size);
  pass.run(Stage::decoder, decoder, origins, [&](CallFrame& call, size_t first, size_t count) {
    graft_changes outputs{};
    call.check(
        decoder.table<graft_decoder>().decode(decoder.self(), call.raw(), flow_.slice(start + first, count), &outputs));
    size_t previous = 0;
    for (const Change& change : std::span(outputs.items, outputs.count)) {
      require_input(decoder, change.record, previous, count);
      previous = change.record;
      Item& item = items_[start + first + change.record];
      if (item.change_count++ == 0) item.changes = &change;
    }
  });
}

void BatchBuilder::commit_run(const Pass& pass, size_t count) {
  ChangeCloner cloner(batch_->storage.arena());
  size_t record = 0;
  for (uint32_t origin = 0; origin < count; ++origin) {
    Entry& entry = batch_->entries.emplace_back(pending_[origin], pending_partitions_[origin], batch_->items.size());
    if (const Failure* failure = pass.failure_of(origin)) entry.bad = std::make_unique<BadRecord>(*failure);
    for (; record < items_.size() && flow_.origins[record] == origin; ++record) {
      Item item = items_[record];
      if (entry.bad || (item.record == nullptr && item.change_count == 0)) continue;
      if (keeps_only_changes_) item.changes = cloner.clone(changes(item)).data();
      item.offset = entry.message.offset;
      batch_->items.push_back(item);
      ++entry.item_count;
      entry.converges = entry.converges && (traits_[record] & GRAFT_CONVERGES) != 0;
    }
  }
}

void BatchBuilder::swap(std::unique_ptr<SinkBatch>& written) {
  batch_.swap(written);
  batch_->clear();
}

void BatchBuilder::clear() {
  batch_->clear();
  scratch_.reset();
  pending_.clear();
  pending_partitions_.clear();
  pending_bytes_ = 0;
}

}  // namespace graft::core
