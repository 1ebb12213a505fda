#include "positions.hpp"

#include <fmt/format.h>

#include <ctime>

#include "connectors/neptune/mapping/ids.hpp"
#include "edits.hpp"

namespace graft::neptune {
namespace {

constexpr std::array labels_of_position{text(position_label)};

std::array<Member, 3> keys_of(std::string_view connector, const Position& position) {
  return {member("connector", make_string(connector)), member("topic", make_string(view(position.topic))),
          member("partition", make_int(position.partition))};
}

std::string_view position_id(std::string_view connector, const Position& position, Arena arena) {
  return arena.copy(std::string_view(derived_id(labels_of_position, keys_of(connector, position))));
}

}  // namespace

void Moves::add(const Position& from, const Position& to) {
  const std::string_view id = position_id(connector_, to, arena_);
  ArenaVector<Member> written(arena_);
  written.push_back(member("offset", make_int(to.offset)));
  written.push_back(member("storedAt", make_int(std::time(nullptr) * 1000)));
  if (to.epoch != from.epoch) written.push_back(member("epoch", make_int(to.epoch)));
  if (!is_absent(to.topic_id)) written.push_back(member("topicId", make_string(view(to.topic_id))));
  if (from.epoch != 0) {
    guards.push_back({id, from.epoch, from.offset});
    edits.push_back(vertex_edit(GRAFT_UPDATE, id, written.span(), arena_));
    return;
  }
  for (const Member& key : keys_of(connector_, to)) written.push_back(key);
  set_added_labels(edits.emplace_back(vertex_edit(GRAFT_MERGE, id, written.span(), arena_)).change, labels_of_position);
}

void load_positions(Call call, Store& store, std::string_view connector, std::span<Position> positions) {
  Lookups lookups{.wants_values = true};
  for (const Position& position : positions) lookups.vertices.push_back(position_id(connector, position, call.arena()));
  for (const Element& vertex : store.read(call, lookups, call.arena())) {
    const auto number = [&](std::string_view name) {
      const Value* value = find(vertex.properties, name);
      if (value != nullptr && value->kind == GRAFT_INT) return value->as.integer;
      throw fatal(fmt::format("the vertex {} has lost its {}: drop it to go on from Kafka's offset", vertex.id, name));
    };
    const auto sought = std::ranges::find(lookups.vertices, vertex.id);
    if (sought == lookups.vertices.end()) throw fatal("the server gave a position that was not asked for");
    Position& position = positions[sought - lookups.vertices.begin()];
    position.epoch = number("epoch");
    position.offset = number("offset");
    position.stored_at = number("storedAt");
    const Value* topic_id = find(vertex.properties, "topicId");
    if (topic_id != nullptr && topic_id->kind == GRAFT_STRING) position.topic_id = text(view(*topic_id));
  }
}

}  // namespace graft::neptune
