// `graft tap`.
#include <fmt/format.h>

#include <iostream>
#include <utility>

#include "core/base/clock.hpp"
#include "core/cli/output.hpp"
#include "core/cli/remote/commands.hpp"
#include "core/cli/remote/records.hpp"

namespace graft::core {
namespace {

void print_sample(const Json& sample) {
  const bool is_error = text_at(sample, "stage") == "error";
  std::cout << paint(is_error ? Colour::red : Colour::cyan, text_at(sample, "stage")) << "  "
            << paint(Colour::dim, place_text(sample)) << '\n';
  if (is_error) {
    std::cout << "  "
              << paint(Colour::red, fmt::format("{}: {}", text_at(sample, "refused_by"), text_at(sample, "error")))
              << '\n';
  }
  print_content(sample);
}

Exit tap(const Arguments& arguments) {
  WorkerClient worker(arguments);
  const std::string path = fmt::format("{}/tap?stage={}", connector_path(arguments.text("connector")),
                                       percent_encoded(arguments.text("--stage")));
  int64_t wanted = arguments.has("--limit") ? arguments.number("--limit") : INT64_MAX;
  const int64_t seconds = arguments.has("--seconds") ? arguments.number("--seconds") : INT64_MAX;
  const Millis start = system_clock().now();
  std::string notices;
  // What an earlier tap has left behind is not live.
  int64_t next = integer_at(worker.get(path), "next").value_or(0);
  complain("The tap is open; records show as they pass.");
  while (wanted > 0 && (system_clock().now() - start).count() / 1000 < seconds && std::cout.flush()) {
    system_clock().sleep(Millis(200), {});
    const rapidjson::Document reply = worker.get(fmt::format("{}&after={}", path, next));
    next = integer_at(reply, "next").value_or(0);
    if (const Json& latest = member_of(reply, "notices");
        std::exchange(notices, json_text(latest)) != json_text(latest)) {
      for (const Json& notice : items_of(latest)) {
        if (notice.IsString()) complain(string_of(notice));
      }
    }
    for (const Json& sample : items_of(member_of(reply, "samples"))) {
      if (wanted-- <= 0) break;
      arguments.has("--json") ? print_json(json_text(sample)) : print_sample(sample);
    }
  }
  return Exit::success;
}

}  // namespace

Command tap_command() {
  return against_worker(
      {.name = "tap",
       .summary = "Show a live sample of a connector's records, at any stage",
       .details = "Samples up to 100 records a second of each task that this worker runs, and changes nothing.",
       .examples = {"graft tap users", "graft tap users --stage changes --limit 10",
                    "graft tap users --stage transform.mask --json"},
       .parameters =
           {connector_parameter(),
            {.name = "--stage",
             .help = "raw, converted, transform.<alias>, changes or error; all of them without this",
             .suggest = [] { return std::vector<std::string>{"raw", "converted", "transform.", "changes", "error"}; }},
            {"--limit", "End after this many samples", Takes::number},
            {"--seconds", "End after this time", Takes::number}},
       .run = tap});
}

}  // namespace graft::core
