// Writes graph changes: in one transaction, or in lanes on further connections where the planner allows it.
#pragma once

#include "connectors/graph/lanes.hpp"
#include "plan_sender.hpp"

namespace graft::neo4j {

class GraphWriter {
 public:
  static Options options();

  // `config` and `client` must outlive the writer.
  GraphWriter(const Settings& settings, Host host, const bolt::Config& config, bolt::Client& client);

  // Rejects each item with a change that cannot be stored. False if there was one: nothing may be written then.
  bool check(Call call, const Batch& batch) const;

  // Before a batch's transaction starts.
  void prepare(Call call, const Batch& batch) { schema_.prepare(call, client_, items(batch)); }

  // A batch that holds nothing but changes.
  void write(Call call, const Batch& batch);

  // Changes among other statements, all of which have been waited for. False if the transaction was rolled back, and
  // has to be started again. Call `report` once it is committed.
  bool write_within(Transaction& transaction, std::span<const Item> items, Findings& total);
  void report(const Batch& batch, const Findings& findings) const;

  // Gives a notice for each kind of node that no index finds, and writes nothing.
  void advise(Call call, std::span<const Identity> nodes);

  std::string explain(Call call, std::span<const Item> items) const;

 private:
  // What is still to be written. Its spans are moved with it.
  struct Share {
    graph::ItemList items;
    std::vector<uint32_t> spans;
  };

  struct Attempt {
    Call call;
    const Batch& batch;
    const graph::Steps& steps;
  };

  bool write_in_one(const Attempt& attempt, const Share& share);
  bool write_partitions(const Attempt& attempt, graph::Lanes lanes, Share& unwritten);
  bool write_records(const Attempt& attempt, graph::Lanes lanes);
  bool commit(const Attempt& attempt, bolt::Client& client, const Share& share, Findings& findings) const;
  void learn(const Findings& findings);

  Host host_;
  bool uses_lanes_;
  bool lanes_failed_ = false;
  bolt::Client& client_;
  bolt::Config lane_config_;
  std::array<bolt::Client, 2> lane_clients_{bolt::Client(lane_config_), bolt::Client(lane_config_)};
  ServerSchema schema_;
  Forecast forecast_;
};

}  // namespace graft::neo4j
