#include <chrono>
#include <graft/plugin.hpp>
#include <thread>

struct MyPlugin {
  static constexpr const char* name = "my-plugin";
  static constexpr const char* doc = "Counts up to a limit, and goes on where it stopped.";
  static constexpr uint32_t flags = GRAFT_SINGLE_TASK;

  static graft::Options options() {
    return {graft::Option::text("topic", "The topic to write to.").required(),
            graft::Option::integer("limit", "The last number.").fallback("100")};
  }

  MyPlugin(const graft::Settings& settings, graft::Host)
      : topic(settings.text("topic")), limit(settings.integer("limit")) {}

  void open(graft::Call, std::span<const graft_source_offset> stored) {
    for (const auto& place : stored) count = graft::get(place.offset, "count").as.integer;
  }

  void poll(graft::Call call, graft::Poll& poll) {
    if (count >= limit) return std::this_thread::sleep_for(std::chrono::milliseconds(std::min(poll.wait_ms, 100)));
    const graft::Value number = graft::make_int(++count);
    const graft::Value value = graft::make_map(call.arena().array({graft::member("count", number)}));
    poll.records.push_back(graft::make_record(topic, graft::null_value, value));
    // The host stores it once the records so far are in Kafka.
    poll.offsets.push_back({.partition = graft::make_map({}), .offset = value});
  }

  std::string_view topic;
  int64_t limit;
  int64_t count = 0;
};

GRAFT_PLUGINS(graft::source<MyPlugin>())
