// `graft top`.
#include <fmt/format.h>

#include <cmath>
#include <deque>
#include <iostream>

#include "core/base/clock.hpp"
#include "core/cli/remote/commands.hpp"
#include "core/cli/remote/pace.hpp"

namespace graft::core {
namespace {

// Writes come in batches, so a rate over less than this would jump about.
constexpr Millis window(10'000);

struct Look {
  std::vector<Summary> connectors;
  Millis at;
};

Look look_at(WorkerClient& worker) { return {summaries(worker.get(all_statuses)), system_clock().now()}; }

Pace pace_of(const Summary& connector, const Look& before, const Look& now) {
  const auto earlier = std::ranges::find(before.connectors, connector.name, &Summary::name);
  return {earlier == before.connectors.end() ? connector : *earlier, connector,
          static_cast<double>((now.at - before.at).count()) / 1000};
}

Cell outlook(const Summary& connector, const Pace& pace) {
  if (!connector.lag) return {"-"};
  if (!pace.seconds_left) return {"not gaining", Colour::yellow};
  return {*pace.seconds_left == 0 ? "caught up" : duration_text(*pace.seconds_left)};
}

std::string as_table(const Look& before, const Look& now) {
  std::vector<std::vector<Cell>> rows;
  for (const Summary& each : now.connectors) {
    const Pace pace = pace_of(each, before, now);
    rows.push_back({{each.name},
                    each.state_cell(),
                    {each.tasks_text()},
                    {pace.rate < 10 ? fmt::format("{:.1f}", pace.rate) : count_text(std::llround(pace.rate))},
                    {count_text(each.lag)},
                    outlook(each, pace),
                    {count_text(each.bad_records), each.bad_records > 0 ? Colour::red : Colour::plain}});
  }
  return table({"NAME", "STATE", ">TASKS", ">RECORDS/S", ">LAG", ">CATCHES UP IN", ">BAD"}, rows);
}

std::string as_json(const Look& before, const Look& now) {
  JsonWriter json;
  json.array(now.connectors, [&](const Summary& each) {
    const Pace pace = pace_of(each, before, now);
    json.object([&] {
      json.key("name").value(each.name);
      json.key("state").value(each.state);
      json.key("rate").value(pace.rate);
      if (each.lag) json.key("lag").value(*each.lag);
      if (pace.seconds_left) json.key("seconds_to_catch_up").value(*pace.seconds_left);
      json.key("bad_records").value(each.bad_records);
    });
  });
  return json.text();
}

// It outlasts a restart of the worker.
[[noreturn]] void watch(WorkerClient& worker, Look first, Millis interval) {
  std::deque<Look> looks{std::move(first)};
  for (;;) {
    std::string screen;
    try {
      looks.push_back(look_at(worker));
      while (looks.size() > 2 && looks.back().at - looks[1].at >= window) looks.pop_front();
      screen = as_table(looks.front(), looks.back());
    } catch (const CommandError& error) {
      if (error.code != Exit::unreachable) throw;
      screen = printable_lines(error.what()) + '\n';
    }
    std::cout << "\x1b[H\x1b[J" << screen << std::flush;
    system_clock().sleep(interval, {});
  }
}

Exit top(const Arguments& arguments) {
  if (arguments.number("--interval") < 1 || arguments.number("--interval") > 3600)
    throw std::runtime_error("--interval is from 1 to 3600");
  const Millis interval(1000 * arguments.number("--interval"));
  WorkerClient worker(arguments);
  const Look first = look_at(worker);
  system_clock().sleep(interval, {});
  if (arguments.has("--json")) {
    print_json(as_json(first, look_at(worker)));
  } else if (arguments.has("--once") || !prints_to_terminal()) {
    std::cout << as_table(first, look_at(worker));
  } else {
    watch(worker, first, interval);
  }
  return Exit::success;
}

}  // namespace

Command top_command() {
  return against_worker({.name = "top",
                         .summary = "Watch each connector's rate, lag and time to catch up",
                         .details = "On a terminal it goes on until Ctrl-C. Otherwise it measures one interval.",
                         .examples = {"graft top", "graft top --json --interval 10"},
                         .parameters = {{"--interval", "Seconds between looks", Takes::number, false, "1"},
                                        {"--once", "Measure one interval, also on a terminal", Takes::nothing}},
                         .run = top});
}

}  // namespace graft::core
