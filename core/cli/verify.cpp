#include "core/cli/verify.hpp"

#include <atomic>
#include <csignal>
#include <future>
#include <iostream>

#include "core/cli/files.hpp"
#include "core/cluster/worker.hpp"
#include "core/verify/expectation.hpp"
#include "core/verify/report.hpp"

namespace graft::core {
namespace {

constexpr Millis progress_interval(2000);
constexpr int most_attempts = 4;

struct Plans {
  ConnectorPlan source;
  ConnectorPlan sink;
};

Plans read_plans(const Files& files, const Validator& validator) {
  std::vector<ConnectorPlan> sources;
  std::vector<ConnectorPlan> sinks;
  for (const auto& [path, document] : files.connectors) {
    Validation validation = validator.validate(document.config);
    if (!validation.problems.empty()) in_file(path, [&] { throw InvalidConfig(validation.problems); });
    (std::holds_alternative<SourcePlan>(validation.plan.flow) ? sources : sinks).push_back(std::move(validation.plan));
  }
  if (sources.size() != 1 || sinks.size() != 1) {
    throw std::runtime_error(fmt::format("verify takes one source connector and one sink connector, not {} and {}",
                                         sources.size(), sinks.size()));
  }
  return {std::move(sources[0]), std::move(sinks[0])};
}

// One of the two graphs, read into a sorter.
class Side {
 public:
  // Moves the cursor only if it succeeds.
  using ReadPage = std::function<void(CallFrame& call, Text& cursor, Sorter& rows)>;

  Side(std::string_view role, const ConnectorPlan& plan) : monitor({plan.name}, plan.redactor, true), role_(role) {}

  // A failure stops the other side too.
  std::future<void> start(ReadPage read_page, std::stop_source stop) {
    return std::async(std::launch::async, [this, read_page = std::move(read_page), stop]() mutable {
      try {
        read_all(read_page, stop.get_token());
      } catch (const std::exception& error) {
        if (stop.request_stop()) {
          throw std::runtime_error(fmt::format("cannot verify the {}: {}", role_, monitor.clean(error.what())));
        }
      }
    });
  }

  Monitor monitor;
  Sorter rows;
  std::atomic<size_t> progress = 0;

 private:
  void read_all(const ReadPage& read_page, const std::stop_token& stop) {
    ArenaStorage storage;
    std::optional<std::string> place;
    for (int failures = 0; !stop.stop_requested(); storage.reset()) {
      CallFrame call(storage.arena(), stop);
      Text cursor = place ? text(*place) : Text{};
      try {
        read_page(call, cursor, rows);
      } catch (const Error& error) {
        const bool may_pass = error.status() == GRAFT_RETRY || error.status() == GRAFT_FLAKY;
        if (!may_pass || ++failures == most_attempts) throw;
        system_clock().sleep(Millis(250 * failures), stop);
        continue;
      }
      failures = 0;
      progress = rows.size();
      if (is_absent(cursor)) return rows.finish();
      place = std::string(view(cursor));
    }
  }

  std::string_view role_;
};

Side::ReadPage scan_of(const Instance& sink) {
  return [&sink, is_open = false](CallFrame& call, Text& cursor, Sorter& rows) mutable {
    const auto& table = sink.table<graft_sink>();
    if (!is_open && table.open != nullptr) call.check(table.open(sink.self(), call.raw(), GRAFT_CONVERGES));
    is_open = true;
    graft_changes page{};
    call.check(table.scan(sink.self(), call.raw(), &cursor, &page));
    for (const Change& element : std::span(page.items, page.count)) rows.add(element_row(element, {}));
  };
}

Exit verify_copy(const Arguments& arguments) {
  std::signal(SIGPIPE, SIG_IGN);
  const Files files = read_files(arguments.texts("files"));
  Registry registry;
  load_plugins(registry, files.worker);
  const Plans plans = read_plans(files, Validator(registry, files.worker));

  Side source("source", plans.source);
  Side target("target", plans.sink);
  const auto& sink_plan = std::get<SinkPlan>(plans.sink.flow);
  Expectation expectation(registry, std::get<SourcePlan>(plans.source.flow), source.monitor, sink_plan, target.monitor);
  const Instance sink(sink_plan.sinks.front(), target.monitor);

  const auto show_progress = [&] {
    std::cerr << fmt::format("Read {} elements from the source and {} from the target\n", source.progress.load(),
                             target.progress.load());
  };
  const std::stop_source stop;
  std::array readings{source.start(std::bind_front(&Expectation::read_page, &expectation), stop),
                      target.start(scan_of(sink), stop)};
  for (std::future<void>& reading : readings) {
    while (reading.wait_for(progress_interval) != std::future_status::ready) show_progress();
    reading.get();
  }
  show_progress();
  expectation.check_topics_meet();

  Report report(std::cout, arguments.has("--json"), arguments.number("--limit"));
  Millis shown_at = system_clock().now();
  Totals totals = compare(source.rows, target.rows, std::bind_front(&Report::add, &report), [&](int64_t compared) {
    if (system_clock().now() - shown_at < progress_interval) return;
    shown_at = system_clock().now();
    std::cerr << fmt::format("Compared {} elements\n", compared);
  });
  totals.unconsumed = expectation.unconsumed();
  report.finish(totals);
  if (!std::cout.flush()) throw std::runtime_error("cannot write the report");
  return totals.drifted() == 0 ? Exit::success : Exit::fault;
}

}  // namespace

Command verify_command() {
  return {.name = "verify",
          .summary = "Compare a source graph with its copy",
          .details =
              "Lists the missing, extra and different elements of the copy, and changes nothing. While the source is "
              "being\n"
              "written, or the connectors lag, changes on their way show as drift.\n"
              "Exits with 0 if the copy is clean, 1 on drift, and 2 if it could not compare.",
          .examples = {"graft verify worker.properties capture-source.json replica-sink.json"},
          .parameters = {{"files", "The source's and the sink's connector file, after a worker file if there is one",
                          Takes::texts, true},
                         json_flag(),
                         {"--limit", "List at most this many elements; the totals count all", Takes::number, false,
                          "1000"}},
          .run = verify_copy};
}

}  // namespace graft::core
