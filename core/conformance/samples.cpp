#include "core/conformance/samples.hpp"

#include <fmt/format.h>

#include <limits>

namespace graft::core::conformance {
namespace {

using namespace std::string_view_literals;

constexpr size_t large = size_t{1} << 18U;

Value nested(Arena arena, int depth) {
  Value value = make_int(1);
  for (int level = 0; level < depth; ++level) {
    value = level % 2 == 0 ? make_list(arena.array({value})) : make_map(arena.array({member("id", value)}));
  }
  return value;
}

Value plain_map(Arena arena, int64_t number) {
  const Value tags = make_list(arena.array({make_string("a"), make_string("b")}));
  return make_map(arena.array({member("id", make_int(number)), member(sample_name, make_string("plain")),
                               member("name", make_string("Ada")), member("items", tags), member("tags", tags)}));
}

Record record_of(const Value& key, const Value& value, const Value& headers = {}) {
  return {text(sample_name), 0, 0, 0, 1'700'000'000'000, key, value, headers};
}

}  // namespace

Record plain_record(Arena arena, int64_t number) { return record_of(make_string("key"), plain_map(arena, number)); }

Samples<Value> hostile_values(Arena arena) {
  const auto moment = [&](uint32_t kind, int64_t seconds, Text zone = {}) {
    return make_moment(kind, arena.make(graft_moment{seconds, 999'999'999, 0, zone}));
  };
  Value pairs = make_list(arena.array({make_int(1), make_string("one"), null_value, null_value}));
  pairs.kind = GRAFT_PAIRS;

  Samples<Value> all;
  all.add("null", null_value);
  all.add("a boolean", make_bool(true));
  all.add("the lowest integer", make_int(INT64_MIN));
  all.add("the highest integer", make_int(INT64_MAX));
  all.add("NaN", make_float(std::numeric_limits<double>::quiet_NaN()));
  all.add("infinity", make_float(-std::numeric_limits<double>::infinity()));
  all.add("empty text", make_string(""));
  all.add("text with quotes and controls", make_string("'\"`\\ $x {0} %s%n\r\n\0 é😀"sv));
  all.add("long text", make_string(arena.copy(std::string(large, 'x'))));
  all.add("bytes that are no UTF-8", make_bytes("\xff\xfe\0\x80"sv));
  all.add("a long decimal", make_decimal("-123456789012345678901234567890.000000000000000000001"));
  all.add("an empty list", make_list({}));
  all.add("a mixed list", make_list(arena.array({make_int(1), make_string("a"), null_value, make_map({})})));
  all.add("an empty map", make_map({}));
  all.add("a map with empty and repeated names",
          make_map(arena.array({member("", make_int(1)), member("id", make_int(2)), member("id", null_value)})));
  all.add("a map whose keys are not text", pairs);
  all.add("nested to the limit", nested(arena, GRAFT_MAX_DEPTH - 1));
  all.add("a date before the year 1", make_integral(GRAFT_DATE, -1'000'000));
  all.add("a local time", make_integral(GRAFT_LOCAL_TIME, 86'399'999'999'999));
  all.add("a time", moment(GRAFT_TIME, 86'399));
  all.add("a local date-time before 1970", moment(GRAFT_LOCAL_DATE_TIME, -1));
  all.add("a date-time after the year 9999", moment(GRAFT_DATE_TIME, 300'000'000'000, text("UTC")));
  all.add("a negative duration", make_duration(arena.make(graft_duration{-14, -3, -5, 1})));
  all.add("a point", make_point(arena.make(graft_point{4979, 3, -180, 90, 0.5})));
  all.add("a plain map", plain_map(arena, 1));
  return all;
}

Samples<Record> hostile_records(Arena arena) {
  const Samples<Value> values = hostile_values(arena);
  Samples<Record> all;
  for (size_t index = 0; index < values.items.size(); ++index) {
    const Value& value = values.items[index];
    const Value holder = make_map(arena.array({member("id", value), member(sample_name, value)}));
    all.add("a key and value that are " + values.names[index], record_of(value, value));
    all.add("fields and headers that are " + values.names[index], record_of(holder, holder, holder));
  }
  all.add("a source's record", make_record(sample_name, null_value, plain_map(arena, 2)));
  all.add("a plain record", plain_record(arena, 3));
  for (size_t index = 0; index < all.items.size(); ++index) {
    if (all.items[index].offset == 0) all.items[index].offset = static_cast<int64_t>(index);
  }
  return all;
}

Samples<graft_encoded> hostile_bytes(Arena arena) {
  Samples<graft_encoded> all;
  const auto add = [&](const char* name, std::string_view bytes) { all.add(name, {text(sample_name), text(bytes)}); };
  all.add("a null", {text(sample_name)});
  add("no bytes", "");
  add("one zero byte", "\0"sv);
  add("digits", "1234");
  add("eight bytes of 0xff", "\xff\xff\xff\xff\xff\xff\xff\xff");
  add("a registry's frame with a huge length", "\0\0\0\0\1\xfe\xff\xff\xff\x0f"sv);
  add("JSON", R"({"id": 1, "name": "Ada"})");
  add("JSON that is cut short", R"({"id": [1, "a)");
  add("JSON with broken characters", "[\"\\ud800\", \"\xc3\x28\"]");
  add("JSON with a null schema", R"({"schema": null, "payload": 1e999})");
  add("endless opening brackets", arena.copy(std::string(large, '[')));
  add("brackets nested past the limit", arena.copy(std::string(1000, '[') + std::string(1000, ']')));
  return all;
}

}  // namespace graft::core::conformance
