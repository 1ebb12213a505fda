#include "structures.hpp"

#include <chrono>
#include <string>

#include "reader.hpp"
#include "tags.hpp"

namespace graft::bolt {
namespace {

constexpr int64_t nanos_per_second = 1'000'000'000;

constexpr Schema schema_named(std::string_view name) { return {.type = GRAFT_SCHEMA_MAP, .name = text(name)}; }
constexpr Schema node_type = schema_named(node_schema);
constexpr Schema relationship_type = schema_named(relationship_schema);
constexpr Schema unbound_type = schema_named("bolt.UnboundRelationship");
constexpr Schema path_type = schema_named(path_schema);

const Value& field(std::span<const Value> fields, size_t index, uint32_t kind) {
  if (index >= fields.size() || fields[index].kind != kind) throw malformed("a structure has the wrong fields");
  return fields[index];
}

int64_t integer(std::span<const Value> fields, size_t index) { return field(fields, index, GRAFT_INT).as.integer; }
int32_t small(std::span<const Value> fields, size_t index) { return static_cast<int32_t>(integer(fields, index)); }
int32_t offset(std::span<const Value> fields, size_t index) {
  constexpr int64_t widest = int64_t{18} * 3600;
  if (integer(fields, index) < -widest || integer(fields, index) > widest) throw malformed("an offset is out of range");
  return small(fields, index);
}

double real(std::span<const Value> fields, size_t index) { return field(fields, index, GRAFT_FLOAT).as.real; }

Value element(const Schema& type, std::initializer_list<std::string_view> names, std::span<const Value> fields,
              Arena arena) {
  const auto members = arena.allocate<Member>(names.size());
  for (size_t index = 0; index < names.size(); ++index) {
    members[index] = member(names.begin()[index], index < fields.size() ? fields[index] : null_value);
  }
  return with_schema(make_map(members), &type);
}

Value relationship(std::span<const Value> fields, Arena arena) {
  return element(relationship_type,
                 {"id", "start_id", "end_id", "type", "properties", "element_id", "start_element_id", "end_element_id"},
                 fields, arena);
}

// Bolt lists each element once, then the steps: a relationship counted from 1, negative if against its direction, and
// a node counted from 0.
Value path(std::span<const Value> fields, Arena arena) {
  const auto known_nodes = items(field(fields, 0, GRAFT_LIST));
  const auto known_relationships = items(field(fields, 1, GRAFT_LIST));
  const auto steps = items(field(fields, 2, GRAFT_LIST));
  const auto relationships = arena.allocate<Value>(steps.size() / 2);
  const auto nodes = arena.allocate<Value>(relationships.size() + 1);
  nodes[0] = field(known_nodes, 0, GRAFT_MAP);
  for (size_t step = 0; step < relationships.size(); ++step) {
    const int64_t number = small(steps, 2 * step);
    const Value& unbound = field(known_relationships, static_cast<size_t>(std::abs(number) - 1), GRAFT_MAP);
    nodes[step + 1] = field(known_nodes, static_cast<size_t>(integer(steps, 2 * step + 1)), GRAFT_MAP);
    const Value& start = nodes[number > 0 ? step : step + 1];
    const Value& end = nodes[number > 0 ? step + 1 : step];
    relationships[step] =
        relationship(std::array{get(unbound, "id"), get(start, "id"), get(end, "id"), get(unbound, "type"),
                                get(unbound, "properties"), get(unbound, "element_id"), get(start, "element_id"),
                                get(end, "element_id")},
                     arena);
  }
  return element(path_type, {"nodes", "relationships"}, std::array{make_list(nodes), make_list(relationships)}, arena);
}

// A local time that occurs twice takes the earlier offset, as it does in the server.
int32_t zone_offset(std::string_view name, int64_t seconds, bool is_local) {
  try {
    const std::chrono::time_zone* zone = std::chrono::locate_zone(name);
    const std::chrono::seconds since_1970(seconds);
    const auto period = is_local ? zone->get_info(std::chrono::local_seconds(since_1970)).first
                                 : zone->get_info(std::chrono::sys_seconds(since_1970));
    return static_cast<int32_t>(period.offset.count());
  } catch (const std::runtime_error&) {
    throw fatal("the server sent the time zone " + std::string(name) +
                ", which is not in this machine's zone database");
  }
}

Value date_time(uint8_t tag, std::span<const Value> fields, Arena arena) {
  const bool is_local = tag == tag::legacy_date_time || tag == tag::legacy_zoned_date_time;
  graft_moment moment{integer(fields, 0), small(fields, 1)};
  if (moment.seconds < INT64_MIN / 2 || moment.seconds > INT64_MAX / 2) throw malformed("a date-time is out of range");
  if (tag == tag::date_time || tag == tag::legacy_date_time) {
    moment.offset_seconds = offset(fields, 2);
  } else {
    moment.zone = text(view(field(fields, 2, GRAFT_STRING)));
    moment.offset_seconds = zone_offset(view(moment.zone), moment.seconds, is_local);
  }
  if (is_local) moment.seconds -= moment.offset_seconds;
  return make_moment(GRAFT_DATE_TIME, arena.make(moment));
}

}  // namespace

Error malformed(std::string_view what) { return fatal("cannot read the server's reply: " + std::string(what)); }

Value structure_value(uint8_t tag, std::span<const Value> fields, Arena arena) {
  switch (tag) {
    case tag::date:
      return make_integral(GRAFT_DATE, integer(fields, 0));
    case tag::local_time:
      return make_integral(GRAFT_LOCAL_TIME, integer(fields, 0));
    case tag::time: {
      const auto [seconds, nanos] = std::div(integer(fields, 0), nanos_per_second);
      return make_moment(GRAFT_TIME, arena.make(graft_moment{seconds, static_cast<int32_t>(nanos), offset(fields, 1)}));
    }
    case tag::local_date_time:
      return make_moment(GRAFT_LOCAL_DATE_TIME, arena.make(graft_moment{integer(fields, 0), small(fields, 1)}));
    case tag::date_time:
    case tag::zoned_date_time:
    case tag::legacy_date_time:
    case tag::legacy_zoned_date_time:
      return date_time(tag, fields, arena);
    case tag::duration:
      return make_duration(
          arena.make(graft_duration{integer(fields, 0), integer(fields, 1), integer(fields, 2), integer(fields, 3)}));
    case tag::point_2d:
      return make_point(arena.make(graft_point{small(fields, 0), 2, real(fields, 1), real(fields, 2), 0}));
    case tag::point_3d:
      return make_point(
          arena.make(graft_point{small(fields, 0), 3, real(fields, 1), real(fields, 2), real(fields, 3)}));
    case tag::node:
      return element(node_type, {"id", "labels", "properties", "element_id"}, fields, arena);
    case tag::relationship:
      return relationship(fields, arena);
    case tag::unbound_relationship:
      return element(unbound_type, {"id", "type", "properties", "element_id"}, fields, arena);
    case tag::path:
      return path(fields, arena);
    default:
      throw malformed("a structure is unknown");
  }
}

}  // namespace graft::bolt
