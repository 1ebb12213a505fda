// JSON text to values and back.
#pragma once

#include <expected>
#include <optional>
#include <string>
#include <string_view>

#include "graft/arena.hpp"

namespace graft {

struct JsonFault {
  std::string_view reason;  // never holds any of the input
  size_t offset = 0;
  bool is_syntax = true;  // false for what is JSON, but is past a limit

  std::string message() const;
};

enum class JsonNumbers {
  binary,     // int64 or double; a number that fits neither is a fault
  as_written  // int64, or else a decimal that holds the number's own text, exponent and all
};

// The value points only into the arena. A byte order mark and leading zeros are tolerated, as in Kafka Connect.
std::expected<Value, JsonFault> try_parse_json(std::string_view json, Arena arena,
                                               JsonNumbers numbers = JsonNumbers::binary);

// Throws bad_record.
Value parse_json(std::string_view json, Arena arena);

// Bytes become base64, temporals ISO text, pairs a list of [key, value], and floats that are not finite their names.
void append_json(std::string& out, const Value& value);
std::string to_json(const Value& value);

// The shortest text that reads back as this float, and never as an integer.
void append_float(std::string& out, double number);

// From a number, or from the name by which JSON carries a float that is not finite.
std::optional<double> as_float(const Value& value);

}  // namespace graft
