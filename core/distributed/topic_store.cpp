#include "core/distributed/topic_store.hpp"

#include <fmt/format.h>

#include <random>

#include "core/base/deadline.hpp"
#include "core/cluster/stored_json.hpp"
#include "core/config/cluster_config.hpp"

namespace graft::core {
namespace {

constexpr Millis reading_patience(5000);
constexpr Millis writing_patience(20'000);

std::string task_name(const std::string& connector, int task) { return fmt::format("{}-{}", connector, task); }

std::string object_of(const std::function<void(JsonWriter&)>& write_members) {
  JsonWriter json;
  json.object([&] { write_members(json); });
  return json.text();
}

}  // namespace

// They are read only when a task starts or an operator asks, so nothing follows their topic in between.
class TopicStore::Offsets final : public OffsetStore {
 public:
  Offsets(TopicStore& store, std::string connector, bool joins)
      : store_(store), topic_(store.storage_.config().offset_topic), connector_(std::move(connector)), joins_(joins) {}

  SourceOffsets load(const std::stop_token& stop) override {
    SourceOffsets offsets;
    auto reader = store_.storage_.follow(topic_, [&](const StorageKey& key, const rapidjson::Value& value) {
      if (key.size() != 3 || key[0] != "offset" || key[1] != connector_) return;
      offsets.erase(key[2]);
      if (!value.IsNull()) offsets.emplace(key[2], required_string(member_of(value, "offset")));
    });
    store_.storage_.catch_up(*reader, topic_, reading_patience, stop);
    reader.reset();
    return offsets;
  }

  void store(const SourceOffsets& changed) override {
    store_.write([&] { return records_for(changed); });
  }

  bool joins_transactions() const override { return joins_; }

  std::vector<OffsetRecord> records_for(const SourceOffsets& changed) const override {
    std::vector<OffsetRecord> records;
    for (const auto& [partition, offset] : changed) {
      const auto write = [&](JsonWriter& json) { json.key("offset").value(offset); };
      records.push_back(
          {topic_, encode_key({"offset", connector_, partition}), offset.empty() ? "" : object_of(write)});
    }
    return records;
  }

