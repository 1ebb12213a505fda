#include "core/preview/graph.hpp"

#include <unordered_map>

#include "core/plugin/value_text.hpp"

namespace graft::core::preview {
namespace {

void append_name(std::string& out, std::string_view name) {
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter > 127; };
  if (std::ranges::all_of(name, is_plain)) {
    out += name;
    return;
  }
  out += '`';
  for (const char letter : name) out.append(letter == '`' ? 2 : 1, letter);
  out += '`';
}

std::string content_text(std::span<const std::string_view> labels, std::span<const Member> properties) {
  std::string out;
  for (const std::string_view label : labels) append_name(out += ':', label);
  if (properties.empty()) return out;
  out += labels.empty() ? "{" : " {";
  for (const Member& each : properties) {
    append_name(out += &each == properties.data() ? "" : ", ", view(each.name));
    append_value(out += ": ", each.value);
  }
  return out + '}';
}

}  // namespace

Graph::Graph(const Instance& sink, std::set<std::string, std::less<>> keys) : key_names_(std::move(keys)) {
  const Arena arena = storage_->arena();
  std::unordered_map<std::string, size_t> node_by_id;
  ArenaStorage pages;
  Text cursor{};
  do {
    pages.reset();
    CallFrame call(pages.arena());
    graft_changes page{};
    call.check(sink.table<graft_sink>().scan(sink.self(), call.raw(), &cursor, &page));
    cursor = arena.copy(cursor);
    for (const Change& change : std::span(page.items, page.count)) {
      GraphElement element{.properties = arena.clone(properties(change))};
      for (const Text label : labels(change.identity)) element.labels.push_back(arena.copy(view(label)));
      if (change.entity == GRAFT_NODE) {
        node_by_id.emplace(view(change.identity.id), nodes.size());
        nodes.push_back(std::move(element));
      } else {
        element.start = node_by_id.at(std::string(view(change.ends[0].node.id)));
        element.end = node_by_id.at(std::string(view(change.ends[1].node.id)));
        relationships.push_back(std::move(element));
      }
    }
  } while (!is_absent(cursor));
}

std::vector<Member> Graph::keys_of(const GraphElement& node) const {
  std::vector<Member> found;
  std::ranges::copy_if(node.properties, std::back_inserter(found),
                       [&](const Member& each) { return key_names_.contains(view(each.name)); });
  return found;
}

std::string Graph::node_text(const GraphElement& node) const {
  return '(' + content_text(node.labels, node.properties) + ')';
}

std::string Graph::relationship_text(const GraphElement& relationship, bool has_full_ends) const {
  const auto end_text = [&](const GraphElement& node) {
    const std::vector<Member> own = keys_of(node);
    return node_text(has_full_ends || own.empty() ? node : GraphElement{node.labels, own});
  };
  return end_text(nodes[relationship.start]) + "-[" + content_text(relationship.labels, relationship.properties) +
         "]->" + end_text(nodes[relationship.end]);
}

std::string Graph::caption(const GraphElement& node) const {
  std::vector<Member> shown = keys_of(node);
  if (shown.empty() && !node.properties.empty()) shown.push_back(node.properties.front());
  std::string out;
  for (const Member& each : shown) {
    if (!out.empty()) out += ", ";
    if (each.value.kind == GRAFT_STRING) {
      out += view(each.value);
    } else {
      append_value(out, each.value);
    }
  }
  return out;
}

}  // namespace graft::core::preview
