// A planned statement as Cypher, whose parameter $rows is a list of positional rows. With a shared end it is a
// list of groups of them.
#pragma once

#include <string>

#include "connectors/graph/forms.hpp"
#include "connectors/graph/name_sets.hpp"
#include "connectors/graph/validity.hpp"
#include "graft/abi_sweep.h"

namespace graft::cypher {

struct Options {
  bool has_element_ids = true;
  // For a server without dynamic labels: every label in its graph, of which a replacement removes those not wanted.
  const graph::Names* every_label = nullptr;
  // Writes a merge as a create. Right only if no row has a match, or a constraint would refuse each that has.
  bool expects_no_match = false;
};

// Every statement returns one row, with these columns.
enum Column : uint8_t {
  matched_rows,  // the numbers of the rows that matched, perhaps repeated, or the ids of the nodes that a sweep let go
  found_labels,  // lists of labels, if the statement reports them
  held_nodes,    // how many nodes a delete that does not detach found with relationships: the caller must roll back
  column_count
};

std::string statement_text(const graph::Statement& statement, const Options& options);

// Deletes those of the nodes with the ids $rows that nothing holds, and returns the ids that this lets go of in turn.
std::string sweep_text();

// The labels that a node is sure to have after the shape's change. They are the parameter $labels.
graph::NameSet resulting_labels(const graph::Shape& shape);

// A create's own keys are among its properties.
inline size_t sent_key_count(const graph::Shape& shape) {
  return shape.operation == GRAFT_CREATE ? shape.end_key_count() : shape.key_count();
}

// `Out` has list(count), map(count), string(text), integer(number), null() and value(value).
template <class Out>
void write_names(Out& out, const graph::NameSet& names) {
  out.list(names.size());
  for (const std::string_view name : names) out.string(name);
}

// As labels, keys, element id and internal id.
template <class Out>
void write_spared(Out& out, const Identity& node, const graph::Target& target) {
  const graph::Selector selector = graph::selector_of(GRAFT_NODE, node, target);
  out.list(4);
  write_names(out, selector.labels);
  if (graph::is_targets_id(node.by)) {
    out.map(0);
  } else {
    out.map(selector.keys.size());
    for (const std::string_view key : selector.keys) {
      out.string(key);
      out.value(node.by == GRAFT_BY_KEYS ? *find(keys(node), key) : graph::id_value(node));
    }
  }
  for (const uint32_t by : {GRAFT_BY_ELEMENT_ID, GRAFT_BY_INTERNAL_ID}) {
    out.value(node.by == by ? graph::id_value(node) : null_value);
  }
}

// Keys; properties, or a map of them; what a delete spares; the row's number.
template <class Out>
void write_row(Out& out, const graph::Statement& statement, size_t number, const graph::Target& target) {
  const graph::Shape& shape = *statement.shape;
  const graph::Row& row = statement.rows[number];
  const size_t key_count = sent_key_count(shape);
  out.list(key_count + shape.properties.size() + shape.has_property_maps + shape.spares + shape.may_miss());
  for (size_t key = 0; key < key_count; ++key) out.value(*row.keys[key]);
  if (shape.has_property_maps) out.map(row.properties->size());
  for (size_t index = 0; index < row.properties->size(); ++index) {
    if (shape.has_property_maps) out.string((*row.properties)[index]);
    out.value(*row.values[index]);
  }
  if (shape.spares) {
    out.list(row.change->spared_count);
    for (const Identity& node : spared(*row.change)) {
      shape.has(GRAFT_SWEEP) ? out.value(node.keys[0].value) : write_spared(out, node, target);
    }
  }
  if (shape.may_miss()) out.integer(static_cast<int64_t>(number));
}

// :`A`:`B`
std::string labels_text(const graph::NameSet& labels);

}  // namespace graft::cypher
