#include "writes.hpp"

#include "connectors/graph/name_sets.hpp"
#include "connectors/neptune/mapping/stored_values.hpp"
#include "graph_binary.hpp"

namespace graft::gremlin {
namespace {

// A longer set is sent as one list, since a traversal may have only so many steps.
constexpr size_t most_steps_for_set = 20;

constexpr auto selecting = [](std::string_view label, std::string_view part) {
  return [=](Traversal& each) { each("select", label)("select", part); };
};

void copy_properties(Traversal& each) {
  each("properties")("project", "key", "value");
  each("by", [](Traversal& property) { property("key"); })("by",
                                                           [](Traversal& property) { property("value"); })("fold");
}

void copy_edges(Traversal& each, std::string_view id) {
  const auto far_end = [id](std::string_view step) {
    return [=](Traversal& edge) { edge(step)("not", [&](Traversal& end) { end("hasId", id); })("fold"); };
  };
  each("bothE")("dedup")("project", "id", "label", "from", "to", "properties")("by", t_id)("by", t_label);
  each("by", far_end("outV"))("by", far_end("inV"))("by", copy_properties)("fold");
}

void restore_edges(Traversal& each) {
  const auto end = [](std::string_view part) {
    return [=](Traversal& edge) {
      edge(
          "coalesce", [&](Traversal& far) { far("select", "edge")("select", part)("unfold"); },
          [](Traversal& near) { near("select", "new"); });
    };
  };
  each("select", "old")("select", "edges")("unfold")("as", "edge");
  each("addE", selecting("edge", "label"))("from", end("from"))("to", end("to"));
  each("property", t_id, selecting("edge", "id"))("as", "made");
  each("select", "edge")("select", "properties")("unfold")("as", "entry")("select", "made");
  each("property", selecting("entry", "key"), selecting("entry", "value"));
}

// No step takes a label away, so the vertex is dropped and made again with its properties and edges. The server does
// the copying, in a number of steps that does not depend on how many there are.
void rebuild(Traversal& g, std::string_view id, std::string_view label) {
  g("V", id)("project", "properties", "edges")("by", copy_properties);
  g("by", [&](Traversal& each) { copy_edges(each, id); })("as", "old");
  g("sideEffect", [&](Traversal& each) { each("V", id)("drop"); });
  g("addV", label)("property", t_id, id)("as", "new");
  g("sideEffect", [](Traversal& each) {
    each("select", "old")("select", "properties")("unfold")("as", "held")("select", "new");
    each("property", set, selecting("held", "key"), selecting("held", "value"));
  });
  g("sideEffect", restore_edges);
}

// Each row leaves exactly one traverser: a step that left none would skip the rest, and several would repeat it.
class RowWriter {
 public:
  RowWriter(Traversal& g, const graph::Shape& shape, const graph::Row& row, Dialect dialect)
      : g_(g), shape_(shape), row_(row), dialect_(dialect), id_(view(*row.keys[shape.end_key_count()])) {}

  void write(const neptune::Edit& edit) {
    if (shape_.operation == GRAFT_MERGE) return is_vertex() ? add_vertex() : add_edge();
    if (shape_.operation == GRAFT_DELETE) return aside([&](Traversal& each) { find(each)("drop"); });
    if (!shape_.added_labels.empty()) relabel(graph::name_set(edit.labels_before));
    if (!row_.properties->empty()) aside([&](Traversal& each) { update(find(each)); });
  }

 private:
  bool is_vertex() const { return shape_.entity == GRAFT_NODE; }
  Traversal& find(Traversal& each) const { return each(is_vertex() ? "V" : "E", id_); }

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
    if (!dialect_.is_neptune || !shape_.removed_labels.empty()) {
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

std::string write_traversal(const neptune::Request& request, Dialect dialect) {
  Encoder out(dialect.has_offset_dates);
  Traversal::write(out, [&](Traversal& g) {
    for (const auto& [id, epoch, offset] : request.guards) {
      g("V", id)("has", "epoch", make_int(epoch))("has", "offset", make_int(offset));
    }
    for (const graph::Statement& statement : request.plan.statements) {
      for (const graph::Row& row : statement.rows)
        RowWriter(g, *statement.shape, row, dialect).write(request.edits[row.item]);
    }
    g(g.is_empty() ? "inject" : "constant", make_bool(true));
  });
  return std::move(out.bytes);
}

}  // namespace graft::gremlin
