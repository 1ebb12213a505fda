#include "witnesses.hpp"

#include <fmt/format.h>

#include <boost/unordered/unordered_flat_set.hpp>

#include "connectors/graph/values.hpp"
#include "edits.hpp"

namespace graft::neptune {
namespace {

constexpr size_t witnesses_per_window = 32;
constexpr size_t most_witnesses = 256;

uint64_t key_of(uint8_t entity, std::string_view id) { return graph::mix(entity, std::hash<std::string_view>()(id)); }

// Any server gives these back as they were written.
bool is_plain(const Value& value) {
  return value.kind == GRAFT_BOOL || value.kind == GRAFT_INT || value.kind == GRAFT_STRING;
}

}  // namespace

bool Witnesses::Witness::is_borne_out_by(const Element* found) const {
  if (found == nullptr || !exists) return found == nullptr && !exists;
  return std::ranges::all_of(hashes, [&](const auto& each) {
    const Value* value = find(found->properties, each.first);
    return value != nullptr && graph::key_hash(*value) == each.second;
  });
}

void Witnesses::forget(std::span<const Edit> edits) {
  if (witnesses_.empty()) return;
  boost::unordered_flat_set<std::string_view> detached;
  for (const Edit& edit : edits) {
    const std::string_view id = id_of(edit.change.identity);
    witnesses_.erase(key_of(edit.change.entity, id));
    if (edit.change.entity == GRAFT_NODE && edit.change.operation == GRAFT_DELETE) detached.insert(id);
  }
  if (detached.empty()) return;
  erase_if(witnesses_,
           [&](const auto& each) { return detached.contains(each.second.from) || detached.contains(each.second.to); });
}

// Other tasks may rightly write over values, and take edges away with their ends.
void Witnesses::note(std::span<const Edit> edits) {
  for (const Edit& edit : edits.last(std::min(edits.size(), witnesses_per_window))) {
    const Change& change = edit.change;
    forget({&edit, 1});
    if (!is_alone_ && (change.entity != GRAFT_NODE || change.operation != GRAFT_MERGE)) continue;
    Witness witness{
        .number = ++count_, .id = std::string(id_of(change.identity)), .exists = change.operation != GRAFT_DELETE};
    if (change.entity == GRAFT_RELATIONSHIP) {
      witness.from = id_of(change.ends[0].node);
      witness.to = id_of(change.ends[1].node);
    }
    for (const auto& [name, value] : is_alone_ ? properties(change) : std::span<const Member>()) {
      if (is_plain(value)) witness.hashes.emplace_back(view(name), graph::key_hash(value));
    }
    const uint64_t key = key_of(change.entity, witness.id);
    witnesses_.emplace(key, std::move(witness));
  }
  if (witnesses_.size() <= most_witnesses) return;
  erase_if(witnesses_, [&](const auto& each) { return count_ - each.second.number >= most_witnesses / 2; });
}

// Only a replica, whose ids derive from nothing, has no other writers. Elsewhere the latest write alone counts.
void Witnesses::check(Call call, Store& store) {
  if (store.connection_count() == checked_connections_) return;
  uint64_t latest = 0;
  for (const auto& [key, witness] : witnesses_) latest = std::max(latest, witness.number);
  std::vector<const Witness*> heard;
  Lookups lookups{.wants_values = true};
  for (const auto& [key, witness] : witnesses_) {
    if (witness.number != latest && (!is_alone_ || witness.id.contains('{'))) continue;
    heard.push_back(&witness);
    (witness.from.empty() ? lookups.vertices : lookups.edges).push_back(witness.id);
  }
  const std::vector<Element> found = heard.empty() ? std::vector<Element>() : store.read(call, lookups, call.arena());
  for (const Witness* witness : heard) {
    const auto element = std::ranges::find_if(found, [&](const Element& each) {
      return each.id == witness->id && each.from.empty() == witness->from.empty();
    });
    if (witness->is_borne_out_by(element == found.end() ? nullptr : &*element)) continue;
    throw fatal(fmt::format(
        "the {} {:.200} is no longer as this task left it. If the target was restored from an older copy or emptied, "
        "reset the connector's offsets, so that the records are written again. If somebody else changed it, restart "
        "the task",
        witness->from.empty() ? "vertex" : "edge", witness->id));
  }
  checked_connections_ = store.connection_count();
}

void Witnesses::note_rebalance() {
  if (!is_alone_) witnesses_.clear();
}

}  // namespace graft::neptune
