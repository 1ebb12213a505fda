#include "core/distributed/group_peers.hpp"

#include <fmt/format.h>

#include <random>

#include "core/base/text.hpp"
#include "core/cluster/stored_json.hpp"
#include "core/kafka/group_member.hpp"

namespace graft::core {
namespace {

// A change of state goes out at once, and one of figures at this pace.
constexpr Millis figures_interval(1000);
constexpr Millis patience(2000);

using TaskKey = std::pair<std::string, int>;

StorageKey key_of(const TaskKey& task) { return {"task", task.first, std::to_string(task.second)}; }

struct Posting {
  Incarnation of;
  int64_t author = 0;
  TaskStatus status;
};

Posting read_posting(const TaskKey& task, const rapidjson::Value& value) {
  const std::string json = required_string(member_of(value, "status"));
  const rapidjson::Document status = parse_json(json);
  return {{task.first, task.second, integer_of(value, "revision"), integer_of(value, "restarts")},
          integer_of(value, "author"),
          {.id = task.second,
           .state = parse_state(required_string(member_of(status, "state"))),
           .worker_id = required_string(member_of(status, "worker_id")),
           .is_local = false,
           .published = json}};
}

class GroupPeers final : public Peers {
 public:
  GroupPeers(Storage& storage, StateStore& store)
      : storage_(storage),
        store_(store),
        topic_(storage.config().status_topic),
        share_{1, {}, false},
        producer_(make_producer(storage.context(), "graft-worker", Waiter::kafka)),
        reader_(storage.follow(topic_, std::bind_front(&GroupPeers::hear, this))) {
    Backoff(storage.context(), Waiter::kafka).persist({}, [&] { storage.catch_up(*reader_, topic_, patience); });
    reader_->make_vital();
    is_live_ = true;
  }

  void join(std::function<void()> on_change) override {
    const ClusterConfig& config = storage_.config();
    member_.emplace(overlaid(config.clients, config.membership), config.offset_topic, storage_.context().monitor,
                    [this, on_change = std::move(on_change)](std::optional<std::set<int>> slots) {
                      take_share(std::move(slots));
                      on_change();
                    });
  }

  void leave() override {
    flush();
    publish([] { return std::vector<Bulletin>(); });
    flush();
    member_.reset();
  }

  Share share() const override {
    const std::scoped_lock lock(mutex_);
    return share_;
  }

  // Whoever runs a task has the last word, even over a worker that woke up late and posted an old one.
  void publish(const std::function<std::vector<Bulletin>()>& all) override {
    const std::vector<Bulletin> bulletins = all();
    const auto connectors = store_.connectors();
    const std::scoped_lock lock(mutex_);
    collect_receipts(Millis(0));
    if (unacknowledged_ > 0) return;
    const Millis now = system_clock().now();
    const bool are_figures_due = now >= figures_due_;
    if (are_figures_due) figures_due_ = now + figures_interval;
    std::set<TaskKey> own;
    for (const Bulletin& bulletin : bulletins) {
      own.emplace(bulletin.of.connector, bulletin.of.task);
      post(bulletin, are_figures_due);
    }
    for (const auto& [task, posting] : postings_) {
      if (own.contains(task)) continue;
      // A worker that died leaves its postings to the next owner of their slots.
      const auto stored = connectors->find(task.first);
      const bool is_in_share =
          stored == connectors->end() ? share_.owned.contains(0) : share_.covers(stored->second, task.second);
      if (posting.author == id_ || (share_.is_settled && is_in_share)) send(key_of(task), "");
    }
  }

  std::optional<TaskStatus> status_of(const Incarnation& task) const override {
    const std::scoped_lock lock(mutex_);
    const auto found = postings_.find({task.connector, task.task});
    if (found == postings_.end() || found->second.of != task || found->second.author == id_) return std::nullopt;
    return found->second.status;
  }

  bool runs_elsewhere(const std::string& connector) const override {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(
        postings_, [&](const auto& entry) { return entry.first.first == connector && entry.second.author != id_; });
  }

  void add_topics(const std::string& connector, const TopicNames& topics) override {
    const std::scoped_lock lock(mutex_);
    for (const std::string& topic : topics) {
      if (topics_[connector].insert(topic).second) send({"topic", connector, topic}, "{}");
    }
  }

