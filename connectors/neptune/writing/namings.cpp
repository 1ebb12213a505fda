#include "namings.hpp"

#include <fmt/format.h>

#include <ranges>

#include "connectors/graph/name_sets.hpp"

namespace graft::neptune {
namespace {

constexpr size_t most_known = 10'000;

graph::NameSet names_of(std::span<const Member> members) {
  return graph::name_set(members | std::views::transform([](const Member& each) { return view(each.name); }));
}

}  // namespace

Namings::Example& Namings::example_of(const MappedNode& node) {
  const auto [entry, is_new] = nodes_.try_emplace(node.naming);
  if (is_new) {
    const IdForm form = form_of(node.id, arena_).value();
    entry->second = {node.id, form.text, graph::name_set(form.labels), graph::name_set(node.labels),
                     names_of(node.keys)};
  }
  return entry->second;
}

// Labels that were added later do not count, as with the schema strategy, whose constraints keep their nodes apart.
// Only where sink.keys makes the id can a change have named the vertex by more labels than its id shows.
Namings::Example Namings::example_of(const Element& vertex) const {
  Example example{.id = vertex.id, .labels = split_labels(vertex.label), .properties = names_of(vertex.properties)};
  if (const std::optional<IdForm> form = form_of(vertex.id, arena_); form && !form->labels.empty()) {
    example.form = form->text;
    example.id_labels = graph::name_set(form->labels);
    if (!rule_.keys.contains(form->labels[0])) example.labels = example.id_labels;
  }
  return example;
}

void Namings::list(Example& vertex) {
  if (std::exchange(vertex.is_listed, true)) return;
  for (const std::string_view label : vertex.labels) vertices_.emplace(label, &vertex);
}

bool Namings::clashes(const Example& node, const Example& vertex) {
  const bool has_labels = graph::includes(vertex.labels, node.labels);
  if (vertex.form.empty()) return has_labels && graph::includes(vertex.properties, node.properties);
  return vertex.form != node.form && (has_labels || graph::includes(node.labels, vertex.id_labels));
}

bool Namings::agrees(const Example& node, const Example& vertex) {
  return vertex.form == node.form && graph::includes(vertex.labels, node.labels);
}

const Namings::Example* Namings::find_near(const Example& node, bool (*fits)(const Example&, const Example&)) const {
  for (const std::string_view label : node.labels) {
    for (auto [each, end] = vertices_.equal_range(label); each != end; ++each) {
      if (fits(node, *each->second)) return each->second;
    }
  }
  return nullptr;
}

// A naming is known only once a sample shows it. So two tasks that start on an empty graph look again, and meet.
void Namings::load(Call call, Store& store, std::span<const MappedChange> changes, KnownNamings& known) {
  if (!is_watching_) return;
  for (const MappedChange& change : changes) {
    for (const MappedNode& node : change.nodes) {
      if (node.naming != 0 && !known.contains(node.naming)) example_of(node);
    }
  }
  is_watching_ = !nodes_.empty();
  if (!is_watching_) return;
  std::set<std::string_view> labels;
  for (const auto& [naming, node] : nodes_) labels.insert(node.labels.begin(), node.labels.end());
  for (const Element& vertex : store.read(call, {.samples = {labels.begin(), labels.end()}}, arena_)) {
    list(samples_.emplace(vertex.id, example_of(vertex)).first->second);
  }
  if (known.size() > most_known) known.clear();
  for (const auto& [naming, node] : nodes_) {
    if (find_near(node, agrees) != nullptr && find_near(node, clashes) == nullptr) known.insert(naming);
  }
}

void Namings::check(const MappedNode& node) {
  if (!is_watching_ || node.naming == 0) return;
  const Example* other = find_near(example_of(node), clashes);
  if (other == nullptr) return;
  throw bad_record(fmt::format(
      "the change names the node {:.200}, but vertices such as {:.200} have that label and another kind of id, so one "
      "node could become two. Name a label in one way, or give it sink.keys.<label> from its first vertex on. If the "
      "two ways never name the same node, set sink.ids.mixed=true",
      node.id, other->id));
}

void Namings::note_new_vertex(const MappedNode& node) {
  if (is_watching_ && node.naming != 0) list(example_of(node));
}

}  // namespace graft::neptune
