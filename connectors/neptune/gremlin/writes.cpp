#include "writes.hpp"

#include "connectors/graph/name_sets.hpp"
#include "connectors/neptune/mapping/stored_values.hpp"
#include "rebuilding.hpp"

namespace graft::gremlin {
namespace {

// A longer set is sent as one list, since a traversal may have only so many steps.
constexpr size_t most_steps_for_set = 20;

std::string_view row_id(const graph::Shape& shape, const graph::Row& row) {
  return view(*row.keys[shape.end_key_count()]);
}

bool is_rebuild(const graph::Shape& shape, Dialect dialect) {
  return shape.operation == GRAFT_UPDATE && !shape.added_labels.empty() &&
         neptune::rebuilds(dialect.rebuilding(), !shape.removed_labels.empty());
}

void check_guards(Traversal& g, std::span<const neptune::Guard> guards) {
  for (const auto& [id, epoch, offset] : guards)
    g("V", id)("has", "epoch", make_int(epoch))("has", "offset", make_int(offset));
}

// TinkerGraph would lose such an edge without a word. Only the changes of a single record are not parted for it.
void refuse_adding_twice(const graph::Plan& plan, Dialect dialect) {
  std::vector<std::string_view> added;
  bool has_rebuilt = false;
  bool may_add_twice = false;
  for (const graph::Statement& statement : plan.statements) {
    const graph::Shape& shape = *statement.shape;
    for (const graph::Row& row : statement.rows) {
      if (shape.entity == GRAFT_RELATIONSHIP && shape.operation == GRAFT_MERGE) added.push_back(row_id(shape, row));
      if (is_rebuild(shape, dialect) && (std::exchange(has_rebuilt, true) || !added.empty())) may_add_twice = true;
    }
  }
  if (may_add_twice || graph::name_set(added).size() < added.size()) {
    throw bad_record(
        "one record makes a relationship twice, or changes labels after it has written relationships or "
        "other labels: Gremlin needs these in separate records");
  }
}

// Each row leaves exactly one traverser: a step that left none would skip the rest, and several would repeat it.
class RowWriter {
 public:
  RowWriter(Traversal& g, const graph::Shape& shape, const graph::Row& row, Dialect dialect)
      : g_(g), shape_(shape), row_(row), dialect_(dialect), id_(row_id(shape, row)) {}

  void write(const neptune::Edit& edit) {
    if (shape_.operation == GRAFT_MERGE) return is_vertex() ? add_vertex() : add_edge();
    if (shape_.operation == GRAFT_DELETE) return aside([&](Traversal& each) { find(each)("drop"); });
    if (!shape_.added_labels.empty()) relabel(graph::name_set(edit.labels_before));
    if (!row_.properties->empty()) aside([&](Traversal& each) { update(find(each)); });
  }

 private:
  bool is_vertex() const { return shape_.entity == GRAFT_NODE; }
  Traversal& find(Traversal& each) const { return is_vertex() ? each("V", id_) : each("E", id_, parked(id_)); }

  void aside(const auto& steps) {
    if (g_.is_empty()) g_("inject", make_int(0));
    g_("sideEffect", steps);
  }

  void add_vertex() {
    g_("addV", neptune::joined_labels(shape_.added_labels))("property", t_id, id_);
    // Without a cardinality, a stock server makes the vertex in one step. Neptune may add to one that has just been
    // made.
    set_properties(g_, dialect_.is_neptune);
  }

  void add_edge() {
    g_("addE", shape_.identity.labels[0]);
    g_("from", [&](Traversal& end) { end("V", *row_.keys[0]); })("to",
                                                                 [&](Traversal& end) { end("V", *row_.keys[1]); });
    set_properties(g_("property", t_id, id_), false);
  }

  void relabel(const graph::NameSet& before) {
    if (is_rebuild(shape_, dialect_)) {
      return aside([&](Traversal& each) { rebuild(each, id_, neptune::joined_labels(shape_.added_labels)); });
    }
    for (const std::string_view label : graph::without(shape_.added_labels, before)) {
      aside([&](Traversal& each) { find(each)("addV", label)("property", t_id, id_); });
    }
  }

  void update(Traversal& element) const {
    graph::NameSet emptied;
    for (size_t index = 0; index < row_.properties->size(); ++index) {
      const uint32_t kind = row_.values[index]->kind;
      if (kind == GRAFT_NULL || kind == GRAFT_LIST) emptied.push_back((*row_.properties)[index]);
    }
    if (!emptied.empty()) element("sideEffect", [&](Traversal& each) { each("properties", emptied)("drop"); });
    set_properties(element, is_vertex());
  }

  void set_properties(Traversal& element, bool names_cardinality) const {
    const graph::NameSet& names = *row_.properties;
    for (size_t index = 0; index < names.size(); ++index) {
      const Value& value = *row_.values[index];
      if (is_null(value) || value.kind == GRAFT_LIST) continue;
      names_cardinality ? element("property", single, names[index], value) : element("property", names[index], value);
    }
    for (size_t index = 0; index < names.size(); ++index) fill_set(element, names[index], *row_.values[index]);
  }

  void fill_set(Traversal& vertex, std::string_view name, const Value& values) const {
    if (items(values).size() <= most_steps_for_set) {
      for (const Value& value : items(values)) vertex("property", set, name, value);
      return;
    }
    vertex("sideEffect", [&](Traversal& each) {
      find(each("constant", values)("unfold")("as", "item"));
      each("property", set, name, [](Traversal& item) { item("select", "item"); });
    });
  }

  Traversal& g_;
  const graph::Shape& shape_;
  const graph::Row& row_;
  Dialect dialect_;
  std::string_view id_;
};

}  // namespace

std::string parking_traversal(const neptune::Request& request, Dialect dialect) {
  std::vector<std::string_view> edges;
  std::vector<std::string_view> vertices;
  for (const neptune::Edit& edit : request.edits) {
    if (edit.frees_id) edges.push_back(view(edit.change.identity.id));
  }
  for (const graph::Statement& statement : request.plan.statements) {
    if (is_rebuild(*statement.shape, dialect)) vertices.push_back(row_id(*statement.shape, statement.rows[0]));
  }
  if (edges.empty() && vertices.empty()) return "";
  Encoder out;
  Traversal::write(out, [&](Traversal& g) {
    check_guards(g("inject", make_bool(true)), request.guards);
    if (!edges.empty()) g("sideEffect", [&](Traversal& each) { park(each("E", edges)); });
    if (!vertices.empty()) g("sideEffect", [&](Traversal& each) { park(each("V", vertices)("bothE")("dedup")); });
    g("constant", make_bool(true));
  });
  return std::move(out.bytes);
}

std::string write_traversal(const neptune::Request& request, Dialect dialect) {
  refuse_adding_twice(request.plan, dialect);
  Encoder out(dialect.has_offset_dates);
  Traversal::write(out, [&](Traversal& g) {
    check_guards(g, request.guards);
    for (const graph::Statement& statement : request.plan.statements) {
      for (const graph::Row& row : statement.rows)
        RowWriter(g, *statement.shape, row, dialect).write(request.edits[row.item]);
    }
    g(g.is_empty() ? "inject" : "constant", make_bool(true));
  });
  return std::move(out.bytes);
}

}  // namespace graft::gremlin
