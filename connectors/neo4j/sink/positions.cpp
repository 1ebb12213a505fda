#include "positions.hpp"

#include <fmt/format.h>

#include "transaction.hpp"

namespace graft::neo4j {
namespace {

constexpr std::string_view create_constraint =
    "CREATE CONSTRAINT graft_offset IF NOT EXISTS FOR (o:GraftOffset) "
    "REQUIRE (o.connector, o.topic, o.partition) IS UNIQUE";

constexpr std::string_view find_constraint =
    "SHOW CONSTRAINTS YIELD labelsOrTypes, properties "
    "WHERE labelsOrTypes = ['GraftOffset'] AND properties = ['connector', 'topic', 'partition']";

constexpr std::string_view find_stored = R"(UNWIND range(0, size($partitions) - 1) AS i
MATCH (o:GraftOffset {connector: $name, topic: $partitions[i][0], partition: $partitions[i][1]})
RETURN i, o.epoch, o.offset, o.storedAt, o.topicId)";

// Neo4j's own connector stores the last offset that it wrote, under a label that the user chose.
constexpr std::string_view find_previous = R"(MATCH (o) WHERE $name IN labels(o)
UNWIND range(0, size($partitions) - 1) AS i
WITH o, i WHERE o.topic = $partitions[i][0] AND o.partition = $partitions[i][1]
RETURN i, max(o.offset) + 1)";

bolt::Writer parameters(std::string_view name, std::span<const Position> positions) {
  bolt::Writer out;
  out.map(2);
  out.string("name");
  out.string(name);
  out.string("partitions");
  out.list(positions.size());
  for (const Position& position : positions) {
    out.list(2);
    out.string(view(position.topic));
    out.integer(position.partition);
  }
  return out;
}

int64_t integer_at(const Value& row, size_t column) {
  if (column >= items(row).size() || items(row)[column].kind != GRAFT_INT) {
    throw fatal("a node that stores a position has lost one of its numbers: delete it to go on from Kafka's offset");
  }
  return items(row)[column].as.integer;
}

template <class T>
T& position_of(std::span<T> positions, const Value& row) {
  const auto index = static_cast<size_t>(integer_at(row, 0));
  if (index >= positions.size()) throw fatal("the server gave a position that was not asked for");
  return positions[index];
}

// Without the constraint, two tasks could each create a partition's node, and neither would fence the other.
void ensure_constraint(Call call, bolt::Client& client) {
  try {
    client.connection(call).query(call, create_constraint);
  } catch (const bolt::Failure& failure) {
    // Another task has just made it, or an administrator has because this user may not.
    if (failure.status() != GRAFT_FATAL || failure.code().contains(".Database.")) throw;
    if (!client.connection(call).query(call, find_constraint).rows.empty()) return;
    if (failure.code().ends_with(".EquivalentSchemaRuleAlreadyExists")) throw retry(failure.what());
    throw fatal(
        fmt::format("cannot create the constraint for stored positions: {}. Have an administrator run `{}`, or "
                    "set delivery.guarantee=at_least_once",
                    failure.what(), create_constraint));
  }
}

}  // namespace

Options Positions::options() {
  return {Option::text("previous.offset.label",
                       "The neo4j.eos-offset-label of a Neo4j connector that this one replaces. The task refuses to "
                       "start a partition at records that that connector has written.")};
}

Positions::Positions(const Settings& settings, Host host)
    : connector_(host.connector()), previous_label_(settings.text("previous.offset.label")) {}

void Positions::load(Call call, bolt::Client& client, std::span<Position> positions) const {
  for (Position& position : positions) position = {position.topic, position.partition};
  const bolt::Writer sought = parameters(connector_, positions);
  for (const Value& row : client.connection(call).query(call, find_stored, sought.bytes()).rows) {
    Position& position = position_of(positions, row);
    position.epoch = integer_at(row, 1);
    position.offset = integer_at(row, 2);
    position.stored_at = integer_at(row, 3);
    const Value& topic_id = items(row).back();
    if (topic_id.kind == GRAFT_STRING) position.topic_id = text(call.arena().copy(view(topic_id)));
  }
}

// Skipping those records could lose some, since the old nodes do not tell a re-created topic from the one they mean.
void Positions::refuse_to_repeat(Call call, bolt::Client& client, std::span<const Position> fresh) const {
  const bolt::Writer sought = parameters(previous_label_, fresh);
  std::string behind;
  for (const Value& row : client.connection(call).query(call, find_previous, sought.bytes()).rows) {
    const Position& position = position_of(fresh, row);
    if (integer_at(row, 1) <= std::max<int64_t>(position.offset, 0)) continue;
    behind += fmt::format("{}{}-{} is at {} and must be at {}", behind.empty() ? "" : ", ", view(position.topic),
                          position.partition, position.offset, integer_at(row, 1));
  }
  if (behind.empty()) return;
  throw fatal(
      fmt::format("the :{} nodes show that the previous connector wrote records that this one would write "
                  "again: in the consumer group, {}. Stop the connector and set those offsets, or remove the "
                  "offset label from the config to write the records again",
                  previous_label_, behind));
}

void Positions::claim(Call call, bolt::Client& client, std::span<const Position> seen,
                      std::span<const Position> wanted) const {
  std::vector<Move> moves;
  std::vector<Position> fresh;
  for (size_t index = 0; index < wanted.size(); ++index) {
    moves.push_back({seen[index], wanted[index]});
    moves.back().to.topic_id = text(view(wanted[index].topic_id));
    if (seen[index].epoch == 0) fresh.push_back(wanted[index]);
  }
  if (!fresh.empty() && !previous_label_.empty()) refuse_to_repeat(call, client, fresh);
  if (!fresh.empty()) ensure_constraint(call, client);
  end_abandoned_transactions(call, client.connection(call), connector_, moves);
  Transaction(call, client.connection(call), connector_, std::move(moves)).commit();
}

}  // namespace graft::neo4j
