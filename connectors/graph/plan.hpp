// What the planner gives a sink: a few statements, each one shape with many rows.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "graft/arena.hpp"
#include "graft/change.hpp"

namespace graft::graph {

// Sorted, without repeats. The text belongs to the batch or the target.
using NameSet = std::vector<std::string_view>;

// An identity without its values. A source id has the label and key under which the target stores it. The target's own
// id has one key, whose name is empty.
struct Selector {
  uint32_t by = GRAFT_BY_KEYS;
  NameSet labels;
  NameSet keys;

  auto operator<=>(const Selector&) const = default;
};

struct EndShape {
  uint32_t mode = GRAFT_END_ANY;
  Selector node;

  auto operator<=>(const EndShape&) const = default;
};

// A change without its values. The properties of a create, and of a change that replaces them, include its keys.
struct Shape {
  uint8_t entity = GRAFT_NODE;
  uint8_t operation = GRAFT_CREATE;
  uint16_t flags = 0;
  bool spares = false;
  bool has_property_maps = false;  // rows differ in their properties, and `properties` is empty
  Selector identity;
  std::array<EndShape, 2> ends;
  NameSet added_labels;
  NameSet removed_labels;
  NameSet properties;

  auto operator<=>(const Shape&) const = default;

  bool has(uint16_t flag) const { return (flags & flag) != 0; }
  size_t first_key_of(size_t end) const { return end == 0 ? 0 : ends[0].node.keys.size(); }
  size_t end_key_count() const { return ends[0].node.keys.size() + ends[1].node.keys.size(); }
  size_t key_count() const { return end_key_count() + identity.keys.size(); }
  bool sets_properties() const { return has_property_maps || !properties.empty() || has(GRAFT_REPLACE_PROPERTIES); }
  bool sets_labels() const { return !added_labels.empty() || !removed_labels.empty() || has(GRAFT_REPLACE_LABELS); }
  bool edits() const { return sets_properties() || sets_labels(); }
  bool may_create() const { return operation == GRAFT_CREATE || operation == GRAFT_MERGE; }
  // Whether a row can match nothing.
  bool may_miss() const { return entity == GRAFT_RELATIONSHIP || !may_create(); }
};

struct Step;

struct Row {
  const Value* const* keys;    // from's, to's, then the identity's
  const NameSet* properties;   // the shape's, unless it has property maps
  const Value* const* values;  // one for each of those
  const Change* change;        // the first that was folded into this row; it says what a delete spares
  uint32_t item;               // where that change is in the batch
  uint32_t change_count;       // if the row matches nothing, this many changes did
  const Step* step;            // of the first
};

struct Statement {
  const Shape* shape = nullptr;
  std::vector<Row> rows;
  // Each row has to see what the ones before it wrote.
  bool is_ordered = false;
  // Rows that have the same node at this end are neighbours, and so many that it pays to find it once for them.
  std::optional<size_t> shared_end;
  // A row changes the labels or keys that it is found by.
  bool moves = false;
  // The plan takes it that nodes of unrelated labels are different nodes. The sink has to show Families::allow the
  // labels that this statement finds, before it writes, on its nodes or its named ends.
  bool reports_labels = false;
};

// Valid for as long as its steps.
struct Plan {
  std::vector<Statement> statements;
  std::deque<Shape> shapes;
  std::unique_ptr<ArenaStorage> memory = std::make_unique<ArenaStorage>();
};

}  // namespace graft::graph
