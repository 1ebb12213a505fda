// A graph in memory that a decoder keeps in step with records.
#pragma once

#include "connectors/graph/memory_graph.hpp"
#include "connectors/neo4j/decoders/decoders.hpp"
#include "plugins/support/json.hpp"
#include "tests/unit/support/harness.hpp"

namespace graft::test {

using Lines = std::vector<std::string>;

class Copy {
 public:
  explicit Copy(const graft_plugin* decoder, const core::Config& options = {}) : decoder_(decoder, options) {}

  // Makes a node, or whatever else a CUD message says, behind the decoder's back.
  Copy& given(std::string_view cud) {
    Harness other(neo4j::cud_decoder());
    graph_.apply(decode(other, make_record("setup", {}, json(cud))));
    return *this;
  }

  // A bad record is thrown.
  std::span<const Change> decode(const Record& record) { return decode(decoder_, record); }
  Copy& apply(const Record& record) {
    graph_.apply(decode(record));
    return *this;
  }
  Copy& apply(std::string_view value, std::string_view key = "null") {
    return apply(make_record("topic", json(key), json(value)));
  }

  Value json(std::string_view written) { return parse_json(written, decoder_.arena()); }
  Lines graph() const { return graph_.render(); }

 private:
  static std::span<const Change> decode(Harness& decoder, const Record& record) {
    graft_changes changes{};
    decoder.call(&graft_decoder::decode, graft_records{&record, 1}, &changes);
    if (!decoder.rejections().empty()) throw bad_record(decoder.rejections()[0].message);
    return {changes.items, changes.count};
  }

  Harness decoder_;
  graph::MemoryGraph graph_;
};

}  // namespace graft::test