 private:
  TopicStore& store_;
  std::string topic_;
  std::string connector_;
  bool joins_;
};

TopicStore::TopicStore(Storage& storage) : storage_(storage) {
  const std::string& topic = storage.config().config_topic;
  reader_ = storage.follow(topic, [this](const StorageKey& key, const rapidjson::Value& value) {
    if (key[0] != "connector") return;
    std::optional<StoredConnector> connector = value.IsNull() ? std::nullopt : std::optional(read_connector(value));
    const std::scoped_lock lock(mutex_);
    latest_.erase(key[1]);
    if (connector) latest_.emplace(key[1], std::move(*connector));
    snapshot_.reset();
  });
  Backoff(storage.context(), Waiter::kafka).persist({}, [&] { storage.catch_up(*reader_, topic, reading_patience); });
  reader_->make_vital();
  try {
    offsets("")->load(Deadline(reading_patience).token());
  } catch (const Error& error) {
    // A transaction that a dead worker left open stays so until its task is taken over, which needs this start.
    if (error.status() == GRAFT_FATAL) throw;
  }
}

// While Kafka is away, requests are answered from what is known, and only now and then does one wait for it.
void TopicStore::catch_up() {
  if (system_clock().now() < catches_up_from_.load()) return;
  try {
    storage_.catch_up(*reader_, storage_.config().config_topic, Millis(2000));
  } catch (const Error&) {
    catches_up_from_ = system_clock().now() + Millis(10'000);
  }
}

std::shared_ptr<const StoredConnectors> TopicStore::connectors() const {
  const std::scoped_lock lock(mutex_);
  if (!snapshot_) snapshot_ = std::make_shared<const StoredConnectors>(latest_);
  return snapshot_;
}

void TopicStore::write(const std::function<std::vector<OffsetRecord>()>& make) {
  const Deadline deadline(writing_patience);
  const std::unique_lock lock(writer_mutex_, writing_patience);
  std::minstd_rand random(std::random_device{}());
  std::string cause = "Kafka does not answer";
  while (lock && !deadline.token().stop_requested()) {
    try {
      if (!writer_) writer_ = storage_.take_over("state", deadline.token());
      const std::vector<OffsetRecord> records = make();
      std::vector<Message> messages;
      for (const auto& [topic, key, value] : records) {
        messages.push_back({topic, 0, -1, -1, text(key), value.empty() ? Text{} : text(value)});
      }
      if (messages.empty()) return;
      if (const auto refused = writer_->send_atomically(messages, deadline.token())) throw fatal(refused->error);
      return;
    } catch (const Error& error) {
      writer_.reset();
      if (error.status() == GRAFT_FATAL) throw;
      if (error.status() != GRAFT_CANCELLED) cause = error.what();
      // Two workers that take the id from each other must not do so in step.
      system_clock().sleep(Millis(random() % 100), deadline.token());
    }
  }
  throw retry(fmt::format("Cannot tell whether the change was stored: {}", cause));
}

void TopicStore::update(const std::string& name, const Change& change) {
  const std::string& topic = storage_.config().config_topic;
  std::optional<std::optional<StoredConnector>> sent;
  write([&]() -> std::vector<OffsetRecord> {
    storage_.catch_up(*reader_, topic, reading_patience);
    const std::optional<StoredConnector> before = find_in(*connectors(), name);
    // The last attempt was committed, though it could not be told.
    if (sent && *sent == before) return {};
    std::optional<StoredConnector> after = before;
    change(after);
    if (after == before) return {};
    sent = after;
    const auto write_value = [&](JsonWriter& json) { write_connector(json, *after); };
    return {{topic, encode_key({"connector", name}), after ? object_of(write_value) : ""}};
  });
  catches_up_from_ = Millis(0);
  catch_up();
}

std::shared_ptr<OffsetStore> TopicStore::offsets(const std::string& connector) {
  return std::make_shared<Offsets>(*this, connector, false);
}

void TopicStore::fence_tasks(const std::string& name, int count, const std::stop_token& stop) {
  for (int task = 0; task < count; ++task) storage_.take_over(task_name(name, task), stop);
}

void TopicStore::fence_sources(const std::string& name, const StoredConnector& connector) {
  fence_tasks(name, std::max(connector.tasks, connector.unfenced_tasks), Deadline(writing_patience).token());
}

StoredConnector TopicStore::require_revision(const std::string& name, int64_t revision, const std::stop_token& stop) {
  storage_.catch_up(*reader_, storage_.config().config_topic, reading_patience, stop);
  const std::optional<StoredConnector> stored = find_in(*connectors(), name);
  if (!stored || stored->revision != revision || stored->target == State::stopped) {
    throw fenced("the connector has changed");
  }
  return *stored;
}

// A new revision may share the work out differently, so its first task fences all the old ones before any starts.
TopicStore::Outlet TopicStore::take_over_source(const TaskContext& context, int64_t revision,
                                                const std::stop_token& stop) {
  if (!shares_transactions(storage_.config(), context.plan.producer)) return {};
  const TaskId& id = context.monitor.id();
  Backoff backoff(context, Waiter::kafka);
  return backoff.persist(stop, [&] {
    const int unfenced = require_revision(id.connector, revision, stop).unfenced_tasks;
    if (unfenced > 1 || (unfenced == 1 && id.task_count > 1)) {
      if (id.task > 0) throw retry("Task 0 has yet to fence the tasks of the connector's last config");
      fence_tasks(id.connector, unfenced, stop);
      update(id.connector, [&](std::optional<StoredConnector>& stored) {
        if (stored && stored->revision == revision) stored->unfenced_tasks = 0;
      });
    }
    const Transactions transactions{storage_.transactional_id(task_name(id.connector, id.task)), true};
    Outlet outlet{make_producer(context, "connector-producer", Waiter::kafka, transactions),
                  std::make_shared<Offsets>(*this, id.connector, true)};
    outlet.producer->fence_predecessors(stop);
    require_revision(id.connector, revision, stop);
    return outlet;
  });
}

}  // namespace graft::core
