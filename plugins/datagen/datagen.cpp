// A source of made-up records, also under the class name of Confluent's.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <ranges>
#include <thread>

#include "graft/plugin.hpp"
#include "plugins/support/schemas.hpp"
#include "quickstarts.hpp"

namespace graft::datagen {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

class Datagen {
 public:
  static constexpr const char* name = "datagen";
  static constexpr const char* doc = "Makes up records, for demos and tests.";

  static Options options() {
    static const std::string names =
        fmt::to_string(fmt::join(quickstarts() | std::views::transform(&Quickstart::name), ","));
    return {
        Option::text("kafka.topic", "The topic to write to.").required(),
        Option::text("quickstart", "The kind of record.").choices(names.c_str()).fallback("users"),
        Option::text("schema.keyfield", "The field that is also the key. Unset: the quickstart's own."),
        Option::duration("max.interval", "Each record comes after a random pause below this.")
            .fallback("500")
            .minimum("0"),
        Option::integer("iterations", "How many records each task makes; -1 for no end.").fallback("-1").minimum("-1"),
        Option::integer("random.seed", "Makes the records the same on every run."),
    };
  }

  Datagen(const Settings& settings, Host host)
      : host_(host),
        topic_(settings.text("kafka.topic")),
        max_interval_(std::min<milliseconds>(milliseconds(settings.integer("max.interval")), std::chrono::years(1))),
        iterations_(settings.integer("iterations")),
        seed_(settings.find("random.seed") != nullptr ? settings.integer("random.seed") : std::random_device()()),
        quickstart_(*std::ranges::find(quickstarts(), settings.text("quickstart"), &Quickstart::name)) {
    const auto names = fields(quickstart_.schema) | std::views::transform([](auto field) { return view(field.name); });
    const std::string_view typed = settings.text("schema.keyfield");
    key_field_ =
        static_cast<size_t>(std::ranges::find(names, typed.empty() ? quickstart_.key_field : typed) - names.begin());
    if (key_field_ == names.size())
      settings.complain("schema.keyfield", fmt::format("must be one of {}", fmt::join(names, ", ")));
  }

  void open(Call /*call*/, std::span<const graft_source_offset> stored) {
    for (const auto& [partition, offset] : stored) {
      if (integer(partition, "task.id", -1) != host_.task_id()) continue;
      generation_ = integer(offset, "task.generation", 0) + 1;
      made_ = integer(offset, "current.iteration", 0);
    }
    // With the count in the seed, a restart does not repeat the first records.
    std::seed_seq seeds{seed_, seed_ >> 32, int64_t{host_.task_id()}, made_, made_ >> 32};
    random_.seed(seeds);
    due_ = Clock::now() + pause();
  }

  void poll(Call call, Poll& poll) {
    if (is_finished())
      host_.notice("finished", fmt::format("Made all {} records that `iterations` asks for.", iterations_));
    const auto deadline = Clock::now() + milliseconds(poll.wait_ms);
    const auto wake = is_finished() ? deadline : std::min(deadline, due_);
    while (Clock::now() < wake && !call.is_cancelled()) {
      std::this_thread::sleep_until(std::min(wake, Clock::now() + milliseconds(50)));
    }

    const auto now = Clock::now();
    // A pause of the task earns no burst afterwards.
    due_ = std::max(due_, now - milliseconds(100));
    const Arena arena = call.arena();
    constexpr size_t max_records = 1000;
    for (; !is_finished() && due_ <= now && poll.records.size() < max_records; due_ += pause()) {
      poll.records.push_back(next_record(arena));
    }
    if (poll.records.size() == 0) return;
    poll.offsets.push_back({make_map(arena.array({member("task.id", make_int(host_.task_id()))})),
                            make_map(arena.array({member("task.generation", make_int(generation_)),
                                                  member("current.iteration", make_int(made_))}))});
  }

 private:
  static int64_t integer(const Value& map, std::string_view name, int64_t otherwise) {
    const Value& number = get(map, name);
    return number.kind == GRAFT_INT ? number.as.integer : otherwise;
  }

  bool is_finished() const { return iterations_ >= 0 && made_ >= iterations_; }

  Clock::duration pause() {
    return milliseconds(max_interval_.count() > 0 ? pauses_() % static_cast<uint64_t>(max_interval_.count()) : 0);
  }

  Record next_record(Arena arena) {
    const Draw draw{random_, arena, made_ * std::max(host_.task_count(), 1) + host_.task_id()};
    const Value value = make_struct(quickstart_.schema, quickstart_.make(draw), arena);
    Record record = make_record(topic_, members(value)[key_field_].value, value);
    record.headers = make_map(
        arena.array({member("task.generation", make_int(generation_)), member("task.id", make_int(host_.task_id())),
                     member("current.iteration", make_int(made_++))}));
    return record;
  }

  Host host_;
  std::string_view topic_;
  milliseconds max_interval_;
  int64_t iterations_;
  int64_t seed_;
  const Quickstart& quickstart_;
  size_t key_field_;
  int64_t generation_ = 0;
  int64_t made_ = 0;
  Random random_;
  Random pauses_;
  Clock::time_point due_;
};

struct ConfluentPreset {
  static constexpr const char* name = "io.confluent.kafka.connect.datagen.DatagenConnector";
  static constexpr const char* doc = "The datagen source, under the keys of Confluent's.";
  static constexpr uint32_t flags = GRAFT_FOR_SOURCE;

  static Options options() {
    Options all = Datagen::options();
    all.push_back(Option::text("schema.string", "Not supported: use a quickstart."));
    all.push_back(Option::text("schema.filename", "Not supported: use a quickstart."));
    return all;
  }

  static void translate(const Settings& own, const Settings& /*common*/, Translation& native) {
    native.set("source", Datagen::name);
    for (const Setting& setting : own.all()) {
      const std::string_view key = view(setting.key);
      if (key != "schema.string" && key != "schema.filename") {
        native.set(fmt::format("source.{}", key), view(setting.value), key);
      } else if (setting.value.size > 0) {
        own.complain(key, "records cannot be made from an Avro schema: set `quickstart` instead");
      }
    }
  }
};

}  // namespace
}  // namespace graft::datagen

GRAFT_PLUGINS(graft::source<graft::datagen::Datagen>(), graft::preset<graft::datagen::ConfluentPreset>())
