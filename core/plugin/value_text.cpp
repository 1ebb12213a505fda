#include "core/plugin/value_text.hpp"

#include <fmt/format.h>

#include <boost/locale/encoding_utf.hpp>
#include <chrono>
#include <cmath>
#include <utility>

namespace graft::core {
namespace {

constexpr int64_t seconds_per_day = 86'400;
constexpr int64_t nanos_per_second = 1'000'000'000;

// The calendar repeats every 400 years, which brings any day into the range of std::chrono.
std::string date_text(int64_t days) {
  const auto [eras, rest] = std::div(days, int64_t{146'097});
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(rest))};
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()) + (eras * 400),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::string time_text(int64_t seconds, int64_t nanos) {
  return fmt::format("{:02}:{:02}:{:02}{}", seconds / 3600, seconds / 60 % 60, seconds % 60,
                     nanos == 0 ? "" : fmt::format(".{:09}", nanos));
}

std::string date_time_text(int64_t seconds, int64_t nanos) {
  const auto [days, rest] = std::div(seconds, seconds_per_day);
  return date_text(rest < 0 ? days - 1 : days) + 'T' + time_text(rest < 0 ? rest + seconds_per_day : rest, nanos);
}

std::string offset_text(const graft_moment& moment) {
  std::string offset = time_text(std::abs(int64_t{moment.offset_seconds}), 0);
  if (offset.ends_with(":00")) offset.resize(offset.size() - 3);
  return (moment.offset_seconds < 0 ? '-' : '+') + offset +
         (moment.zone.size == 0 ? "" : fmt::format("[{}]", view(moment.zone)));
}

std::string rare_text(const Value& value) {
  switch (value.kind) {
    case GRAFT_DECIMAL:
      return fmt::format("decimal({})", view(value));
    case GRAFT_DATE:
      return fmt::format("date({})", date_text(value.as.integer));
    case GRAFT_LOCAL_TIME:
      return fmt::format("localtime({})",
                         time_text(value.as.integer / nanos_per_second, value.as.integer % nanos_per_second));
    case GRAFT_TIME:
      return fmt::format("time({}{})", time_text(value.as.moment->seconds, value.as.moment->nanos),
                         offset_text(*value.as.moment));
    case GRAFT_LOCAL_DATE_TIME:
      return fmt::format("localdatetime({})", date_time_text(value.as.moment->seconds, value.as.moment->nanos));
    case GRAFT_DATE_TIME: {
      const graft_moment& moment = *value.as.moment;
      return fmt::format("datetime({}{})", date_time_text(moment.seconds + moment.offset_seconds, moment.nanos),
                         offset_text(moment));
    }
    case GRAFT_DURATION: {
      const auto& [months, days, seconds, nanos] = *value.as.duration;
      return fmt::format("duration({} months, {} days, {} s, {} ns)", months, days, seconds, nanos);
    }
    case GRAFT_POINT: {
      const auto& [srid, dimensions, x, y, z] = *value.as.point;
      return fmt::format("point(srid {}, {}, {}{})", srid, x, y, dimensions == 3 ? fmt::format(", {}", z) : "");
    }
    default:
      return "null";
  }
}

void append_quoted(std::string& out, std::string_view content) {
  out += '"';
  for (const char letter : content) {
    if (letter == '"' || letter == '\\') out += '\\';
    out += letter;
  }
  out += '"';
}

void append_float(std::string& out, double number) {
  const std::string digits = std::isnan(number) ? "nan" : fmt::to_string(number);
  out += digits;
  if (digits.find_first_not_of("-0123456789") == std::string::npos) out += ".0";
}

}  // namespace

void append_value(std::string& out, const Value& value) {
  const char* separator = "";
  switch (value.kind) {
    case GRAFT_BOOL:
      out += value.as.integer != 0 ? "true" : "false";
      return;
    case GRAFT_INT:
      out += fmt::format_int(value.as.integer).c_str();
      return;
    case GRAFT_FLOAT:
      return append_float(out, value.as.real);
    case GRAFT_STRING:
      return append_quoted(out, view(value));
    case GRAFT_BYTES:
      out += "bytes(";
      for (const char byte : view(value)) fmt::format_to(std::back_inserter(out), "{:02x}", static_cast<uint8_t>(byte));
      out += ')';
      return;
    case GRAFT_LIST:
    case GRAFT_PAIRS:
      out += value.kind == GRAFT_LIST ? "[" : "pairs[";
      for (const Value& item : items(value)) append_value(out += std::exchange(separator, ", "), item);
      out += ']';
      return;
    case GRAFT_MAP:
      out += '{';
      for (const Member& each : members(value)) {
        append_quoted(out += std::exchange(separator, ", "), view(each.name));
        append_value(out += ": ", each.value);
      }
      out += '}';
      return;
    default:
      out += rare_text(value);
  }
}

std::string bytes_text(Text bytes) {
  if (is_absent(bytes)) return "null";
  std::string out = boost::locale::conv::utf_to_utf<char>(bytes.data, bytes.data + bytes.size);
  if (out.size() == bytes.size) return out;
  out.clear();
  for (const char byte : view(bytes)) {
    if (static_cast<uint8_t>(byte) < 0x80) {
      out += byte;
    } else {
      fmt::format_to(std::back_inserter(out), "\\x{:02x}", static_cast<uint8_t>(byte));
    }
  }
  return out;
}

std::string in_quotes(std::string_view content) {
  std::string out;
  append_quoted(out, content);
  return out;
}

}  // namespace graft::core
