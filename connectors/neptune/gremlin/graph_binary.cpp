#include "graph_binary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ctime>

#include "graft/error.hpp"
#include "plugins/support/decimal.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::gremlin {
namespace {

Error malformed(std::string_view fault) { return fatal(fmt::format("cannot read the server's reply: {}", fault)); }

}  // namespace

void Encoder::put(std::string_view content) {
  type(string_type);
  bare(content);
}

void Encoder::put(Constant constant) {
  type(constant.type);
  put(constant.name);
}

void Encoder::put(const Value& value) {
  switch (value.kind) {
    case GRAFT_BOOL:
      type(boolean_type);
      return number(static_cast<uint8_t>(value.as.integer));
    case GRAFT_INT:
      type(long_type);
      return number(value.as.integer);
    case GRAFT_FLOAT:
      type(double_type);
      return number(std::bit_cast<uint64_t>(value.as.real));
    case GRAFT_STRING:
      return put(view(value));
    case GRAFT_DATE_TIME:
      return put_date(*value.as.moment);
    case GRAFT_LIST:
      type(list_type);
      count(value.size);
      for (const Value& item : items(value)) put(item);
      return;
    default:
      throw bad_record(fmt::format("Gremlin cannot store {}", kind_name(value)));
  }
}

void Encoder::put_date(const graft_moment& moment) {
  if (!has_offset_dates_) {
    type(date_type);
    return number(moment.seconds * 1000 + moment.nanos / nanos_per_milli);
  }
  const std::time_t seconds = moment.seconds;
  std::tm day{};
  gmtime_r(&seconds, &day);
  type(offset_date_time_type);
  number<int32_t>(day.tm_year + 1900);
  number(static_cast<uint8_t>(day.tm_mon + 1));
  number(static_cast<uint8_t>(day.tm_mday));
  number(floor_remainder(moment.seconds, seconds_per_day) * nanos_per_second + moment.nanos);
  number<int32_t>(0);
}

void Encoder::fill_count(size_t place, size_t value) {
  const auto big_endian = std::bit_cast<std::array<char, 4>>(std::byteswap(static_cast<uint32_t>(value)));
  std::ranges::copy(big_endian, bytes.data() + place);
}

std::string_view Decoder::take(size_t count) {
  if (count > rest_.size()) throw malformed("it is cut short");
  return std::exchange(rest_, rest_.substr(count)).substr(0, count);
}

std::span<Value> Decoder::values(size_t count, int depth) {
  if (count > room_) throw malformed("it is cut short");
  room_ -= count;
  const auto all = arena_.allocate<Value>(count);
  for (Value& each : all) each = value(depth + 1);
  return all;
}

Value Decoder::bare_map(int depth) {
  const auto pairs = values(size_t{2} * number<uint32_t>(), depth);
  const auto all = arena_.allocate<Member>(pairs.size() / 2);
  for (size_t index = 0; index < all.size(); ++index) {
    if (pairs[2 * index].kind != GRAFT_STRING) throw malformed("a map's key is not text");
    all[index] = member(view(pairs[2 * index]), pairs[2 * index + 1]);
  }
  return make_map(all);
}

Value Decoder::offset_date_time() {
  saw_offset_date_ = true;
  const auto year = number<int32_t>();
  const auto month = number<uint8_t>();
  const auto date = make_date(year, month, number<uint8_t>());
  const auto nanos = number<int64_t>();
  const auto offset = number<int32_t>();
  if (!date || nanos < 0 || std::abs(int64_t{offset}) > seconds_per_day) throw malformed("there is no such date");
  const int64_t seconds = date->as.integer * seconds_per_day + nanos / nanos_per_second - offset;
  return make_moment(GRAFT_DATE_TIME,
                     arena_.make(graft_moment{seconds, static_cast<int32_t>(nanos % nanos_per_second), offset}));
}

std::string Decoder::steps(int depth) {
  std::string shown;
  for (auto left = number<uint32_t>(); left > 0; --left) {
    shown += fmt::format("{}{}(", shown.empty() ? "" : ".", bare());
    for (auto arguments = number<uint32_t>(); arguments > 0; --arguments) {
      const bool is_text = rest_.starts_with(char{string_type});
      // Within a list, a traversal's text would be escaped again at each level, and so double.
      const bool is_traversal = rest_.starts_with(char{bytecode_type});
      const Value argument = value(is_traversal ? depth + 1 : std::max(depth + 1, GRAFT_MAX_DEPTH - 2));
      argument.kind == GRAFT_STRING && !is_text ? void(shown += view(argument)) : append_json(shown, argument);
      if (arguments > 1) shown += ", ";
    }
    shown += ')';
  }
  take(sizeof(uint32_t));
  return shown;
}

Value Decoder::value(int depth) {
  if (depth >= GRAFT_MAX_DEPTH) throw malformed("it is nested too deeply");
  const auto code = number<uint8_t>();
  if (number<uint8_t>() != 0) return null_value;
  const auto kept = [&](const std::string& content) { return arena_.copy(std::string_view(content)); };
  switch (code) {
    case boolean_type:
      return make_bool(number<uint8_t>() != 0);
    case byte_type:
      return make_int(number<int8_t>());
    case short_type:
      return make_int(number<int16_t>());
    case int_type:
      return make_int(number<int32_t>());
    case long_type:
      return make_int(number<int64_t>());
    case float_type:
      return make_float(std::bit_cast<float>(number<uint32_t>()));
    case double_type:
      return make_float(std::bit_cast<double>(number<uint64_t>()));
    case decimal_type:
    case big_integer_type: {
      const int32_t scale = code == decimal_type ? number<int32_t>() : 0;
      const std::string_view digits = bare();
      try {
        return make_string(kept(decimal_from_bytes(digits, scale)));
      } catch (const Error& error) {
        // As a bad record, it would be blamed on whichever was being written.
        throw malformed(error.what());
      }
    }
    case string_type:
      return make_string(bare());
    case bytes_type:
      return make_bytes(bare());
    case uuid_type: {
      const auto high = number<uint64_t>();
      const auto low = number<uint64_t>();
      return make_string(kept(fmt::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", high >> 32U, high >> 16U & 0xFFFFU,
                                          high & 0xFFFFU, low >> 48U, low & 0xFFFF'FFFF'FFFFU)));
    }
    case date_type:
    case timestamp_type:
      return moment_from_millis(GRAFT_DATE_TIME, number<int64_t>(), arena_);
    case offset_date_time_type:
      return offset_date_time();
    case list_type:
    case set_type:
      return make_list(values(number<uint32_t>(), depth));
    case map_type:
      return bare_map(depth);
    case traverser_type: {
      const Value bulk = make_int(number<int64_t>());
      return make_list(arena_.array({bulk, value(depth + 1)}));
    }
    case token_type:
    case cardinality_type:
      return value(depth + 1);
    case bytecode_type:
      return make_string(kept(steps(depth)));
    default:
      throw malformed(fmt::format("it holds a value of the GraphBinary type {:#04x}", code));
  }
}

}  // namespace graft::gremlin
