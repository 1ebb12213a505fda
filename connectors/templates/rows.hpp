// Encodes records as the parameters of a template's statement.
#pragma once

#include "connectors/bolt/writer.hpp"
#include "connectors/values/value_reader.hpp"
#include "graft/outputs.hpp"
#include "template.hpp"

namespace graft::neo4j {

// What becomes of a record without a value. `automatic` runs a template that reads the key.
enum class Tombstones : uint8_t { automatic, run, skip };

struct RowCounts {
  size_t sent = 0;
  size_t repeats = 0;     // left out, because an earlier row does all that they would
  size_t tombstones = 0;  // skipped
  size_t rejected = 0;
};

class RowWriter {
 public:
  RowWriter(const ValueReader& values, Tombstones tombstones) : values_(values), tombstones_(tombstones) {}

  // Appends the map {rows: […]} for `count` items from `first`. Rejects those that cannot be converted.
  RowCounts write(Call call, const Template& cypher, const Batch& batch, size_t first, size_t count, bolt::Writer& out);

 private:
  struct Slot {
    uint32_t start;
    uint32_t size;  // 0 when empty
  };

  Value read(const Record& record, const Column& column, Arena arena) const;
  bool is_repeat(std::span<const FieldPath> paths, std::span<const Value> row);

  ValueReader values_;
  Tombstones tombstones_;
  ArenaStorage scratch_;
  bolt::Writer keys_;        // the packed keys of the rows so far
  std::vector<Slot> slots_;  // a hash set of them, at most half full
};

}  // namespace graft::neo4j
