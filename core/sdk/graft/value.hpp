// Reading and making values and records. They are the ABI's own structs, so nothing is converted.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "abi.h"

namespace graft {

using Text = graft_text;
using Value = graft_value;
using Member = graft_member;
using Schema = graft_schema;
using Record = graft_record;

constexpr std::string_view view(Text text) { return {text.data, text.size}; }
constexpr Text text(std::string_view view) { return {view.data() != nullptr ? view.data() : "", view.size()}; }
constexpr bool is_absent(Text text) { return text.data == nullptr; }

constexpr bool is_null(const Value& value) { return value.kind == GRAFT_NULL; }

// The content of a string, bytes or decimal.
constexpr std::string_view view(const Value& value) { return {value.as.bytes, value.size}; }

// Empty unless the value is a list or pairs.
constexpr std::span<const Value> items(const Value& value) {
  if (value.kind != GRAFT_LIST && value.kind != GRAFT_PAIRS) return {};
  return {value.as.items, value.size};
}

// Empty unless the value is a map.
constexpr std::span<const Member> members(const Value& value) {
  if (value.kind != GRAFT_MAP) return {};
  return {value.as.members, value.size};
}

constexpr const Value* find(std::span<const Member> members, std::string_view name) {
  for (size_t index = members.size(); index-- > 0;) {
    if (view(members[index].name) == name) return &members[index].value;
  }
  return nullptr;
}
constexpr const Value* find(const Value& map, std::string_view name) { return find(members(map), name); }

inline constexpr Value null_value{};

// Null when there is no such member.
constexpr const Value& get(const Value& map, std::string_view name) {
  const Value* found = find(map, name);
  return found != nullptr ? *found : null_value;
}

constexpr std::string_view schema_name(const Value& value) {
  return value.schema != nullptr ? view(value.schema->name) : std::string_view();
}

// For messages: "expected a map, found a list".
constexpr std::string_view kind_name(const Value& value) {
  constexpr std::array<std::string_view, GRAFT_POINT + 1> names{"null",        "a boolean",
                                                                "an integer",  "a float",
                                                                "a string",    "bytes",
                                                                "a decimal",   "a list",
                                                                "a map",       "a map with keys that are not text",
                                                                "a date",      "a local time",
                                                                "a time",      "a local date-time",
                                                                "a date-time", "a duration",
                                                                "a point"};
  return value.kind < names.size() ? names[value.kind] : "a value of unknown kind";
}

// These borrow what they are given: copy it into the arena first unless it lives long enough.
constexpr Value make_integral(uint32_t kind, int64_t number) { return {kind, 0, {.integer = number}, nullptr}; }
constexpr Value make_bool(bool truth) { return make_integral(GRAFT_BOOL, truth ? 1 : 0); }
constexpr Value make_int(int64_t number) { return make_integral(GRAFT_INT, number); }
constexpr Value make_float(double number) { return {GRAFT_FLOAT, 0, {.real = number}, nullptr}; }
constexpr Value make_textual(uint32_t kind, std::string_view content) {
  return {kind, static_cast<uint32_t>(content.size()), {.bytes = text(content).data}, nullptr};
}
constexpr Value make_string(std::string_view content) { return make_textual(GRAFT_STRING, content); }
constexpr Value make_bytes(std::string_view content) { return make_textual(GRAFT_BYTES, content); }
constexpr Value make_decimal(std::string_view digits) { return make_textual(GRAFT_DECIMAL, digits); }
constexpr Value make_list(std::span<const Value> items) {
  return {GRAFT_LIST, static_cast<uint32_t>(items.size()), {.items = items.data()}, nullptr};
}
constexpr Value make_map(std::span<const Member> members) {
  return {GRAFT_MAP, static_cast<uint32_t>(members.size()), {.members = members.data()}, nullptr};
}
constexpr Value make_moment(uint32_t kind, const graft_moment* moment) {
  return {kind, 0, {.moment = moment}, nullptr};
}
constexpr Value make_duration(const graft_duration* duration) {
  return {GRAFT_DURATION, 0, {.duration = duration}, nullptr};
}
constexpr Value make_point(const graft_point* point) { return {GRAFT_POINT, 0, {.point = point}, nullptr}; }

constexpr Value with_schema(Value value, const Schema* schema) {
  value.schema = schema;
  return value;
}

constexpr Member member(std::string_view name, const Value& value) { return {text(name), value}; }

// A source's record, for whichever partition its key leads to.
constexpr Record make_record(std::string_view topic, const Value& key, const Value& value) {
  return {text(topic), -1, 0, -1, -1, key, value, {}};
}

}  // namespace graft
