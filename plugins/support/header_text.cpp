#include "header_text.hpp"

#include <optional>
#include <utility>

#include "decimal.hpp"
#include "json.hpp"
#include "schemas.hpp"
#include "temporal.hpp"

namespace graft {
namespace {

const Schema* narrowest(int64_t number) {
  if (std::in_range<int8_t>(number)) return &optional_schema<GRAFT_SCHEMA_INT8>;
  if (std::in_range<int16_t>(number)) return &optional_schema<GRAFT_SCHEMA_INT16>;
  return std::in_range<int32_t>(number) ? &optional_schema<GRAFT_SCHEMA_INT32> : &optional_schema<GRAFT_SCHEMA_INT64>;
}

// Codes such as 007 and 12e45 stay text, because as numbers they would not be the same codes.
std::optional<Value> guess_number(std::string_view content, Arena arena) {
  const std::string_view digits = content.substr(content.starts_with('-') ? 1 : 0);
  const bool is_fraction = digits.contains('.');
  const bool is_padded = digits.size() > 1 && digits[0] == '0' && digits[1] != '.';
  constexpr size_t longest = 100;
  if (is_padded || digits.size() > longest ||
      digits.find_first_not_of(is_fraction ? "0123456789.eE+-" : "0123456789") != std::string_view::npos) {
    return std::nullopt;
  }
  const auto number = try_parse_json(content, arena, JsonNumbers::as_written);
  if (!number) return std::nullopt;
  if (number->kind == GRAFT_INT) return with_schema(*number, narrowest(number->as.integer));
  if (!as_float(*number)) return std::nullopt;
  const auto real = is_fraction ? exact_float(content) : std::nullopt;
  if (real) return with_schema(make_float(*real), &optional_schema<GRAFT_SCHEMA_FLOAT64>);
  return make_decimal(arena.copy(plain_decimal(content)));
}

std::optional<Value> guess(std::string_view content, Arena arena) {
  if (content.empty()) return std::nullopt;
  if (content == "null") return null_value;
  if (content == "true" || content == "false") {
    return with_schema(make_bool(content == "true"), &optional_schema<GRAFT_SCHEMA_BOOLEAN>);
  }
  if (content.front() == '{' || content.front() == '[') {
    const auto json = try_parse_json(content, arena);
    return json ? std::optional(*json) : std::nullopt;
  }
  if (content.size() == 10 && content[4] == '-' && content[7] == '-') return parse_temporal(GRAFT_DATE, content, arena);
  if (content.ends_with('Z') && (content.size() == 13 || content.size() == 24)) {
    const uint32_t kind = content.size() == 13 ? GRAFT_LOCAL_TIME : GRAFT_LOCAL_DATE_TIME;
    return parse_temporal(kind, content.substr(0, content.size() - 1), arena);
  }
  return guess_number(content, arena);
}

}  // namespace

Value guess_header(std::string_view content, Arena arena) {
  return guess(content, arena).value_or(with_schema(make_string(content), &optional_schema<GRAFT_SCHEMA_STRING>));
}

}  // namespace graft
