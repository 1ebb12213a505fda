// Gives the rows of a query the forms in which Neo4j's source connectors publish them.
#pragma once

#include "shape.hpp"

namespace graft::neo4j {

enum class RowForm : uint8_t { extended, compact, legacy, json_text };

class RowWriter {
 public:
  RowWriter(RowForm form, bool keeps_maps) : form_(form), keeps_maps_(keeps_maps) {}

  // Turns each row, a map of values as Bolt gave them, into a record's value. All have the same columns.
  void write(std::span<Value> rows, Arena arena);

 private:
  struct Column {
    bool takes(const Value& cell) { return shape.widen(cell, field_count) && field_count <= most_fields; }

    Shape shape;
    size_t field_count = 0;
    // Maps whose keys are data would make a struct that grows for ever.
    size_t most_fields = 256;
  };

  bool widen(const Value& row);
  void make_room_for(const Value& row);
  void fit(std::span<Value> rows, Arena arena);

  RowForm form_;
  bool keeps_maps_;
  std::vector<Column> columns_;
  std::string buffer_;
};

}  // namespace graft::neo4j
