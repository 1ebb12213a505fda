// The sink plugin `gremlin`.
#pragma once

#include "connectors/neptune/writing/writer.hpp"
#include "server.hpp"

namespace graft::gremlin {

neptune::ValueRule read_value_rule(const Settings& settings);

// As `scan` gives it.
Change as_create(const neptune::Element& element, Arena arena);

class Sink {
 public:
  static constexpr const char* name = "gremlin";
  static constexpr const char* doc = "Writes graph changes to Amazon Neptune, or to a TinkerPop 3.7 or 3.8 server.";
  static constexpr uint32_t flags = GRAFT_TAKES_CHANGES;
  static Options options();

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
    streamed_to_.clear();
    writer_.write(call, batch);
  }
  std::string explain(Call call, const Batch& batch) { return writer_.explain(call, batch); }

  // Vertices, then edges, each known by its element id and with its values as they are stored. Position vertices are
  // left out, and a page may be empty.
  std::span<const Change> scan(Call call, Text& cursor);

 private:
  Server server_;
  neptune::Writer writer_;
  std::string streamed_to_;  // the cursor that the open stream goes on from
};

}  // namespace graft::gremlin
