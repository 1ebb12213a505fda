// Connectors and source offsets in Kafka. There is no leader: whoever holds the writers' transactional id may write.
#pragma once

#include "core/cluster/state_store.hpp"
#include "core/distributed/storage.hpp"

namespace graft::core {

class TopicStore final : public StateStore {
 public:
  // Returns when it has read the config topic, and has seen that the offset topic is Graft's.
  explicit TopicStore(Storage& storage);

  void catch_up() override;
  std::shared_ptr<const StoredConnectors> connectors() const override;
  void update(const std::string& name, const Change& change) override;
  std::shared_ptr<OffsetStore> offsets(const std::string& connector) override;
  void fence_sources(const std::string& name, const StoredConnector& connector) override;

  struct Outlet {
    std::unique_ptr<Producer> producer;
    std::shared_ptr<OffsetStore> offsets;
  };
  // For a source task that commits its offsets with its records; null parts if this connector cannot. When it
  // returns, no earlier life of the task and no task of an earlier revision can commit any more.
  Outlet take_over_source(const TaskContext& context, int64_t revision, const std::stop_token& stop);

 private:
  class Offsets;

  // Sends what `make` gives in one transaction, and calls it again if another worker wrote in between.
  void write(const std::function<std::vector<OffsetRecord>()>& make);
  StoredConnector require_revision(const std::string& name, int64_t revision, const std::stop_token& stop);
  void fence_tasks(const std::string& name, int count, const std::stop_token& stop);

  Storage& storage_;

  mutable std::mutex mutex_;
  StoredConnectors latest_;
  mutable std::shared_ptr<const StoredConnectors> snapshot_;  // null when `latest_` has changed
  std::atomic<Millis> catches_up_from_{};

  std::timed_mutex writer_mutex_;
  std::unique_ptr<Producer> writer_;
  std::unique_ptr<TopicReader> reader_;
};

}  // namespace graft::core
