// Between the plain JSON of a payload and the values that its schema makes of it.
#pragma once

#include <string>

#include "graft/arena.hpp"

namespace graft::converters {

// For one payload, parsed with JsonNumbers::as_written. What does not fit its schema throws bad_record.
class PayloadReader {
 public:
  struct Rules {
    bool null_takes_default = true;
    bool absent_takes_default = true;
    bool drops_undeclared = true;  // otherwise such a member makes a bad record
  };

  PayloadReader(Rules rules, Arena arena) : rules_(rules), arena_(arena) {}

  // `name` starts the path in an error.
  Value read(std::string_view name, const Value& json, const Schema& schema);

  bool dropped_members() const { return dropped_members_; }

 private:
  struct Path {
    const Path* parent;
    std::string_view name;  // of a field; otherwise `index` counts
    size_t index = 0;

    std::string text() const;
  };

  Value typed(const Value& json, const Schema& schema, const Path& path);
  Value without_value(const Schema& schema, bool takes_default, const Path& path);
  void check_undeclared(const Value& json, const Schema& schema, const Path& path);
  Value content(const Value& json, const Schema& schema, const Path& path);
  Value read_struct(const Value& json, const Schema& schema, const Path& path);
  Value read_map(const Value& json, const Schema& schema, const Path& path);
  Value read_integer(const Value& json, const Schema& schema, const Path& path) const;
  Value read_bytes(const Value& json, const Schema& schema, const Path& path) const;
  void spend(int64_t values);
  void spend_on(const Value& fallback);

  Rules rules_;
  Arena arena_;
  bool dropped_members_ = false;
  // Absent fields and defaults take no room in a payload, so a small one could stand for any number of values.
  int64_t allowance_ = 1'000'000;
};

struct PayloadFormat {
  bool null_takes_default;
  bool numeric_decimals;
};

// `declared` serves if the value has no schema of its own. Without either, the value is returned as it is.
Value payload_to_json(const Value& value, const Schema* declared, PayloadFormat format, Arena arena);

}  // namespace graft::converters
