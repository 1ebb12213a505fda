// The sink plugin `gremlin`.
#pragma once

#include "connectors/neptune/verifying/copy.hpp"
#include "connectors/neptune/writing/writer.hpp"
#include "server.hpp"

namespace graft::gremlin {

class Sink {
 public:
  static constexpr const char* name = "gremlin";
  static constexpr const char* doc = "Writes graph changes to Amazon Neptune, or to a TinkerPop 3.7 or 3.8 server.";
  static constexpr uint32_t flags = GRAFT_TAKES_CHANGES;
  static Options options();
  static neptune::Mapping read_mapping(const Settings& settings);

  Sink(const Settings& settings, Host host);

  void open(Call call, uint32_t traits) {
    writer_.open(traits);
    probe(call);
  }
  void probe(Call call) { server_.introduce(call); }
  void load(Call call, std::span<Position> positions) { writer_.load(call, positions); }
  void claim(Call call, std::span<const Position> seen, std::span<const Position> wanted) {
    writer_.claim(call, seen, wanted);
  }
  void write(Call call, const Batch& batch) {
    scan_.interrupt();
    writer_.write(call, batch);
  }
  std::string explain(Call call, const Batch& batch) { return writer_.explain(call, batch); }
  std::span<const Change> scan(Call call, Text& cursor) { return scan_.page(call, cursor); }

 private:
  Server server_;
  neptune::Writer writer_;
  neptune::Scan scan_{writer_.mapping(), server_};
};

}  // namespace graft::gremlin
