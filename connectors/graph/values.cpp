#include "connectors/graph/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "plugins/support/json.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::graph {
namespace {

std::optional<int64_t> whole_number(const Value& value) {
  if (value.kind == GRAFT_INT) return value.as.integer;
  if (value.kind != GRAFT_FLOAT) return {};
  const double number = value.as.real;
  if (number != std::trunc(number) || number < -0x1p63 || number >= 0x1p63) return {};
  return static_cast<int64_t>(number);
}

uint64_t float_hash(double number) { return std::bit_cast<uint64_t>(number + 0.0); }

template <class Same>
bool same_content(const Value& left, const Value& right, Same same_item) {
  if (left.kind != right.kind) return false;
  switch (left.kind) {
    case GRAFT_NULL:
      return true;
    case GRAFT_FLOAT:
      return std::bit_cast<uint64_t>(left.as.real) == std::bit_cast<uint64_t>(right.as.real);
    case GRAFT_STRING:
    case GRAFT_BYTES:
    case GRAFT_DECIMAL:
      return view(left) == view(right);
    case GRAFT_LIST:
    case GRAFT_PAIRS:
      return std::ranges::equal(items(left), items(right), same_item);
    case GRAFT_MAP:
      return std::ranges::equal(members(left), members(right), [&](const Member& one, const Member& other) {
        return view(one.name) == view(other.name) && same_item(one.value, other.value);
      });
    case GRAFT_TIME:
    case GRAFT_LOCAL_DATE_TIME:
    case GRAFT_DATE_TIME: {
      const graft_moment &one = *left.as.moment, &other = *right.as.moment;
      return one.seconds == other.seconds && one.nanos == other.nanos && one.offset_seconds == other.offset_seconds &&
             view(one.zone) == view(other.zone);
    }
    case GRAFT_DURATION: {
      const graft_duration &one = *left.as.duration, &other = *right.as.duration;
      return one.months == other.months && one.days == other.days && one.seconds == other.seconds &&
             one.nanos == other.nanos;
    }
    case GRAFT_POINT: {
      const graft_point &one = *left.as.point, &other = *right.as.point;
      return one.srid == other.srid && one.x == other.x && one.y == other.y &&
             (one.dimensions == 2 || one.z == other.z);
    }
    default:
      return left.as.integer == right.as.integer;
  }
}

std::string render_temporal(std::string_view type, const Value& value) {
  std::string iso = temporal_text(value);
  if (iso.ends_with('Z')) iso.replace(iso.size() - 1, 1, "+00:00");
  const size_t minutes = iso.find(':');
  if (minutes != std::string::npos) {
    const size_t point = minutes + std::string_view(":mm:ss").size();
    if (iso[point] != '.') iso.insert(point, ".");
    const size_t end = std::min(iso.find_first_not_of("0123456789", point + 1), iso.size());
    iso.insert(end, point + 10 - end, '0');
  }
  return fmt::format("{}({})", type, iso);
}

std::string render_float(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  const std::string digits = fmt::format("{}", number);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

}  // namespace

bool identical(const Value& left, const Value& right) { return same_content(left, right, identical); }

bool same_key(const Value& left, const Value& right) {
  if (const auto number = whole_number(left)) return number == whole_number(right);
  return same_content(left, right, same_key);
}

uint64_t key_hash(const Value& value) {
  if (const auto number = whole_number(value)) return static_cast<uint64_t>(*number);
  uint64_t hash = 0;
  switch (value.kind) {
    case GRAFT_FLOAT:
      return float_hash(value.as.real);
    case GRAFT_STRING:
    case GRAFT_DECIMAL:
      return std::hash<std::string_view>{}(view(value));
    case GRAFT_BYTES:  // Neo4j takes them for the list of their numbers
      for (const char byte : view(value)) hash = mix(hash, static_cast<uint64_t>(static_cast<int8_t>(byte)));
      return hash;
    case GRAFT_LIST:
    case GRAFT_PAIRS:
      for (const Value& item : items(value)) hash = mix(hash, key_hash(item));
      return hash;
    case GRAFT_TIME:
    case GRAFT_LOCAL_DATE_TIME:
    case GRAFT_DATE_TIME:
      return mix(value.as.moment->seconds, value.as.moment->nanos);
    case GRAFT_DURATION: {
      const graft_duration& duration = *value.as.duration;
      return mix(mix(duration.months, duration.days),
                 static_cast<uint64_t>(duration.seconds) * nanos_per_second + duration.nanos);
    }
    case GRAFT_POINT:
      return mix(float_hash(value.as.point->x), float_hash(value.as.point->y));
    case GRAFT_NULL:
    case GRAFT_MAP:
      return 0;
    default:
      return static_cast<uint64_t>(value.as.integer);
  }
}

std::string render(const Value& value) {
  std::string inner;
  switch (value.kind) {
    case GRAFT_FLOAT:
      return render_float(value.as.real);
    case GRAFT_BYTES:
      for (const char byte : view(value)) inner += fmt::format("{:02x}", static_cast<uint8_t>(byte));
      return "bytes(" + inner + ")";
    case GRAFT_DECIMAL:
      return fmt::format("decimal({})", view(value));
    case GRAFT_LIST:
      for (const Value& item : items(value)) inner += (inner.empty() ? "" : ", ") + render(item);
      return "[" + inner + "]";
    case GRAFT_DATE:
      return render_temporal("date", value);
    case GRAFT_LOCAL_TIME:
      return render_temporal("localtime", value);
    case GRAFT_TIME:
      return render_temporal("time", value);
    case GRAFT_LOCAL_DATE_TIME:
      return render_temporal("localdatetime", value);
    case GRAFT_DATE_TIME:
      return render_temporal("datetime", value);
    case GRAFT_DURATION:
      return render_temporal("duration", value);
    case GRAFT_POINT: {
      const graft_point& point = *value.as.point;
      if (point.dimensions == 3) inner = ", " + render_float(point.z);
      return fmt::format("point({}, {}, {}{})", point.srid, render_float(point.x), render_float(point.y), inner);
    }
    default:
      return to_json(value);
  }
}

}  // namespace graft::graph
