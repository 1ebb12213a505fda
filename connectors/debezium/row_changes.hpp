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

  void write(const Value& before, const Value& after, bool is_update);
  void remove(const Value& before);
  // In place, so that the node keeps its relationships and properties. Returns false if it is not that kind of row.
  bool rename(const Value& before, const Value& new_key);
  void truncate();

  // Whether the record's key is enough to find the row's element.
  bool is_found_by_key() const;
  // A column whose value the event did not have, if any.
  std::string_view unavailable_column() const { return unavailable_column_; }

 private:
  void write_foreign_keys(const Identity& own, const Value& after);
  void write_join(const Value& before, const Value& after, bool is_update);
  void remove_if_moved(const Identity& relationship, std::span<const End> ends);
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
  std::string_view unavailable_column_;
};

}  // namespace graft::debezium
