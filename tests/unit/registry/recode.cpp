// Reads records with one of the built converters and writes them with another, without Kafka. See stack/recode.py.
#include <fmt/format.h>

#include <ctime>
#include <iostream>

#include "core/plugin/registry.hpp"
#include "graft/outputs.hpp"
#include "plugins/support/base64.hpp"
#include "plugins/support/json.hpp"
#include "tests/unit/support/harness.hpp"

using namespace graft;

namespace {

struct Converter {
  Converter(const core::Plugin& plugin, const core::Config& options, uint32_t role)
      : table(plugin.table<graft_converter>()), harness(&plugin.declaration, options, role) {}

  const graft_converter& table;
  test::Harness harness;
};

// From a connector's keys for its key or its value converter.
std::unique_ptr<Converter> configured(const core::Registry& registry, const Value& keys) {
  const bool is_key = find(keys, "key.converter") != nullptr;
  const std::string prefix = is_key ? "key.converter" : "value.converter";
  core::Config options;
  for (const auto& [key, value] : members(keys)) {
    if (view(key) != prefix) options.emplace(view(key).substr(prefix.size() + 1), view(value));
  }
  const core::Plugin* plugin = registry.find(GRAFT_CONVERTER, view(get(keys, prefix)));
  if (plugin == nullptr) throw std::invalid_argument("no such converter");
  return std::make_unique<Converter>(*plugin, options, is_key ? GRAFT_ROLE_KEY : GRAFT_ROLE_VALUE);
}

Text decoded(const Value& base64, Arena arena) {
  return is_null(base64) ? Text{} : text(decode_base64(view(base64), arena).value());
}

graft_encoded input_of(const Value& record, Text topic, Arena arena) {
  ArenaVector<graft_header> headers(arena);
  for (const auto& [name, bytes] : members(get(record, "headers"))) headers.push_back({name, decoded(bytes, arena)});
  return {topic, decoded(get(record, "bytes"), arena), headers.span().data(), headers.size()};
}

Value result_of(const Value& value, const graft_encoded& output, Arena arena) {
  ArenaVector<Member> headers(arena);
  for (const auto& [name, bytes] : std::span(output.headers, output.header_count)) {
    headers.push_back({name, make_bytes(view(bytes))});
  }
  return make_map(
      arena.array({member("value", value), member("headers", make_map(headers.span())),
                   member("bytes", is_absent(output.bytes) ? null_value : make_bytes(view(output.bytes)))}));
}

Value failure_of(graft_status status, std::string_view message, Arena arena) {
  return make_map(arena.array({member("status", make_int(status)), member("error", make_string(arena.copy(message)))}));
}

// The least CPU time of several rounds, in nanoseconds.
int64_t time_of(int64_t rounds, const std::function<graft_status(graft_call*)>& body) {
  ArenaStorage storage;
  int64_t least = INT64_MAX;
  for (; rounds > 0; --rounds) {
    storage.reset();
    core::CallFrame call(storage.arena());
    const std::clock_t start = std::clock();
    call.check(body(call.raw()));
    least = std::min(least, (std::clock() - start) * (1'000'000'000 / CLOCKS_PER_SEC));
  }
  return least;
}

Value run(const core::Registry& registry, const Value& job, Arena arena) {
  const auto reader = configured(registry, get(job, "reader"));
  const auto writer = is_null(get(job, "writer")) ? nullptr : configured(registry, get(job, "writer"));
  const Text topic = text(view(get(job, "topic")));
  std::vector<graft_encoded> inputs;
  for (const Value& record : items(get(job, "records"))) inputs.push_back(input_of(record, topic, arena));
  const size_t count = inputs.size();
  std::vector<Value> values(count);
  std::vector<graft_encoded> outputs(count, {topic});
  const auto read = [&](graft_call* call, Value* into) {
    return reader->table.read(reader->harness.self(), call, inputs.data(), count, into);
  };
  const auto write = [&](graft_call* call, graft_encoded* into) {
    return writer ? writer->table.write(writer->harness.self(), call, values.data(), count, into) : GRAFT_OK;
  };

  core::CallFrame call(arena);
  call.check(read(call.raw(), values.data()));
  call.check(write(call.raw(), outputs.data()));
  const auto results = arena.allocate<Value>(count);
  for (size_t index = 0; index < count; ++index) results[index] = result_of(values[index], outputs[index], arena);
  for (const auto& [index, status, message] : call.rejections) results[index] = failure_of(status, message, arena);

  const int64_t rounds = get(job, "rounds").as.integer;
  std::vector<Value> spare(count);
  const int64_t reading = time_of(rounds, [&](graft_call* timed) { return read(timed, spare.data()); });
  const int64_t writing = time_of(rounds, [&](graft_call* timed) { return write(timed, outputs.data()); });
  // The values point into the converters.
  return arena.clone(make_map(arena.array({member("results", make_list(results)), member("read_ns", make_int(reading)),
                                           member("write_ns", make_int(writing))})));
}

}  // namespace

int main() {
  core::Registry registry;
  for (const char* name : {"converters", "registry", "protobuf"})
    registry.load(fmt::format("{}/{}.so", PLUGIN_FOLDER, name));
  for (std::string line; std::getline(std::cin, line);) {
    ArenaStorage storage;
    const Arena arena = storage.arena();
    Value reply{};
    try {
      reply = run(registry, parse_json(line, arena), arena);
    } catch (const Error& error) {
      reply = failure_of(error.status(), error.what(), arena);
    }
    std::cout << to_json(reply) << '\n' << std::flush;
  }
}
