#include "streams_values.hpp"

#include "graft/outputs.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::neo4j {
namespace {

// Java leaves out seconds that are zero.
std::string java_text(const Value& value) {
  std::string iso = temporal_text(value);
  const size_t hours_end = iso.find(':');
  if (hours_end == std::string::npos) return iso;
  const std::string_view seconds = std::string_view(iso).substr(hours_end + 3);
  if (seconds.starts_with(":00") && !seconds.starts_with(":00.")) iso.erase(hours_end + 3, 3);
  return iso;
}

Value point_map(const graft_point& point, Arena arena) {
  const bool is_geographic = point.srid == 4326 || point.srid == 4979;
  const bool is_flat = point.dimensions == 2;
  const std::string_view system =
      is_geographic ? (is_flat ? "wgs-84" : "wgs-84-3d") : (is_flat ? "cartesian" : "cartesian-3d");
  const auto all =
      arena.array({member("crs", make_string(system)), member(is_geographic ? "longitude" : "x", make_float(point.x)),
                   member(is_geographic ? "latitude" : "y", make_float(point.y)),
                   member(is_geographic ? "height" : "z", make_float(point.z))});
  return make_map(all.first(is_flat ? 3 : 4));
}

}  // namespace

Value streams_value(const Value& value, Arena arena) {
  if (value.kind == GRAFT_LIST) {
    const auto list = arena.copy(items(value));
    for (Value& item : list) item = streams_value(item, arena);
    return make_list(list);
  }
  if (value.kind == GRAFT_POINT) return point_map(*value.as.point, arena);
  if (value.kind == GRAFT_DURATION) {
    const auto& [months, days, seconds, nanos] = *value.as.duration;
    return make_map(arena.array({member("months", make_int(months)), member("days", make_int(days)),
                                 member("seconds", make_int(seconds)), member("nanoseconds", make_int(nanos))}));
  }
  return value.kind >= GRAFT_DATE ? make_string(arena.copy(std::string_view(java_text(value)))) : value;
}

std::string_view java_type(const Value& value, Arena arena) {
  constexpr std::array<std::string_view, GRAFT_POINT + 1> names{"",
                                                                "Boolean",
                                                                "Long",
                                                                "Double",
                                                                "String",
                                                                "byte[]",
                                                                "",
                                                                "",
                                                                "",
                                                                "",
                                                                "LocalDate",
                                                                "LocalTime",
                                                                "OffsetTime",
                                                                "LocalDateTime",
                                                                "ZonedDateTime",
                                                                "DurationValue",
                                                                "PointValue"};
  if (value.kind != GRAFT_LIST) return names.at(value.kind);
  const uint32_t kind = value.size == 0 ? uint32_t{GRAFT_STRING} : items(value)[0].kind;
  std::string name = std::string(names.at(kind)) + "[]";
  // These are arrays of primitives.
  if (kind < GRAFT_STRING) name[0] = static_cast<char>(std::tolower(name[0]));
  return arena.copy(std::string_view(name));
}

}  // namespace graft::neo4j
