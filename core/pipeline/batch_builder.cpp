#include "core/pipeline/batch_builder.hpp"

#include "core/pipeline/cloning.hpp"

namespace graft::core {
namespace {

constexpr size_t chunk_records = 256;
constexpr size_t chunk_bytes = size_t{128} * 1024;

}  // namespace

BatchBuilder::BatchBuilder(const TaskContext& context)
    : clock_(context.clock),
      monitor_(context.monitor),
      merger_(context),
      keeps_bytes_(!context.plan.errors.dead_letter_topic.empty()) {
  for (const auto& [topic, plan] : std::get<SinkPlan>(context.plan.flow).topics) {
    Route& added = routes_.emplace(topic, Route{Chain(plan.chain, context.monitor), {}, 0, plan.sink}).first->second;
    if (!plan.decoder) {
      keeps_only_changes_ = false;
      continue;
    }
    added.traits = added.decoder.emplace(*plan.decoder, context.monitor).traits();
    added.decoder_stage = monitor_.add_stage(label_of(Stage::decoder), plan.decoder->plugin->name());
  }
}

BatchBuilder::Route& BatchBuilder::route(std::string_view topic) {
  const auto found = routes_.find(topic);
  return found != routes_.end() ? found->second : routes_.at("");
}

SinkBatch& BatchBuilder::destination(uint32_t partition) {
  SinkBatch* parcel = merger_.parcel(partition);
  return parcel != nullptr ? *parcel : *batch_;
}

Partition BatchBuilder::partition_for(const TopicPartition& id) {
  const Route& consumed = route(id.topic);
  // A transform may send its records to any topic's decoder.
  const auto is_ordered = [&](const auto& entry) {
    return (entry.second.traits & GRAFT_SOURCE_ORDER) != 0 &&
           (&entry.second == &consumed || consumed.chain.has_transforms());
  };
  return {id, consumed.sink, std::ranges::any_of(routes_, is_ordered)};
}

uint32_t BatchBuilder::traits() const {
  uint32_t shared = ~0U;
  for (const auto& [topic, route] : routes_) shared &= route.traits;
  return shared;
}

void BatchBuilder::add(const Message& message, std::string_view topic, uint32_t partition) {
  pending_.push_back(clone((keeps_bytes_ ? destination(partition).storage : workspace(partition)).arena(), message));
  pending_.back().topic = topic;
  pending_partitions_.push_back(partition);
  pending_bytes_ += bytes_in(message);
}

void BatchBuilder::add_gap(uint32_t partition, int64_t offset) {
  destination(partition).entries.push_back({.message = {.offset = offset}, .partition = partition});
  if (merger_.parcel(partition) != nullptr) merger_.rank_next(partition, {}, {});
}

bool BatchBuilder::is_chunk_full() const { return pending_.size() >= chunk_records || pending_bytes_ >= chunk_bytes; }

void BatchBuilder::decode(bool is_patient, const std::stop_token& stop) {
  while (!pending_.empty()) {
    const std::string_view topic = pending_.front().topic;
    const uint32_t partition = pending_partitions_.front();
    const auto count = std::ranges::find_if(pending_partitions_, [&](uint32_t each) { return each != partition; }) -
                       pending_partitions_.begin();
    const ArenaStorage::Mark mark = workspace(partition).mark();
    try {
      decode_run(route(topic), count, is_patient, stop);
    } catch (const Error&) {
      // Or an outage of hours would pile up its attempts.
      workspace(partition).rewind(mark);
      throw;
    }
    pending_.erase(pending_.begin(), pending_.begin() + count);
    pending_partitions_.erase(pending_partitions_.begin(), pending_partitions_.begin() + count);
  }
  pending_bytes_ = 0;
  scratch_.rewind({});
}

void BatchBuilder::decode_run(Route& consumed, size_t count, bool is_patient, const std::stop_token& stop) {
  Pass pass(workspace(pending_partitions_.front()).arena(), count, is_patient, stop, &monitor_);
  consumed.chain.read(pass, std::span(pending_).first(count), flow_);
  const std::vector<Record>& records = flow_.records;
  items_.assign(records.size(), {});
  traits_.resize(records.size());
  orders_.assign(records.size(), {});
  for (size_t first = 0, end = 0; first < records.size(); first = end) {
    const std::string_view topic = view(records[first].topic);
    while (end < records.size() && view(records[end].topic) == topic) ++end;
    decode_records(pass, route(topic), first, end - first);
  }
  commit_run(pass, count);
  pass.finish();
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
  size_t change_count = 0;
  const auto decode = [&](CallFrame& call, size_t first, size_t count) {
    graft_changes outputs{};
    call.check(
        decoder.table<graft_decoder>().decode(decoder.self(), call.raw(), flow_.slice(start + first, count), &outputs));
    if (outputs.orders != nullptr) std::copy_n(outputs.orders, count, &orders_[start + first]);
    size_t previous = 0;
    for (const Change& change : std::span(outputs.items, outputs.count)) {
      require_input(decoder, change.record, previous, count);
      previous = change.record;
      Item& item = items_[start + first + change.record];
      if (item.change_count++ == 0) item.changes = &change;
    }
    change_count += outputs.count;
  };
  pass.measure(routed.decoder_stage, size, [&] {
    pass.run(Stage::decoder, decoder, origins, std::ref(decode));
    return change_count;
  });
  for (size_t index = start; index < start + size && flow_.origins[index] < pass.sampler().count(); ++index) {
    if (pass.failure_of(flow_.origins[index]) != nullptr) continue;
    pass.sampler().take_changes(flow_.origins[index], flow_.records[index], changes(items_[index]));
  }
}

void BatchBuilder::commit_run(const Pass& pass, size_t count) {
  const uint32_t partition = pending_partitions_.front();
  SinkBatch& batch = destination(partition);
  const Millis now = clock_.now();
  ChangeCloner cloner(batch.storage.arena());
  size_t record = 0;
  for (uint32_t origin = 0; origin < count; ++origin) {
    Entry& entry = batch.entries.emplace_back(pending_[origin], partition, batch.items.size());
    if (const Failure* failure = pass.failure_of(origin)) entry.bad = std::make_unique<BadRecord>(*failure);
    if (&batch != batch_.get()) {
      const bool has_order = !entry.bad && record < items_.size() && flow_.origins[record] == origin;
      merger_.rank_next(partition, has_order ? orders_[record] : graft_order{}, now);
    }
    for (; record < items_.size() && flow_.origins[record] == origin; ++record) {
      Item item = items_[record];
      if (entry.bad || (item.record == nullptr && item.change_count == 0)) continue;
      if (keeps_only_changes_) item.changes = cloner.clone(changes(item)).data();
      item.offset = entry.message.offset;
      batch.items.push_back(item);
      ++entry.item_count;
      entry.converges = entry.converges && (traits_[record] & GRAFT_CONVERGES) != 0;
    }
  }
}

void BatchBuilder::swap(std::unique_ptr<SinkBatch>& written) {
  batch_.swap(written);
  batch_->clear();
}

void BatchBuilder::reset(std::span<const Partition> partitions) {
  merger_.reset(partitions);
  batch_->clear();
  scratch_.reset();
  pending_.clear();
  pending_partitions_.clear();
  pending_bytes_ = 0;
}

}  // namespace graft::core
