#include "core/rest/offset_routes.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/base/text.hpp"
#include "core/kafka/group_offsets.hpp"

namespace graft::core {
namespace {

using Json = rapidjson::Value;

Response list_reply(const SourceOffsets& offsets) {
  return json_reply(200, [&](JsonWriter& json) {
    json.object([&] {
      json.key("offsets").array(offsets, [&](const auto& entry) {
        json.object([&] {
          json.key("partition").raw(entry.first);
          json.key("offset").raw(entry.second);
        });
      });
    });
  });
}

Response done_reply(std::string_view how) {
  const Config body{{"message", fmt::format("The offsets for this connector have been {} successfully", how)}};
  return json_reply(200, [&](JsonWriter& json) { json.map(body); });
}

// Topic names hold nothing that JSON escapes.
SourceOffsets as_json(const GroupOffsets::Offsets& offsets) {
  SourceOffsets all;
  for (const auto& [id, offset] : offsets) {
    all[fmt::format(R"({{"kafka_partition":{},"kafka_topic":"{}"}})", id.partition, id.topic)] =
        fmt::format(R"({{"kafka_offset":{}}})", offset);
  }
  return all;
}

// Tools send numbers as text too.
int64_t number_in(const Json& object, const char* name, int64_t most) {
  const Json& value = member_of(object, name);
  const std::optional<int64_t> number = value.IsInt64()    ? value.GetInt64()
                                        : value.IsString() ? parse_integer(string_of(value))
                                                           : std::nullopt;
  if (!number || *number < 0 || *number > most) {
    throw std::invalid_argument(fmt::format("each of a sink's offsets needs \"{}\", a whole number from 0", name));
  }
  return *number;
}

std::map<TopicPartition, std::optional<int64_t>> sink_changes(const Json& list) {
  std::map<TopicPartition, std::optional<int64_t>> changes;
  for (const Json& entry : list.GetArray()) {
    const Json& partition = member_of(entry, "partition");
    const Json& offset = member_of(entry, "offset");
    const Json& topic = member_of(partition, "kafka_topic");
    if (!topic.IsString() || string_of(topic).empty()) {
      throw std::invalid_argument("each of a sink's offsets needs \"kafka_topic\"");
    }
    const TopicPartition id{std::string(string_of(topic)),
                            static_cast<int32_t>(number_in(partition, "kafka_partition", INT32_MAX))};
    changes[id] = offset.IsNull() ? std::nullopt : std::optional(number_in(offset, "kafka_offset", INT64_MAX));
  }
  return changes;
}

SourceOffsets source_changes(const Json& list) {
  SourceOffsets changes;
  for (const Json& entry : list.GetArray()) {
    const Json& offset = member_of(entry, "offset");
    changes[canonical_offset(member_of(entry, "partition"))] = offset.IsNull() ? "" : canonical_offset(offset);
  }
  return changes;
}

// The plan of a sink, or nothing for a source.
std::optional<ConnectorPlan> sink_plan(const Worker& worker, const std::string& name) {
  Validation validation = worker.inspect(name);
  if (!validation.connector_class) throw InvalidConfig(validation.problems);
  if (validation.connector_class->is_source) return std::nullopt;
  return std::move(validation.plan);
}

Response read(Worker& worker, const Request& request) {
  const std::string& name = name_in(request);
  const auto plan = sink_plan(worker, name);
  return list_reply(plan ? as_json(GroupOffsets(*plan).read()) : worker.store().offsets(name)->load({}));
}

Response alter(Worker& worker, const Request& request) {
  const rapidjson::Document body = parse_json(request.body);
  const Json& list = member_of(body, "offsets");
  if (!list.IsArray() || list.Empty()) {
    throw HttpError(400, "Partitions / offsets need to be provided for an alter offsets request");
  }
  // A slip in its name would otherwise clear the partition.
  const auto has_offset = [](const Json& entry) { return entry.IsObject() && entry.HasMember("offset"); };
  if (!std::all_of(list.Begin(), list.End(), has_offset)) {
    throw std::invalid_argument(R"(each entry needs "partition" and "offset"; a null offset clears the partition's)");
  }
  const std::string& name = name_in(request);
  worker.await_stopped(name);
  if (const auto plan = sink_plan(worker, name)) {
    GroupOffsets(*plan).alter(sink_changes(list));
  } else {
    worker.store().offsets(name)->store(source_changes(list));
  }
  return done_reply("altered");
}

Response reset(Worker& worker, const Request& request) {
  const std::string& name = name_in(request);
  worker.await_stopped(name);
  if (const auto plan = sink_plan(worker, name)) {
    GroupOffsets(*plan).clear();
  } else {
    SourceOffsets cleared = worker.store().offsets(name)->load({});
    for (auto& [partition, offset] : cleared) offset.clear();
    worker.store().offsets(name)->store(cleared);
  }
  return done_reply("reset");
}

}  // namespace

void add_offset_routes(Router& router, Worker& worker) {
  router.add("GET", "/connectors/{name}/offsets", std::bind_front(read, std::ref(worker)));
  router.add("PATCH", "/connectors/{name}/offsets", std::bind_front(alter, std::ref(worker)));
  router.add("DELETE", "/connectors/{name}/offsets", std::bind_front(reset, std::ref(worker)));
}

}  // namespace graft::core
