#include "core/pipeline/source_task.hpp"

namespace graft::core {
namespace {

constexpr Millis idle_wait(100);
// While Kafka owes receipts, the source should hear of them soon.
constexpr Millis busy_wait(5);

}  // namespace

SourceTask::SourceTask(const TaskContext& context, std::unique_ptr<Producer> producer,
                       std::shared_ptr<OffsetStore> offsets, Millis flush_interval)
    : context_(context),
      plan_(std::get<SourcePlan>(context.plan.flow)),
      producer_(std::move(producer)),
      store_(std::move(offsets)),
      flush_interval_(flush_interval),
      source_(plan_.source, context.monitor),
      source_stage_(context.monitor.add_stage("source", source_.plugin().name())),
      producer_stage_(context.monitor.add_stage(label_of(Stage::produce), "kafka")),
      chain_(plan_.chain, context.monitor),
      policy_(context, nullptr),
      poll_backoff_(context, Waiter::output, source_stage_) {}

void SourceTask::step(std::stop_token stop) {
  if (!is_paused_) {
    if (!is_open_) open(stop);
    poll(stop);
  }
  collect_receipts(is_paused_ ? idle_wait : Millis(0));
  tell_source(stop);
  if (context_.clock.now() >= flush_due_) store_offsets(stop);
}

void SourceTask::set_paused(bool paused) {
  is_paused_ = paused;
  if (paused) drain();
}

void SourceTask::close() { drain(); }

void SourceTask::open(const std::stop_token& stop) {
  if (const auto open = source_.table<graft_source>().open) {
    Backoff(context_, Waiter::output, source_stage_).persist(stop, [&] {
      storage_.reset();
      std::vector<graft_source_offset> stored;
      for (const auto& [partition, offset] : store_->load(stop)) {
        stored.push_back({offset_from_json(storage_.arena(), partition), offset_from_json(storage_.arena(), offset)});
      }
      CallFrame call(storage_.arena(), stop);
      call.check(open(source_.self(), call.raw(), stored.data(), stored.size()));
    });
  }
  is_open_ = true;
}

void SourceTask::poll(const std::stop_token& stop) {
  const Millis wait = deliveries_.empty() ? idle_wait : busy_wait;
  graft_poll polled{sizeof(graft_poll), static_cast<int32_t>(wait.count())};
  // A busy source would have the system clear the same memory again for each batch.
  context_.clock.now() < busy_until_ ? storage_.rewind({}) : storage_.reset();
  CallFrame call(storage_.arena(), stop);
  try {
    call.check(source_.table<graft_source>().poll(source_.self(), call.raw(), &polled));
    poll_backoff_.reset();
  } catch (const Error& error) {
    if (!poll_backoff_.may_pass(error)) throw;
    // The next step tries again, so that receipts are collected and a pause is obeyed meanwhile.
    poll_backoff_.wait_after(error, stop);
    return;
  }
  // A poll that was slow to return may belong to a task that has been replaced.
  if (stop.stop_requested() || (polled.records.count == 0 && polled.offset_count == 0)) return;

  busy_until_ = context_.clock.now() + Millis(1000);
  Delivery& delivery = deliveries_.emplace_back();
  delivery.records = polled.records.count;
  for (const auto& [partition, offset] : std::span(polled.offsets, polled.offset_count)) {
    delivery.offsets[offset_to_json(partition)] = offset_to_json(offset);
  }
  context_.monitor.count("records_read", static_cast<int64_t>(polled.records.count));
  const graft_records accepted = without_rejected(polled.records, call.rejections, stop);
  context_.monitor.count(source_stage_, {.in = static_cast<int64_t>(polled.records.count),
                                         .out = static_cast<int64_t>(accepted.count),
                                         .errors = static_cast<int64_t>(polled.records.count - accepted.count)});
  deliver(accepted, stop);
  delivery.is_sent = true;
}

graft_records SourceTask::without_rejected(graft_records records, const std::vector<Rejection>& rejections,
                                           const std::stop_token& stop) {
  if (rejections.empty()) return records;
  std::vector<bool> is_rejected(records.count);
  for (const Rejection& rejection : rejections) {
    require_input(source_, rejection.index, 0, records.count);
    is_rejected[rejection.index] = true;
    policy_.report({view(records.items[rejection.index].topic)},
                   {Stage::source, source_.plugin().name(), rejection.message}, stop);
  }
  const auto kept = storage_.arena().allocate<Record>(records.count);
  size_t count = 0;
  for (size_t index = 0; index < records.count; ++index) {
    if (!is_rejected[index]) kept[count++] = records.items[index];
  }
  return {kept.data(), count};
}

void SourceTask::deliver(graft_records records, const std::stop_token& stop) {
  const ArenaStorage::Mark mark = storage_.mark();
  Backoff backoff(context_, Waiter::chain);
  Flow flow;
  std::optional<Pass> pass;
  std::vector<Message> messages;
  for (;;) {
    storage_.rewind(mark);
    flow.clear();
    for (const Record& record : std::span(records.items, records.count)) flow.add(record, flow.records.size());
    try {
      messages = chain_.write(
          pass.emplace(storage_.arena(), records.count, backoff.is_patient(), stop, &context_.monitor), flow);
      pass->finish();
      break;
    } catch (const Error& error) {
      if (error.status() != GRAFT_RETRY && error.status() != GRAFT_FLAKY) throw;
      backoff.wait_after(error, stop);
    }
  }
  backoff.reset();

  std::string_view last_topic;
  for (const Message& message : messages) {
    if (message.topic != last_topic) prepare_topic(last_topic = message.topic, stop);
  }
  for (uint32_t origin = 0; origin < records.count; ++origin) {
    if (const Failure* failure = pass->failure_of(origin))
      policy_.report({view(records.items[origin].topic)}, *failure, stop);
  }
  context_.monitor.count(producer_stage_, {.in = std::ssize(messages)});
  if (!source_.plugin().has(GRAFT_ATOMIC_POLLS) && !store_->joins_transactions()) {
    for (const Message& message : messages) send(message, stop);
  } else {
    send_atomically(std::move(messages), stop);
  }
}

void SourceTask::send_atomically(std::vector<Message> messages, const std::stop_token& stop) {
  while (!messages.empty()) {
    const auto send = [&] { return producer_->send_atomically(messages, stop); };
    const std::optional<Receipt> refused = store_->joins_transactions()
                                               ? send_with_offsets(messages, deliveries_.back().offsets, stop)
                                               : Backoff(context_, Waiter::output, producer_stage_).persist(stop, send);
    if (!refused) {
      if (store_->joins_transactions()) deliveries_.back().offsets.clear();
      count_written(std::ssize(messages));
      return;
    }
    report(*refused);
    messages.erase(messages.begin() + static_cast<ptrdiff_t>(refused->ticket));
  }
}

void SourceTask::count_written(int64_t records) {
  context_.monitor.count("records_written", records);
  context_.monitor.count(producer_stage_, {.out = records});
}

// It is not tried again: only a new life of the task, which reads the offsets back, can know whether it was committed.
std::optional<Receipt> SourceTask::send_with_offsets(std::vector<Message> messages, const SourceOffsets& offsets,
                                                     const std::stop_token& stop) {
  SourceOffsets all = offsets;
  all.insert(unstored_.begin(), unstored_.end());
  const std::vector<OffsetRecord> records = store_->records_for(all);
  const size_t data_count = messages.size();
  for (const auto& [topic, key, value] : records) messages.push_back({topic, 0, -1, -1, text(key), text(value)});
  std::optional<Receipt> refused = producer_->send_atomically(messages, stop);
  if (refused && refused->ticket >= data_count) throw fatal(refused->error);
  if (!refused) unstored_.clear();
  return refused;
}

void SourceTask::report(const Receipt& refused) {
  context_.monitor.count(producer_stage_, {.errors = 1});
  policy_.report({refused.topic}, {Stage::produce, "of Kafka", refused.error}, {});
}

void SourceTask::send(const Message& message, const std::stop_token& stop) {
  while (!producer_->send(message, first_ticket_ + deliveries_.size() - 1)) {
    if (stop.stop_requested()) throw cancelled();
    collect_receipts(idle_wait);
  }
  ++deliveries_.back().unacknowledged;
}

void SourceTask::prepare_topic(std::string_view topic, const std::stop_token& stop) {
  context_.monitor.note_topic(topic);
  if (prepared_topics_.contains(topic)) return;
  const auto matches = [&](const Regex& pattern) { return pattern.matches(topic); };
  const auto group = std::ranges::find_if(plan_.topic_groups, [&](const TopicGroup& each) {
    return std::ranges::any_of(each.included, matches) && std::ranges::none_of(each.excluded, matches);
  });
  if (group != plan_.topic_groups.end()) {
    Backoff(context_, Waiter::output).persist(stop, [&] {
      producer_->create_if_missing(std::string(topic), group->spec, stop);
    });
  }
  prepared_topics_.emplace(topic);
}

void SourceTask::collect_receipts(Millis timeout) {
  int64_t written = 0;
  for (const Receipt& receipt : producer_->receipts(timeout)) {
    // A receipt that fails the task leaves its delivery open for good, so no offset passes it.
    if (receipt.status == GRAFT_OK) {
      ++written;
    } else if (receipt.status != GRAFT_BAD_RECORD) {
      throw Error(receipt.status, receipt.error);
    } else {
      report(receipt);
    }
    --deliveries_.at(receipt.ticket - first_ticket_).unacknowledged;
  }
  if (written > 0) count_written(written);

  for (; !deliveries_.empty() && deliveries_.front().is_sent && deliveries_.front().unacknowledged == 0;
       ++first_ticket_) {
    acknowledged_records_ += deliveries_.front().records;
    if (const auto records = static_cast<int64_t>(deliveries_.front().records); records > 0) {
      context_.monitor.count_done(records);
      context_.monitor.note_batch(records, deliveries_.front().since_poll.nanoseconds());
    }
    for (auto& [partition, offset] : deliveries_.front().offsets) unstored_[partition] = std::move(offset);
    deliveries_.pop_front();
  }
}

void SourceTask::tell_source(const std::stop_token& stop) {
  const auto acknowledged = source_.table<graft_source>().acknowledged;
  if (acknowledged == nullptr || told_records_ == acknowledged_records_) return;
  Backoff(context_, Waiter::output).persist(stop, [&] {
    storage_.rewind({});
    CallFrame call(storage_.arena(), stop);
    call.check(acknowledged(source_.self(), call.raw(), acknowledged_records_));
  });
  told_records_ = acknowledged_records_;
}

void SourceTask::drain() {
  const Millis deadline = context_.clock.now() + Millis(3000);
  const auto is_owed = [](const Delivery& delivery) { return delivery.unacknowledged > 0; };
  do {
    collect_receipts(busy_wait);
  } while (std::ranges::any_of(deliveries_, is_owed) && context_.clock.now() < deadline);
  // With transactions, only offsets that came without records are left, and those can be reached again.
  if (!store_->joins_transactions()) store_offsets({});
}

void SourceTask::store_offsets(const std::stop_token& stop) {
  if (unstored_.empty() || is_disowned_) return;
  if (store_->joins_transactions()) {
    send_with_offsets({}, {}, stop);
  } else {
    store_->store(unstored_);
  }
  unstored_.clear();
  flush_due_ = context_.clock.now() + flush_interval_;
}

}  // namespace graft::core