  TopicNames topics(const std::string& connector) override {
    const std::scoped_lock lock(mutex_);
    return topics_.contains(connector) ? topics_.at(connector) : TopicNames();
  }

  void forget_topics(const std::string& connector) override {
    const std::scoped_lock lock(mutex_);
    if (const auto known = topics_.extract(connector)) {
      for (const std::string& topic : known.mapped()) send({"topic", connector, topic}, "");
    }
  }

  void announce_log_level(const std::string& logger, const LogLevel& level) override {
    JsonWriter json;
    json.object([&] {
      json.key("level").value(level.name);
      json.key("at").value(level.last_modified.value_or(0));
    });
    const std::scoped_lock lock(mutex_);
    send({"logger", logger}, json.text());
  }

 private:
  // Added partitions make the group rebalance, so all workers count them again at the same time.
  void take_share(std::optional<std::set<int>> slots) {
    const int count = slots ? storage_.count_slots() : 0;

    const std::scoped_lock lock(mutex_);
    share_.is_settled = slots.has_value();
    if (!slots) return;
    share_.slots = count;
    share_.owned = std::move(*slots);
    log(Level::info, fmt::format("This worker has {} of the {} slots of the group {}", share_.owned.size(),
                                 share_.slots, storage_.config().group));
  }

  void hear(const StorageKey& key, const rapidjson::Value& value) {
    const std::scoped_lock lock(mutex_);
    if (key[0] == "task" && key.size() == 3) {
      const TaskKey task(key[1], static_cast<int>(parse_integer(key[2]).value_or(0)));
      postings_.erase(task);
      if (!value.IsNull()) postings_.emplace(task, read_posting(task, value));
    } else if (key[0] == "topic" && key.size() == 3) {
      topics_[key[1]].erase(key[2]);
      if (!value.IsNull()) topics_[key[1]].insert(key[2]);
    } else if (key[0] == "logger" && is_live_ && !value.IsNull()) {
      set_log_level(key[1], {required_string(member_of(value, "level")), integer_of(value, "at")});
    }
  }

  void post(const Bulletin& bulletin, bool are_figures_due) {
    const TaskKey task(bulletin.of.connector, bulletin.of.task);
    const auto found = postings_.find(task);
    const bool is_state_known = found != postings_.end() && found->second.author == id_ &&
                                found->second.of == bulletin.of && found->second.status.state == bulletin.status.state;
    if (is_state_known && !are_figures_due) return;
    const std::string status = task_status_json(bulletin.status, bulletin.version);
    if (is_state_known && status == found->second.status.published) return;
    JsonWriter json;
    json.object([&] {
      json.key("author").value(id_);
      json.key("revision").value(bulletin.of.revision);
      json.key("restarts").value(bulletin.of.restarts);
      json.key("status").value(status);
    });
    send(key_of(task), json.text());
  }

  void send(const StorageKey& key, std::string_view value) {
    const std::string encoded = encode_key(key);
    if (producer_->send({topic_, 0, -1, -1, text(encoded), value.empty() ? Text{} : text(value)}, 0)) ++unacknowledged_;
  }

  void collect_receipts(Millis timeout) {
    for (const Receipt& receipt : producer_->receipts(timeout)) {
      --unacknowledged_;
      if (receipt.status != GRAFT_OK) storage_.context().monitor.log(Level::warning, receipt.error);
    }
  }

  void flush() {
    const std::scoped_lock lock(mutex_);
    const Millis deadline = system_clock().now() + patience;
    while (unacknowledged_ > 0 && system_clock().now() < deadline) collect_receipts(Millis(50));
  }

  Storage& storage_;
  StateStore& store_;
  const std::string topic_;
  // Workers in containers often have the same address, so their names cannot tell them apart.
  const int64_t id_ = std::random_device{}();
  std::atomic<bool> is_live_ = false;

  mutable std::mutex mutex_;
  Share share_;
  std::map<TaskKey, Posting> postings_;
  std::map<std::string, TopicNames> topics_;
  Millis figures_due_{};
  size_t unacknowledged_ = 0;
  std::unique_ptr<Producer> producer_;
  std::unique_ptr<TopicReader> reader_;
  std::optional<GroupMember> member_;
};

}  // namespace

std::unique_ptr<Peers> make_group_peers(Storage& storage, StateStore& store) {
  return std::make_unique<GroupPeers>(storage, store);
}

}  // namespace graft::core
