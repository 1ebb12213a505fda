#include "extended_json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <optional>

#include "plugins/support/base64.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::mongodb {
namespace {

using Reading = std::optional<Value>;

bool is_string(const Value& value) { return value.kind == GRAFT_STRING; }
Value kept(const std::string& content, Arena arena) { return make_string(arena.copy(content)); }

template <class Number>
Reading number_in(const Value& digits, Value (*make)(Number)) {
  if (!is_string(digits)) return {};
  Number number{};
  const char* end = digits.as.bytes + digits.size;
  const auto [stop, error] = std::from_chars(digits.as.bytes, end, number);
  return error == std::errc() && stop == end ? Reading(make(number)) : std::nullopt;
}

Reading date(const Value& written, Arena arena) {
  if (is_string(written)) return parse_temporal(GRAFT_DATE_TIME, view(written), arena);
  const Reading millis = written.kind == GRAFT_INT ? written : number_in(get(written, "$numberLong"), make_int);
  if (!millis) return {};
  return moment_from_millis(GRAFT_DATE_TIME, millis->as.integer, arena);
}

Reading binary(const Value& base64, const Value& subtype, Arena arena) {
  if (!is_string(base64) || !is_string(subtype)) return {};
  const bool is_uuid = view(subtype) == "04" || view(subtype) == "4";
  const auto bytes = is_uuid ? decode_base64(view(base64), arena) : std::nullopt;
  return bytes ? kept(fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(*bytes)), "")), arena) : base64;
}

Reading uuid(const Value& written, Arena arena) {
  if (!is_string(written)) return {};
  std::string digits(view(written));
  std::erase(digits, '-');
  return kept(digits, arena);
}

Reading regex(const Value& pattern, const Value& flags, Arena arena) {
  if (!is_string(pattern) || !is_string(flags)) return {};
  return kept(fmt::format("/{}/{}", view(pattern), view(flags)), arena);
}

Reading timestamp(const Value& seconds, const Value& increment, Arena arena) {
  if (seconds.kind != GRAFT_INT || increment.kind != GRAFT_INT) return {};
  return kept(fmt::format("Timestamp({}, {})", seconds.as.integer, increment.as.integer), arena);
}

Reading of_one_member(std::string_view name, const Value& inner, Arena arena) {
  if (name == "$oid" || name == "$numberDecimal" || name == "$symbol" || name == "$code") {
    return is_string(inner) ? Reading(inner) : std::nullopt;
  }
  if (name == "$date") return date(inner, arena);
  if (name == "$numberLong" || name == "$numberInt") return number_in(inner, make_int);
  if (name == "$numberDouble") return number_in(inner, make_float);
  if (name == "$binary") return binary(get(inner, "base64"), get(inner, "subType"), arena);
  if (name == "$uuid") return uuid(inner, arena);
  if (name == "$regularExpression") return regex(get(inner, "pattern"), get(inner, "options"), arena);
  if (name == "$timestamp") return timestamp(get(inner, "t"), get(inner, "i"), arena);
  if (name == "$minKey") return make_string("MinKey");
  if (name == "$maxKey") return make_string("MaxKey");
  if (name == "$undefined") return null_value;
  return {};
}

Reading of_two_members(const Value& map, Arena arena) {
  if (const Value* base64 = find(map, "$binary")) return binary(*base64, get(map, "$type"), arena);
  if (const Value* pattern = find(map, "$regex")) return regex(*pattern, get(map, "$options"), arena);
  const Value& code = get(map, "$code");
  return is_string(code) && find(map, "$scope") != nullptr ? Reading(code) : std::nullopt;
}

// MongoDB takes 5 and 5.0 for one id.
Value plain_id(const Value& written, Arena arena) {
  const Value value = unwrap(written, arena);
  if (value.kind == GRAFT_FLOAT && std::trunc(value.as.real) == value.as.real && std::abs(value.as.real) < 0x1p63) {
    return make_int(static_cast<int64_t>(value.as.real));
  }
  if (value.kind == GRAFT_MAP) {
    const auto all = arena.copy(members(value));
    for (Member& each : all) each.value = plain_id(each.value, arena);
    return make_map(all);
  }
  if (value.kind != GRAFT_LIST) return value;
  const auto all = arena.copy(items(value));
  for (Value& item : all) item = plain_id(item, arena);
  return make_list(all);
}

bool is_written_as_string(const Value& value) {
  return is_string(value) || value.kind == GRAFT_BYTES || (value.kind >= GRAFT_DATE && value.kind <= GRAFT_DURATION);
}

}  // namespace

Value unwrap(const Value& value, Arena arena) {
  if (value.kind == GRAFT_BYTES) return make_string(text_of(value, arena));
  const auto all = members(value);
  if (all.empty() || all.size() > 2 || !view(all[0].name).starts_with('$')) return value;
  return (all.size() == 1 ? of_one_member(view(all[0].name), all[0].value, arena) : of_two_members(value, arena))
      .value_or(value);
}

Id id_of(const Value& value, Arena arena) {
  const Value plain = plain_id(value, arena);
  return {text_of(plain, arena), is_written_as_string(plain)};
}

std::string_view text_of(const Value& unwrapped, Arena arena) {
  if (is_string(unwrapped)) return view(unwrapped);
  const std::string_view json = arena.copy(to_json(unwrapped));
  return is_written_as_string(unwrapped) ? json.substr(1, json.size() - 2) : json;
}

}  // namespace graft::mongodb
