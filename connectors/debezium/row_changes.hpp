// The graph changes that one row's change stands for.
#pragma once

#include "graft/call.hpp"
#include "graft/outputs.hpp"
#include "mapping.hpp"

namespace graft::debezium {

// Lives for one record. Its methods throw bad_record.
class RowChanges {
 public:
  // `key` is the record's: a map of the primary key's columns, or anything else if that is not known.
  RowChanges(const Table& table, const ColumnReader& reader, const Value& key, Arena arena, Output<Change> output)
      : table_(table), reader_(reader), key_(key), arena_(arena), output_(output) {}

  // `has_node`: the row's node is there already, with the values that the event lacks.
  void write(const Value& after, bool has_node);
  void update(const Value& before, const Value& after, bool renames);
  void remove(const Value& before);
  // In place, so that the node keeps its relationships and properties.
  void rename(const Value& before, const Value& new_key);
  // Makes a new node for the old key's, or renames that if it holds a value which the event lacks.
  void replace(const Value& old_key, const Value& after);
  void truncate();

  // What the database does to the rows that refer to this one, where it logs nothing of that.
  void cascade_delete(const Value& before);
  void cascade_key(const Value& before, const Value& new_key);
  // Links the rows that went on referring to this one while it was gone.
  void gather_referrers(const Value& after);

  // Whether the record's key is enough to find the row's element.
  bool is_found_by_key() const;
  // Whether a key in a header, which has no schema, is enough to find the row's node.
  bool is_found_by_header() const;

 private:
  void write_node(std::span<const Member> properties, const Value& before, const Value& after);
  void write_foreign_keys(const Identity& own, const Value& before, const Value& after);
  bool keeps_target(const Link& link, const Value& before, const Value& after) const;
  std::span<const Member> new_keys(const Value& old, const Value& new_key) const;
  std::span<const Member> as_held(const Link& link, std::span<const Member> keys) const;
  Identity referring_nodes(const Referrer& referrer, const Value& row) const;
  const Value& old_row(const Value& before) const { return before.kind == GRAFT_MAP ? before : key_; }
  void write_join(const Value& before, const Value& after, bool is_update);
  void require_values() const;
  void remove_by_row(const Value& row);
  bool has_moved(const Value& before, const Value& after) const;
  bool has_whole(const Value& before) const;
  void require_whole(const Value& before) const;

  bool has_own_id() const;
  bool is_identifying(std::string_view column) const;
  Identity own_id() const;
  std::optional<Identity> node_in(const Element& node, const Value& row) const;
  Identity required_node_in(const Element& node, const Value& row) const;
  std::span<const Member> properties_of(const Element& element, const Value& before, const Value& after);
  const Value& cell(const Value& row, std::string_view column) const;
  Value read(std::string_view column, const Value& value, ColumnType declared) const;
  std::span<const End> ends_of(const Link& link, const End& own, const End& other) const;

  const Table& table_;
  const ColumnReader& reader_;
  const Value& key_;
  Arena arena_;
  Output<Change> output_;
  std::string_view unavailable_column_;  // one whose value the event does not have
};

}  // namespace graft::debezium
