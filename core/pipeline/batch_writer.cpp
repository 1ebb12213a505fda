#include "core/pipeline/batch_writer.hpp"

namespace graft::core {

BatchWriter::BatchWriter(const TaskContext& context, std::unique_ptr<Producer> dead_letters)
    : context_(context),
      policy_(context, std::move(dead_letters)),
      sizer_(std::get<SinkPlan>(context.plan.flow).batch_max_records) {
  for (const PluginConfig& sink : std::get<SinkPlan>(context.plan.flow).sinks) {
    sinks_.emplace_back(sink, context.monitor);
    stages_.push_back(context.monitor.add_stage(label_of(Stage::sink), sink.plugin->name()));
  }
}

void BatchWriter::open(uint32_t traits, const Interruption& interruption) {
  for (const Instance& sink : sinks_) {
    const auto open = sink.table<graft_sink>().open;
    if (open == nullptr) continue;
    Backoff(context_, Waiter::output, stages_[&sink - sinks_.data()]).persist(interruption.soon, [&] {
      call_storage_.reset();
      CallFrame call(call_storage_.arena(), interruption.now);
      call.check(open(sink.self(), call.raw(), traits));
    });
  }
  policy_.open(interruption.soon);
}

void BatchWriter::write(SinkBatch& batch, std::span<Partition> partitions, const Interruption& interruption) {
  for (size_t sink = 0; sink < sinks_.size(); ++sink) settle({batch, partitions, sink, interruption}, batch.entries);
}

void BatchWriter::settle(const Job& job, std::span<Entry> entries) {
  while (!entries.empty()) {
    // Equal parts, so that a batch just over the limit leaves no crumb.
    const size_t parts = (entries.size() + sizer_.limit() - 1) / sizer_.limit();
    const size_t size = (entries.size() + parts - 1) / parts;
    settle_whole(job, entries.first(size));
    entries = entries.subspan(size);
  }
}

void BatchWriter::settle_whole(const Job& job, std::span<Entry> entries) {
  Backoff backoff(context_, Waiter::output, stages_[job.sink]);
  for (;;) {
    if (job.interruption.soon.stop_requested()) throw cancelled();
    report_bad_records(job, entries);
    gather(job, entries);
    try {
      const std::vector<Rejection> rejections = items_.empty() ? std::vector<Rejection>() : send(job);
      if (rejections.empty()) {
        advance(job, entries);
        return;
      }
      for (const auto& [index, status, message] : rejections) {
        require_input(sinks_[job.sink], index, 0, items_.size());
        if (status != GRAFT_BAD_RECORD && backoff.is_patient()) throw flaky(message);
        blame(job, *owners_[index], message);
      }
    } catch (const Error& error) {
      const graft_status status = error.status();
      if (status == GRAFT_FATAL || status == GRAFT_FENCED || status == GRAFT_CANCELLED) throw;
      // A sink that commits a large batch in parts meets a conflict now and then, and is no nearer to an outage for it.
      if (std::ranges::any_of(spans_, [](const Span& span) { return span.reached > span.expected; })) backoff.reset();
      const bool is_one_record = owners_.front() == owners_.back();
      if (status != GRAFT_RETRY && !is_one_record) {
        if (status == GRAFT_TOO_LARGE) shrink(entries.size(), error);
        backoff.reset();
        settle(job, entries.first(entries.size() / 2));
        settle(job, entries.subspan(entries.size() / 2));
        return;
      }
      if (status == GRAFT_RETRY || (status != GRAFT_BAD_RECORD && backoff.is_patient())) {
        backoff.wait_after(error, job.interruption.soon);
      } else {
        blame(job, *owners_.front(), error.what());
      }
    }
  }
}

void BatchWriter::shrink(size_t records, const Error& cause) {
  sizer_.refused(records);
  context_.monitor.count("batches_too_large");
  context_.monitor.log(Level::info,
                       "Batches shrink to " + std::to_string(sizer_.limit()) + " records: " + cause.what());
}

void BatchWriter::report_bad_records(const Job& job, std::span<Entry> entries) {
  for (Entry& entry : entries) {
    if (!entry.bad || entry.bad->is_reported || !job.is_due(entry)) continue;
    // The task is about to fail, and must stop exactly at the bad record.
    if (!policy_.tolerates()) settle(job, entries.first(&entry - entries.data()));
    policy_.report(entry.message, entry.bad->failure, job.interruption.soon);
    entry.bad->is_reported = true;
  }
  policy_.await_dead_letters(job.interruption.now);
}

void BatchWriter::gather(const Job& job, std::span<Entry> entries) {
  constexpr uint32_t none = UINT32_MAX;
  std::vector<uint32_t> span_of(job.partitions.size(), none);
  items_.clear();
  owners_.clear();
  spans_.clear();
  span_partitions_.clear();
  converges_ = true;
  for (Entry& entry : entries) {
    if (!job.is_due(entry)) continue;
    uint32_t& span = span_of[entry.partition];
    if (!entry.bad && entry.item_count > 0) {
      if (span == none) {
        const Partition& partition = job.partitions[entry.partition];
        span = spans_.size();
        spans_.push_back({text(partition.id.topic), partition.id.partition, partition.epoch, partition.stored});
        span_partitions_.push_back(entry.partition);
      }
      for (const Item& item : std::span(job.batch.items).subspan(entry.first_item, entry.item_count)) {
        items_.emplace_back(item).span = span;
        owners_.push_back(&entry);
      }
      converges_ = converges_ && entry.converges;
    }
    if (span != none) spans_[span].next = entry.message.offset + 1;
  }
}

std::vector<Rejection> BatchWriter::send(const Job& job) {
  const Instance& sink = sinks_[job.sink];
  const Batch batch{sizeof(Batch), converges_ ? uint32_t{GRAFT_CONVERGES} : 0U,
                    items_.data(), items_.size(),
                    spans_.data(), spans_.size()};
  call_storage_.reset();
  CallFrame call(call_storage_.arena(), job.interruption.now);
  const Millis start = context_.clock.now();
  last_called_ = start;
  const Stopwatch watch;
  const graft_status status = sink.table<graft_sink>().write(sink.self(), call.raw(), &batch);
  const int64_t nanoseconds = watch.nanoseconds();
  const bool is_written = status == GRAFT_OK && call.rejections.empty();

  for (size_t index = 0; index < spans_.size(); ++index) {
    Span& span = spans_[index];
    span.reached = is_written ? span.next : std::min(span.reached, span.next);
    Partition& partition = job.partitions[span_partitions_[index]];
    if (span.reached > partition.done) partition.done = partition.stored = span.reached;
  }
  int64_t records = 0;
  for (size_t index = 0; index < items_.size(); ++index) {
    const bool starts_record = index == 0 || owners_[index] != owners_[index - 1];
    if (starts_record && items_[index].offset < spans_[items_[index].span].reached) ++records;
  }
  if (records > 0) context_.monitor.count("records_written", records);
  context_.monitor.count(stages_[job.sink], {.in = records, .out = records, .nanoseconds = nanoseconds});
  if (is_written) context_.monitor.note_batch(records, nanoseconds);
  if (is_written) sizer_.written(records, context_.clock.now() - start);
  call.check(status);
  return std::move(call.rejections);
}

void BatchWriter::blame(const Job& job, Entry& entry, const std::string& message) {
  if (entry.bad) return;
  entry.bad = std::make_unique<BadRecord>(Failure{Stage::sink, sinks_[job.sink].plugin().name(), message});
  context_.monitor.count(stages_[job.sink], {.in = 1, .errors = 1});
}

void BatchWriter::advance(const Job& job, std::span<const Entry> entries) {
  int64_t records = 0;
  for (const Entry& entry : entries) {
    Partition& partition = job.partitions[entry.partition];
    if (partition.sink != job.sink || entry.message.offset < partition.marked) continue;
    partition.marked = entry.message.offset + 1;
    partition.done = std::max(partition.done, partition.marked);
    if (entry.mark.sequence > 0) partition.mark = entry.mark;
    if (!entry.message.topic.empty()) ++records;
  }
  context_.monitor.count_done(records);
}

}  // namespace graft::core
