// The changes to the rows that refer to a row, of which no event tells. Their nodes are found by the foreign key that
// they hold.
#include <fmt/format.h>

#include "plugins/support/json.hpp"
#include "row_changes.hpp"

namespace graft::debezium {
namespace {

// The nodes that a cascade deletes are not known one by one, so nothing can follow from their keys.
void refuse_further_cascade(const Table& deleted, const Table& child) {
  for (const auto& [table, link] : child.referrers) {
    const bool needs_nothing = link->on_delete == OnDelete::restrict || link->on_delete == OnDelete::deferred ||
                               (link->on_delete == OnDelete::set_null && link->held_in.empty());
    if (table->is_join || needs_nothing) continue;
    throw bad_record(fmt::format(
        "the delete of a row of {0} cascades to {1} and on to {2}, which is not logged and cannot be followed in the "
        "graph. Have the application delete the rows of {1} first, and set decoder.on.delete.{1}=restrict",
        deleted.name, child.name, table->name));
  }
}

}  // namespace

// Those of this row's keys that are given, under the names that a referring node has for them.
std::span<const Member> RowChanges::as_held(const Link& link, std::span<const Member> keys) const {
  ArenaVector<Member> held(arena_, keys.size());
  for (size_t index = 0; index < link.held_in.size(); ++index) {
    if (const Value* value = find(keys, link.node.keys[index].property))
      held.push_back(member(link.held_in[index], *value));
  }
  return held.span();
}

Identity RowChanges::referring_nodes(const Referrer& referrer, const Value& row) const {
  return by_keys(referrer.table->node.names, as_held(*referrer.link, keys(required_node_in(table_.node, row))));
}

void RowChanges::cascade_delete(const Value& before) {
  for (const Referrer& referrer : table_.referrers) {
    const OnDelete rule = referrer.link->on_delete;
    if (referrer.link->held_in.empty() || (rule != OnDelete::cascade && rule != OnDelete::set_null)) continue;
    Change change = node_change(GRAFT_UPDATE, referring_nodes(referrer, old_row(before)));
    if (rule == OnDelete::cascade) {
      refuse_further_cascade(table_, *referrer.table);
      change.operation = GRAFT_DELETE;
      change.flags = GRAFT_DETACH;
    } else {
      const auto nulls = arena_.copy(keys(change.identity));
      for (Member& each : nulls) each.value = null_value;
      set_properties(change, nulls);
    }
    output_.add(change);
  }
}

void RowChanges::cascade_key(const Value& before, const Value& new_key) {
  for (const Referrer& referrer : table_.referrers) {
    if (referrer.link->held_in.empty() || referrer.link->on_delete == OnDelete::deferred) continue;
    Change change = node_change(GRAFT_UPDATE, referring_nodes(referrer, old_row(before)));
    set_properties(change, as_held(*referrer.link, new_keys(old_row(before), new_key)));
    if (to_json(make_map(properties(change))) != to_json(make_map(keys(change.identity)))) output_.add(change);
  }
}

void RowChanges::gather_referrers(const Value& after) {
  for (const Referrer& referrer : table_.referrers) {
    const Link& link = *referrer.link;
    if (link.on_delete != OnDelete::deferred) continue;
    const auto ends = ends_of(link, {GRAFT_END_MATCH, referring_nodes(referrer, after)},
                              {GRAFT_END_MATCH, required_node_in(table_.node, after)});
    output_.add(relationship_change(GRAFT_MERGE, by_keys(link.relationship.names, {}), ends));
  }
}

}  // namespace graft::debezium
