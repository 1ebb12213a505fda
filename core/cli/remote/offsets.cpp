// `graft offsets`.
#include <fmt/format.h>

#include <iostream>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/cli/files.hpp"
#include "core/cli/output.hpp"
#include "core/cli/remote/client.hpp"
#include "core/cli/remote/commands.hpp"

namespace graft::core {
namespace {

constexpr const char* stop_first = "The connector must be stopped: graft stop, change its offsets, then graft resume.";

std::string offsets_path(const Arguments& arguments) {
  return connector_path(arguments.text("connector")) + "/offsets";
}

Exit show(const Arguments& arguments) {
  const rapidjson::Document reply = WorkerClient(arguments).get(offsets_path(arguments));
  std::vector<std::vector<Cell>> rows;
  for (const Json& entry : items_of(member_of(reply, "offsets"))) {
    const Json& partition = member_of(entry, "partition");
    const Json& offset = member_of(entry, "offset");
    if (const std::string topic(text_at(partition, "kafka_topic"));
        !topic.empty() && !member_of(offset, "kafka_offset").IsNull()) {
      rows.push_back({{topic},
                      {json_text(member_of(partition, "kafka_partition"))},
                      {json_text(member_of(offset, "kafka_offset"))}});
    } else {
      rows.push_back({{json_text(partition)}, {json_text(offset)}});
    }
  }
  if (arguments.has("--json")) {
    print_json(json_text(reply));
  } else if (rows.empty()) {
    std::cout << "It has no offsets.\n";
  } else if (std::ranges::any_of(rows, [](const auto& row) { return row.size() == 3; })) {
    std::cout << table({"TOPIC", ">PARTITION", ">NEXT OFFSET"}, rows);
  } else {
    std::cout << table({"PARTITION", "OFFSET"}, rows);
  }
  return Exit::success;
}

Exit change(const Arguments& arguments, const char* method, const std::string& body) {
  WorkerClient worker(arguments);
  const rapidjson::Document status = worker.get(connector_path(arguments.text("connector")) + "/status");
  if (text_at(member_of(status, "connector"), "state") != "STOPPED") throw CommandError(Exit::fault, stop_first);
  const rapidjson::Document reply = worker.call(method, offsets_path(arguments), body);
  if (arguments.has("--json")) {
    print_json(json_text(reply));
  } else {
    std::cout << printable(text_at(reply, "message")) << '\n';
  }
  return Exit::success;
}

Exit set(const Arguments& arguments) {
  const auto given = std::ranges::count_if(std::array{"--topic", "--partition", "--offset"},
                                           [&](const char* option) { return arguments.has(option); });
  if (given != (arguments.has("--file") ? 0 : 3))
    throw std::runtime_error("Give --topic, --partition and --offset, or else --file");
  if (arguments.has("--file")) {
    const std::string content = read_file(arguments.text("--file"));
    return change(arguments, "PATCH",
                  in_file(arguments.text("--file"), [&] { return json_text(parse_json(typed_text(content))); }));
  }
  JsonWriter topic;
  topic.value(trim(arguments.text("--topic")));
  return change(
      arguments, "PATCH",
      fmt::format(
          R"({{"offsets":[{{"partition":{{"kafka_topic":{},"kafka_partition":{}}},"offset":{{"kafka_offset":{}}}}}]}})",
          topic.text(), arguments.number("--partition"), arguments.number("--offset")));
}

}  // namespace

Command offsets_command() {
  return {
      .name = "offsets",
      .summary = "Show, set or reset a connector's offsets",
      .examples = {"graft offsets show users", "graft stop users && graft offsets reset users && graft resume users"},
      .subcommands = {
          against_worker({.name = "show",
                          .summary = "Show where a connector goes on from",
                          .examples = {"graft offsets show users", "graft offsets show users --json > offsets.json"},
                          .parameters = {connector_parameter()},
                          .run = show}),
          against_worker({.name = "set",
                          .summary = "Set some of its offsets",
                          .details = stop_first,
                          .examples = {"graft offsets set users --topic users --partition 0 --offset 1200",
                                       "graft offsets set users --file offsets.json"},
                          .parameters = {connector_parameter(),
                                         {"--topic", "A sink's topic"},
                                         {"--partition", "Its partition", Takes::number},
                                         {"--offset", "The next record to read", Takes::number},
                                         {"--file", "Offsets of a sink or a source, as `show --json` prints them"}},
                          .run = set}),
          against_worker({.name = "reset",
                          .summary = "Forget all of its offsets, so that it starts anew",
                          .details = stop_first,
                          .examples = {"graft offsets reset users"},
                          .parameters = {connector_parameter()},
                          .run = [](const Arguments& arguments) { return change(arguments, "DELETE", ""); }})}};
}

}  // namespace graft::core
