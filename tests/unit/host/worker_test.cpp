#include "core/cluster/worker.hpp"

#include <catch2/catch_test_macros.hpp>

#include "tests/unit/host/simulation/plugins.hpp"
#include "tests/unit/host/simulation/world.hpp"

namespace graft::core {
namespace {

// It stores, but cannot fence.
struct Store final : StateStore {
  std::shared_ptr<const StoredConnectors> connectors() const override { return stored; }
  void update(const std::string& name, const Change& change) override {
    std::optional<StoredConnector> connector = find_in(*stored, name);
    change(connector);
    stored = replaced(*stored, name, std::move(connector));
  }
  std::shared_ptr<OffsetStore> offsets(const std::string& /*connector*/) override { return nullptr; }
  void fence_sources(const std::string& name, const StoredConnector& /*connector*/) override {
    fenced.push_back(name);
    throw retry("Kafka does not answer");
  }

  std::shared_ptr<const StoredConnectors> stored = std::make_shared<const StoredConnectors>(
      StoredConnectors{{"source", {.config = {{"connector.class", "GraftSource"}}}},
                       {"sink", {.config = {{"connector.class", "GraftSink"}}}},
                       {"unknown", {.config = {{"connector.class", "OfAnotherWorker"}}}}});
  std::vector<std::string> fenced;
};

}  // namespace

TEST_CASE("what may be a source is fenced when it is to stay down, and a failure to does not undo that") {
  const WorkerConfig config(test::text_converters());
  const Validator validator(test::test_plugins(), config);
  Store store;
  NoPeers peers;
  Worker worker({validator, store, peers});
  const std::vector<std::string> names = worker.names();

  SECTION("deleted") {
    for (const std::string& name : names) worker.remove(name);
    CHECK(worker.names().empty());
  }
  SECTION("quarantined") {
    for (const std::string& name : names) worker.quarantine(name, "It crashed");
    CHECK(store.stored->at("source").crash == "It crashed");
  }
  SECTION("stopped") {
    for (const std::string& name : names) worker.set_target(name, State::stopped);
    CHECK(store.stored->at("source").target == State::stopped);
    // Offsets may be changed only behind a fence.
    CHECK_THROWS_AS(worker.await_stopped("unknown"), Error);
    store.fenced.pop_back();
  }
  CHECK(store.fenced == std::vector<std::string>{"source", "unknown"});
}

}  // namespace graft::core
