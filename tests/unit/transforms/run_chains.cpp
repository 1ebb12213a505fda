// Graft's side of tests/e2e/test_transforms.py. It reads and writes the same JSON as tests/stack/RunChains.java.
#include <iostream>
#include <sstream>

#include "core/base/json.hpp"
#include "tests/unit/transforms/chain_runner.hpp"

namespace {

using namespace graft;

Text bytes_of(const rapidjson::Value& json) { return json.IsNull() ? Text{} : text(core::string_of(json)); }

std::vector<core::Message> read_messages(const rapidjson::Value& records, Arena arena) {
  std::vector<core::Message> messages;
  for (const auto& record : records.GetArray()) {
    std::vector<graft_header> headers;
    for (const auto& header : record["headers"].GetArray())
      headers.push_back({bytes_of(header[0]), bytes_of(header[1])});
    messages.push_back({core::string_of(record["topic"]), record["partition"].GetInt(), record["offset"].GetInt64(),
                        record["timestamp"].GetInt64(), bytes_of(record["key"]), bytes_of(record["value"]),
                        arena.copy(headers)});
  }
  return messages;
}

void write_message(core::JsonWriter& json, const core::Message& message) {
  const auto write_bytes = [&](Text bytes) { is_absent(bytes) ? json.null() : json.value(view(bytes)); };
  json.object([&] {
    json.key("topic").value(message.topic);
    json.key("partition").value(message.partition);
    json.key("timestamp").value(message.timestamp);
    json.key("key");
    write_bytes(message.key);
    json.key("value");
    write_bytes(message.value);
    json.key("headers").array(message.headers, [&](const graft_header& header) {
      json.array(std::array{header.name, header.bytes}, write_bytes);
    });
  });
}

void run_case(core::JsonWriter& json, const rapidjson::Value& typed, std::span<const core::Message> messages) {
  core::Config config;
  for (const auto& [key, value] : typed.GetObject()) config.emplace(core::string_of(key), core::string_of(value));
  try {
    test::ChainRunner runner(config);
    json.array(runner.run(messages), [&](const test::ChainRunner::Outcome& outcome) {
      if (!outcome.failure.empty()) return json.value(outcome.failure);
      json.array(outcome.messages, [&](const core::Message& message) { write_message(json, message); });
    });
  } catch (const core::Refusal& refusal) {
    json.value(refusal.what());
  }
}

}  // namespace

int main() {
  std::ostringstream input;
  input << std::cin.rdbuf();
  const rapidjson::Document groups = core::parse_json(input.view());
  ArenaStorage storage;
  core::JsonWriter json;
  json.array(groups.GetArray(), [&](const rapidjson::Value& group) {
    const auto messages = read_messages(group["records"], storage.arena());
    json.array(group["configs"].GetArray(), [&](const rapidjson::Value& config) { run_case(json, config, messages); });
  });
  std::cout << json.text();
}
