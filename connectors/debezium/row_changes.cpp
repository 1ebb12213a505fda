#include "row_changes.hpp"

#include <fmt/format.h>

#include "connectors/graph/hints.hpp"
#include "plugins/support/json.hpp"

namespace graft::debezium {
namespace {

constexpr End open_end{GRAFT_END_ANY};

Identity of_type(const Link& link) { return by_keys(link.relationship.names, {}); }

bool all_keys(const Table& table, auto holds) {
  return std::ranges::all_of(table.node.keys, holds, &Selector::field) &&
         (!table.is_join || std::ranges::all_of(table.links[0].node.keys, holds, &Selector::field));
}

}  // namespace

const Value& RowChanges::cell(const Value& row, std::string_view column) const {
  if (const Value* found = find(row, column)) return *found;
  throw bad_record(fmt::format("the row of {} has no column {}", table_.name, column));
}

Value RowChanges::read(std::string_view column, const Value& value, ColumnType declared) const {
  try {
    return reader_.read(value, declared, arena_);
  } catch (const Error& error) {
    throw bad_record(fmt::format("the column {} of {}: {}", column, table_.name, error.what()));
  }
}

// As in SQL, a foreign key with a null in it refers to nothing.
std::optional<Identity> RowChanges::node_in(const Element& node, const Value& row) const {
  const auto keys = arena_.allocate<Member>(node.keys.size());
  for (size_t index = 0; index < keys.size(); ++index) {
    const auto& [property, column] = node.keys[index];
    const Value& value = cell(row, column);
    if (is_null(value)) return std::nullopt;
    if (reader_.is_placeholder(value, {}, arena_)) {
      throw bad_record(
          fmt::format("the key {} of {} is not in the event: it needs REPLICA IDENTITY FULL", column, table_.name));
    }
    keys[index] = member(property, read(column, value, table_.type_of(column)));
  }
  return by_keys(node.names, keys);
}

Identity RowChanges::required_node_in(const Element& node, const Value& row) const {
  if (const auto found = node_in(node, row)) return *found;
  throw bad_record(fmt::format("a row of {} has a null in its node's key", table_.name));
}

std::span<const Member> RowChanges::properties_of(const Element& element, const Value& before, const Value& after) {
  ArenaVector<Member> chosen(arena_, after.size + element.includes.size());
  const auto choose = [&](std::string_view property, std::string_view column, const Value* value) {
    // A column that only shares a key's name must not change the key.
    if (std::ranges::contains(element.keys, property, &Selector::property)) return;
    const ColumnType type = table_.type_of(column);
    if (reader_.is_placeholder(*value, type, arena_)) {
      value = find(before, column);
      if (value == nullptr || is_null(*value) || !has_whole(before) || reader_.is_placeholder(*value, type, arena_)) {
        unavailable_column_ = column;
        return;
      }
    }
    chosen.push_back(member(property, read(column, *value, type)));
  };
  for (const Member& each : element.takes_rest ? members(after) : std::span<const Member>()) {
    const std::string_view column = view(each.name);
    if (!std::ranges::contains(table_.not_in_rest, column)) choose(column, column, &each.value);
  }
  for (const auto& [property, column] : element.includes) choose(property, column, &cell(after, column));
  return chosen.span();
}

std::span<const End> RowChanges::ends_of(const Link& link, const End& own, const End& other) const {
  return link.points_left ? arena_.array({other, own}) : arena_.array({own, other});
}

bool RowChanges::is_identifying(std::string_view column) const {
  return !all_keys(table_, [&](std::string_view key) { return key != column; });
}

// A join table whose primary key is not just its two ends may have many rows between them, or move one.
bool RowChanges::has_own_id() const {
  if (!table_.is_join || is_null(key_)) return false;
  if (key_.kind != GRAFT_MAP) {
    throw bad_record(fmt::format("the record's key is {}, and {} needs its columns: see key.converter", kind_name(key_),
                                 table_.name));
  }
  const auto is_of_an_end = [&](const Member& each) { return is_identifying(view(each.name)); };
  return !std::ranges::all_of(members(key_), is_of_an_end) ||
         !all_keys(table_, [&](std::string_view column) { return find(key_, column) != nullptr; });
}

Identity RowChanges::own_id() const {
  const auto sorted = arena_.copy(members(key_));
  std::ranges::sort(sorted, {}, [](const Member& each) { return view(each.name); });
  std::string id(table_.name);
  for (const Member& each : sorted) append_json(id += ':', each.value);
  // The Gremlin sink keeps that character for its own ids.
  for (size_t brace = id.find('{'); brace != std::string::npos; brace = id.find('{', brace))
    id.replace(brace, 1, "\\u007b");
  return by_id(GRAFT_BY_SOURCE_ID, arena_.copy(id), table_.links[0].relationship.names);
}

bool RowChanges::is_found_by_key() const {
  return has_own_id() || all_keys(table_, [&](std::string_view column) { return find(key_, column) != nullptr; });
}

bool RowChanges::is_found_by_header() const {
  const auto needs_no_schema = [](const Member& each) {
    return (each.value.kind == GRAFT_INT || each.value.kind == GRAFT_STRING) &&
           ColumnType::of(each.value).encoding == nullptr;
  };
  return !table_.is_join && is_found_by_key() && std::ranges::all_of(members(key_), needs_no_schema);
}

// Where PostgreSQL has logged only the primary key, the other columns come as null, or as zero if they are NOT NULL.
bool RowChanges::has_whole(const Value& before) const {
  return std::ranges::any_of(members(before), [&](const Member& each) {
    const Value& value = each.value;
    const bool is_zero = is_null(value) || (value.kind == GRAFT_STRING && value.size == 0) || as_float(value) == 0.0 ||
                         (value.kind == GRAFT_BOOL && value.as.integer == 0);
    return !is_zero && find(key_, view(each.name)) == nullptr;
  });
}

void RowChanges::require_whole(const Value& before) const {
  if (key_.kind == GRAFT_MAP ? has_whole(before) : before.kind == GRAFT_MAP) return;
  throw bad_record(
      fmt::format("the event does not have the old key of the row of {}: map its primary key, or give the "
                  "table REPLICA IDENTITY FULL",
                  table_.name));
}

bool RowChanges::has_moved(const Value& before, const Value& after) const {
  return !all_keys(table_, [&](std::string_view column) {
    const Value* old = find(before, column);
    return old == nullptr || to_json(*old) == to_json(cell(after, column));
  });
}

void RowChanges::require_values() const {
  if (unavailable_column_.empty()) return;
  throw bad_record(fmt::format(
      "the event lacks the unchanged large value of {0}, and its row of {1} {2}: give the table REPLICA IDENTITY FULL "
      "and write the row again, or leave {0} out of the mapping",
      unavailable_column_, table_.name, table_.is_join ? "may need a new relationship" : "needs a new node"));
}

void RowChanges::write(const Value& after, bool has_node) {
  if (table_.is_join) return write_join(null_value, after, false);
  const auto properties = properties_of(table_.node, null_value, after);
  if (!has_node) require_values();
  write_node(properties, null_value, after);
}

void RowChanges::update(const Value& before, const Value& after, bool renames) {
  if (!is_found_by_key() && key_.kind == GRAFT_MAP) require_whole(before);
  const bool moves = !has_own_id() && has_moved(before, after);
  if (moves) renames ? rename(before, after) : remove_by_row(before);
  if (table_.is_join) {
    write_join(before, after, true);
  } else {
    write_node(properties_of(table_.node, before, after), before, after);
  }
  if (moves && !renames) require_values();
}

void RowChanges::replace(const Value& old_key, const Value& after) {
  const auto properties = properties_of(table_.node, null_value, after);
  if (has_moved(old_key, after)) unavailable_column_.empty() ? remove_by_row(old_key) : rename(old_key, key_);
  write_node(properties, null_value, after);
}

void RowChanges::write_node(std::span<const Member> properties, const Value& before, const Value& after) {
  Change node = node_change(GRAFT_MERGE, required_node_in(table_.node, after));
  set_properties(node, properties);
  output_.add(node);
  write_foreign_keys(node.identity, before, after);
}

bool RowChanges::keeps_target(const Link& link, const Value& before, const Value& after) const {
  return std::ranges::all_of(link.node.keys, [&](const Selector& key) {
    return to_json(get(before, key.field)) == to_json(cell(after, key.field));
  });
}

// Events need not say what a foreign key was, so all relationships of its kind go but those that the row has now.
void RowChanges::write_foreign_keys(const Identity& own, const Value& before, const Value& after) {
  const End matched{GRAFT_END_MATCH, own};
  // Cascades change one foreign key at a time, so another may still name a row that is gone. That must get no node.
  const auto keeps = [&](const Link& link) { return keeps_target(link, before, after); };
  const bool may_be_cascade = table_.links.size() > 1 && has_whole(before) && !std::ranges::all_of(table_.links, keeps);
  for (const Link& link : table_.links) {
    const auto is_like = [&](const Link& other) { return link.is_like(other); };
    if (&*std::ranges::find_if(table_.links, is_like) != &link) continue;
    ArenaVector<Identity> targets(arena_, 1);
    ArenaVector<End> others(arena_, 1);
    for (const Link& each : table_.links) {
      const auto target = is_like(each) ? node_in(each.node, after) : std::nullopt;
      if (!target) continue;
      targets.push_back(*target);
      others.push_back({may_be_cascade && keeps(each) ? GRAFT_END_MATCH : GRAFT_END_MERGE, *target});
    }
    Change stale = relationship_change(GRAFT_DELETE, of_type(link), ends_of(link, matched, open_end));
    set_spared(stale, targets.span());
    output_.add(stale);
    for (const End& other : others.span()) {
      output_.add(relationship_change(GRAFT_MERGE, of_type(link), ends_of(link, {GRAFT_END_MERGE, own}, other)));
    }
  }
}

void RowChanges::write_join(const Value& before, const Value& after, bool is_update) {
  const Link& link = table_.links[0];
  const Identity identity = has_own_id() ? own_id() : of_type(link);
  const auto own = node_in(table_.node, after);
  const auto other = node_in(link.node, after);
  const auto properties = properties_of(link.relationship, before, after);
  // Ends that are part of the primary key do not change in an update.
  const auto is_in_key = [&](std::string_view column) { return find(key_, column) != nullptr; };
  const bool may_have_moved = is_update && has_own_id() && !all_keys(table_, is_in_key);
  if (may_have_moved) remove(before);
  if (!own || !other) return;
  if (!is_update || may_have_moved) require_values();
  const auto ends = ends_of(link, {GRAFT_END_MERGE, *own}, {GRAFT_END_MERGE, *other});
  Change change = relationship_change(GRAFT_MERGE, identity, ends);
  set_properties(change, properties);
  output_.add(change);
}

void RowChanges::remove(const Value& before) {
  if (has_own_id()) return output_.add(relationship_change(GRAFT_DELETE, own_id(), arena_.array({open_end, open_end})));
  if (!is_found_by_key()) require_whole(before);
  remove_by_row(old_row(before));
}

void RowChanges::remove_by_row(const Value& row) {
  if (!table_.is_join) {
    Change change = node_change(GRAFT_DELETE, required_node_in(table_.node, row));
    change.flags = GRAFT_DETACH;
    return output_.add(change);
  }
  const Link& link = table_.links[0];
  const auto own = node_in(table_.node, row);
  const auto other = node_in(link.node, row);
  if (!own || !other) return;
  output_.add(relationship_change(GRAFT_DELETE, of_type(link),
                                  ends_of(link, {GRAFT_END_MATCH, *own}, {GRAFT_END_MATCH, *other})));
}

std::span<const Member> RowChanges::new_keys(const Value& old, const Value& new_key) const {
  ArenaVector<Member> keys(arena_);
  for (const auto& [property, column] : table_.node.keys) {
    // A header has no schema, so the old value's says what the new one is.
    const ColumnType known = ColumnType::of(cell(old, column));
    if (const Value* value = find(new_key, column)) {
      keys.push_back(
          member(property, read(column, *value, known.encoding != nullptr ? known : table_.type_of(column))));
    }
  }
  return keys.span();
}

void RowChanges::rename(const Value& before, const Value& new_key) {
  if (!is_found_by_key()) require_whole(before);
  Change change = node_change(GRAFT_UPDATE, required_node_in(table_.node, old_row(before)));
  change.flags = graph::hint::renames;
  set_properties(change, new_keys(old_row(before), new_key));
  output_.add(change);
}

void RowChanges::truncate() {
  if (!table_.is_alone || (!table_.is_join && table_.node.labels.empty())) {
    throw bad_record(
        fmt::format("{} was truncated, and its part of the graph cannot be told from the rest", table_.name));
  }
  Change change = table_.is_join
                      ? relationship_change(GRAFT_DELETE, of_type(table_.links[0]), arena_.array({open_end, open_end}))
                      : node_change(GRAFT_DELETE, by_keys(table_.node.names, {}));
  if (!table_.is_join) change.flags = GRAFT_DETACH;
  output_.add(change);
}

}  // namespace graft::debezium
