// Turns the parts of a Kafka Connect record into what a graph database should see.
#pragma once

#include "graft/options.hpp"

namespace graft::neo4j {

// Results point into the input and the arena. What cannot be converted throws bad_record.
// A map or list without a schema is plain JSON, and is passed on unread.
class ValueReader {
 public:
  // `decimals`, `json.in.text` and `named.types`, which a plugin adds to its own options.
  static Options options();
  static Options options_after(Options own);

  explicit ValueReader(const Settings& settings);

  Value value(const Value& value, Arena arena) const { return is_plain(value) ? value : read(value, true, arena); }
  Value key(const Value& key, Arena arena) const { return is_plain(key) ? key : read(key, false, arena); }

  // Always a map. Names may repeat, and the last counts.
  Value headers(const Value& headers, Arena arena) const;

 private:
  enum class JsonInText { never, containers, any, required };

  static bool is_plain(const Value& value) {
    return value.kind == GRAFT_NULL ||
           (value.schema == nullptr && (value.kind == GRAFT_MAP || value.kind == GRAFT_LIST));
  }

  Value read(const Value& part, bool is_value, Arena arena) const;
  Value read_text(const Value& part, bool is_value, Arena arena) const;
  Value convert(const Value& value, Arena arena) const;
  Value convert_children(const Value& value, Arena arena) const;

  bool decimals_as_text_;
  bool named_types_;
  JsonInText json_in_text_;
};

}  // namespace graft::neo4j
