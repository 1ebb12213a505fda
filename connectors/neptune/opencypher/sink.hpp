// The sink plugin `neptune-opencypher`.
#pragma once

#include "connectors/neptune/verifying/copy.hpp"
#include "connectors/neptune/writing/writer.hpp"
#include "server.hpp"

namespace graft::opencypher {

class Sink {
 public:
  static constexpr const char* name = "neptune-opencypher";
  static constexpr const char* doc =
      "Writes to Amazon Neptune in openCypher: records through templates, and graph changes.";
  static constexpr uint32_t flags = GRAFT_TAKES_RECORDS | GRAFT_TAKES_CHANGES;

  static Options options() {
    Options all = Server::options();
    std::ranges::copy(neptune::Writer::options(), std::back_inserter(all));
    return all;
  }

  // Neptune's openCypher cannot write a set, and makes a date of a parameter only in a lab mode.
  static neptune::Mapping read_mapping(const Settings& settings) {
    return {settings, {.has_sets = false, .has_dates = false}};
  }

  Sink(const Settings& settings, Host host)
      : server_(settings, host), writer_(settings, read_mapping(settings), host, server_) {}

  void open(Call call, uint32_t traits) {
    writer_.open(traits);
    probe(call);
  }
  void probe(Call call) { server_.probe(call); }
  void load(Call call, std::span<Position> positions) { writer_.load(call, positions); }
  void claim(Call call, std::span<const Position> seen, std::span<const Position> wanted) {
    writer_.claim(call, seen, wanted);
  }
  void write(Call call, const Batch& batch) {
    scan_.interrupt();
    if (server_.check_records(call, batch)) writer_.write(call, batch);
  }
  std::string explain(Call call, const Batch& batch) {
    return server_.check_records(call, batch) ? writer_.explain(call, batch) : "";
  }
  std::span<const Change> scan(Call call, Text& cursor) { return scan_.page(call, cursor); }

 private:
  Server server_;
  neptune::Writer writer_;
  neptune::Scan scan_{writer_.mapping(), server_};
};

}  // namespace graft::opencypher
