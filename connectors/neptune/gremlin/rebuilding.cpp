#include "rebuilding.hpp"

namespace graft::gremlin {
namespace {

constexpr Int prefix_size{static_cast<int32_t>(parking_prefix.size())};

constexpr auto selecting = [](std::string_view label, std::string_view part) {
  return [=](Traversal& each) { each("select", label)("select", part); };
};
constexpr auto step = [](std::string_view name) { return [=](Traversal& each) { each(name); }; };

void is_parked(Traversal& edge) { edge("id")("substring", Int{0}, prefix_size)("is", parking_prefix); }

void copy_properties(Traversal& each) {
  each("properties")("project", "key", "value")("by", step("key"))("by", step("value"))("fold");
}

// An end is a list, which is empty for the vertex that is rebuilt.
void copy_edges(Traversal& edges, const auto& new_id, std::string_view rebuilt) {
  edges("project", "id", "label", "from", "to", "properties")("by", new_id)("by", t_label);
  for (const std::string_view end : {"outV", "inV"}) {
    edges("by", [&](Traversal& edge) { edge(end)("not", [&](Traversal& each) { each("hasId", rebuilt); })("fold"); });
  }
  edges("by", copy_properties);
}

void add_copies(Traversal& copies) {
  const auto end = [](std::string_view part) {
    return [=](Traversal& edge) {
      const auto far = [&](Traversal& each) { each("select", "edge")("select", part)("unfold"); };
      edge("coalesce", far, [](Traversal& each) { each("select", "new"); });
    };
  };
  copies("as", "edge")("addE", selecting("edge", "label"))("from", end("from"))("to", end("to"));
  copies("property", t_id, selecting("edge", "id"))("as", "made");
  copies("select", "edge")("select", "properties")("unfold")("as", "entry")("select", "made");
  copies("property", selecting("entry", "key"), selecting("entry", "value"));
}

}  // namespace

void park(Traversal& edges) {
  edges("not", is_parked)("fold")("unfold");
  edges("sideEffect", [](Traversal& edge) {
    copy_edges(
        edge,
        [](Traversal& each) {
          each("as", "named")("constant", parking_prefix)("concat",
                                                          [](Traversal& tail) { tail("select", "named")("id"); });
        },
        parking_prefix);
    add_copies(edge);
  });
  edges("drop");
}

void rebuild(Traversal& g, std::string_view id, std::string_view label) {
  const auto own_id = [](Traversal& edge) {
    edge("choose", is_parked, [](Traversal& each) { each("id")("substring", prefix_size); }, step("id"));
  };
  g("V", id)("project", "properties", "edges")("by", copy_properties);
  g("by", [&](Traversal& each) {
    copy_edges(each("bothE")("dedup"), own_id, id);
    each("fold");
  });
  g("as", "old")("sideEffect", [&](Traversal& each) { each("V", id)("drop"); });
  g("addV", label)("property", t_id, id)("as", "new");
  g("sideEffect", [](Traversal& each) {
    each("select", "old")("select", "properties")("unfold")("as", "held")("select", "new");
    each("property", set, selecting("held", "key"), selecting("held", "value"));
  });
  g("sideEffect", [](Traversal& each) { add_copies(each("select", "old")("select", "edges")("unfold")); });
}

}  // namespace graft::gremlin
