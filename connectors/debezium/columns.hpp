// The values of columns, from Debezium's encodings to what a graph stores.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/values/value_reader.hpp"

namespace graft::debezium {

struct Encoding;

// What a schema says of a column, or a config for events without one.
struct ColumnType {
  // From the last part of a schema's name, such as MicroTimestamp, or from Decimal(2).
  static std::optional<ColumnType> named(std::string_view name);
  // Nothing special for most.
  static ColumnType of(const Value& value);

  const Encoding* encoding = nullptr;
  int64_t scale = 0;
};

class ColumnReader {
 public:
  static Options options_after(Options own);
  explicit ColumnReader(const Settings& settings);

  // Throws bad_record. `declared` counts where the value has no named schema.
  Value read(const Value& value, ColumnType declared, Arena arena) const;

  // Whether it stands for a large value that has not changed, and that the database did not log.
  bool is_placeholder(const Value& value, ColumnType declared, Arena arena) const;

  // Reads JSON in a key or value that is text.
  Value parsed(const Value& part, Arena arena) const;

 private:
  Value read_list(const Value& list, ColumnType declared, Arena arena) const;
  Value read_map(const Value& map, Arena arena) const;
  Value decimal(std::string_view bytes, int64_t scale, Arena arena) const;

  neo4j::ValueReader reader_;
  std::string_view placeholder_;
  // As text, bytes in Base64 and in hex, a UUID, and an hstore in JSON.
  std::vector<std::string> placeholder_texts_;
};

}  // namespace graft::debezium
