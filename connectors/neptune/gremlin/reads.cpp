#include "reads.hpp"

#include <ranges>

#include "connectors/graph/name_sets.hpp"
#include "connectors/neptune/mapping/stored_values.hpp"
#include "graft/abi_sweep.h"
#include "plugins/support/json.hpp"
#include "rebuilding.hpp"

namespace graft::gremlin {
namespace {

using neptune::Between;

constexpr size_t ids_per_request = 1000;

// Every start is paired with every end, so the surplus grows with the square of this.
constexpr size_t pairs_per_request = 100;

constexpr auto all_values = [](Traversal& each) { each("valueMap"); };

void describe_vertices(Traversal& g, bool wants_values) {
  g("project", "id", "label", wants_values ? "values" : "names")("by", t_id)("by", t_label);
  wants_values ? g("by", all_values) : g("by", [](Traversal& each) { each("properties")("key")("fold"); });
}

void describe_edges(Traversal& g) {
  g("project", "id", "label", "from", "to", "values")("by", t_id)("by", t_label);
  for (const std::string_view end : {"outV", "inV"}) g("by", [&](Traversal& each) { each(end)("id"); });
  g("by", all_values);
}

// The lookups have one type, and leave the same end open.
void find_edges(Traversal& g, std::span<const Between> lookups) {
  const auto ids = [&](auto end) { return graph::name_set(lookups | std::views::transform(end)); };
  const Between& first = lookups[0];
  g("V", ids(first.from.empty() ? &Between::to : &Between::from));
  g(first.from.empty() ? "inE" : "outE", std::span(&first.type, first.type.empty() ? 0 : 1));
  if (!first.from.empty() && !first.to.empty()) {
    g("where", [&](Traversal& each) { each("inV")("hasId", ids(&Between::to)); });
  }
  describe_edges(g);
}

std::string bytecode_of(const auto& steps) {
  Encoder out;
  Traversal::write(out, steps);
  return std::move(out.bytes);
}

}  // namespace

std::vector<std::string> lookup_traversals(const neptune::Lookups& lookups, bool has_several_labels) {
  std::vector<std::string> all;
  for (const auto& ids : lookups.vertices | std::views::chunk(ids_per_request)) {
    all.push_back(bytecode_of([&](Traversal& g) { describe_vertices(g("V", ids), lookups.wants_values); }));
  }
  for (const auto& ids : lookups.edges | std::views::chunk(ids_per_request)) {
    all.push_back(bytecode_of([&](Traversal& g) { describe_edges(g("E", ids, ids | std::views::transform(parked))); }));
  }
  const auto kind = [](const Between& each) { return std::tuple(each.type, each.from.empty(), each.to.empty()); };
  std::vector<Between> between = lookups.between;
  std::ranges::stable_sort(between, {}, kind);
  for (auto first = between.begin(), end = first; first != between.end(); first = end) {
    while (end != between.end() && std::cmp_less(end - first, pairs_per_request) && kind(*end) == kind(*first)) ++end;
    all.push_back(bytecode_of([&](Traversal& g) { find_edges(g, {first, end}); }));
  }
  for (const auto& [most, held] : lookups.holders) {
    const Value limit = make_int(static_cast<int64_t>(most));
    const auto holders = [&](Traversal& each) { each("inE")("has", std::string_view(GRAFT_HELD))("limit", limit); };
    for (const auto& ids : held | std::views::chunk(ids_per_request)) {
      all.push_back(bytecode_of([&](Traversal& g) { describe_edges(g("V", ids)("local", holders)); }));
    }
  }
  for (const std::string_view label : lookups.samples) {
    const auto has_it = [&](Traversal& each) {
      each("label")("split", neptune::label_separator)("unfold")("is", label);
    };
    all.push_back(bytecode_of([&](Traversal& g) {
      has_several_labels ? g("V")("hasLabel", label) : g("V")("filter", has_it);
      describe_vertices(g("limit", make_int(neptune::sample_size)), false);
    }));
  }
  return all;
}

std::string scan_traversal(uint8_t entity, int64_t skipped) {
  return bytecode_of([&](Traversal& g) {
    g(entity == GRAFT_NODE ? "V" : "E");
    if (skipped > 0) g("skip", make_int(skipped));
    entity == GRAFT_NODE ? describe_vertices(g, true) : describe_edges(g);
  });
}

neptune::Element read_element(const Value& result, Arena arena) {
  // Elements that others wrote may have numbers for ids.
  const auto text_at = [&](std::string_view name) -> std::string_view {
    const Value& value = get(result, name);
    if (value.kind == GRAFT_STRING) return view(value);
    return is_null(value) ? "" : arena.copy(std::string_view(to_json(value)));
  };
  neptune::Element element{text_at("id"), text_at("label"), text_at("from"), text_at("to")};
  ArenaVector<Member> properties(arena, get(result, "names").size + get(result, "values").size);
  for (const Value& name : items(get(result, "names"))) {
    if (name.kind == GRAFT_STRING) properties.push_back(member(view(name), make_bool(true)));
  }
  for (const Member& each : members(get(result, "values"))) {
    const bool is_set = element.from.empty() && each.value.kind == GRAFT_LIST;
    properties.push_back({each.name, is_set ? neptune::as_set(arena.copy(items(each.value))) : each.value});
  }
  element.properties = properties.span();
  return element;
}

}  // namespace graft::gremlin
