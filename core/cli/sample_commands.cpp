#include "core/cli/sample_commands.hpp"

#include <iostream>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/checks/cases.hpp"
#include "core/cli/files.hpp"
#include "core/cli/output.hpp"
#include "core/config/offline.hpp"
#include "core/preview/rendering.hpp"

namespace graft::core {
namespace {

using namespace preview;

ConnectorPlan plan_of(const Registry& registry, const WorkerConfig& worker, const Config& config) {
  OfflineValidation validation = validate_offline(registry, worker, worker.providers, config);
  if (!validation.problems.empty()) throw std::runtime_error(describe(validation.problems));
  for (const Problem& problem : validation.unresolved) {
    validation.plan.notices.push_back(problem.message + " The preview goes without.");
  }
  return std::move(validation.plan);
}

Exit show_preview(const Arguments& arguments) {
  std::vector<std::string> paths = arguments.texts("files");
  const std::string sample_path = paths.back();
  paths.pop_back();
  const Files files = read_files(paths);
  if (files.connectors.size() != 1) {
    throw std::runtime_error("preview takes a file that sets connector.class, and then a file of sample records");
  }
  Registry registry;
  load_plugins(registry, files.worker);
  const auto& [path, document] = files.connectors.front();
  const ConnectorPlan plan = in_file(path, [&] { return plan_of(registry, files.worker, document.config); });
  const std::vector<SampleRecord> samples = read_sample_file(sample_path, arguments.text("--topic"));
  Outcome outcome;
  try {
    outcome = run(registry, plan, samples, {.may_ask_servers = true});
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(fmt::format("{}: {}", sample_path, error.what()));
  }
  const std::string format = arguments.has("--json") ? "json" : arguments.text("--format");
  if (format == "json") {
    print_json(as_json(outcome));
  } else {
    std::cout << (format == "svg" ? as_svg(outcome) : as_text(outcome, arguments.number("--limit")));
  }
  return outcome.bad.empty() ? Exit::success : Exit::fault;
}

struct CaseResult {
  std::string file;
  int line;
  std::string name;
  std::vector<std::string> differences;
};

void run_cases(const std::string& path, std::vector<CaseResult>& results) {
  const checks::CaseFile file = checks::read_case_file(path);
  const Files files = read_files(file.config_files);
  if (files.connectors.size() > 1) throw std::runtime_error("\"worker\" names a connector's file");
  const Config base = files.connectors.empty() ? Config{{"name", "test"}} : files.connectors[0].document.config;
  Registry registry;
  load_plugins(registry, files.worker);
  for (const checks::Case& each : file.cases) {
    try {
      const Outcome outcome = run(registry, plan_of(registry, files.worker, overlaid(base, each.config)), each.records,
                                  {.may_ask_servers = true});
      results.push_back({path, each.line, each.name, checks::differences(each, outcome)});
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("the case on line {}: {}", each.line, error.what()));
    }
  }
}

void print_results_as_json(const std::vector<CaseResult>& results) {
  JsonWriter json;
  json.object([&] {
    json.key("cases").array(results, [&](const CaseResult& result) {
      json.object([&] {
        json.key("file").value(printable(result.file));
        json.key("line").value(result.line);
        json.key("name").value(result.name);
        json.key("passed").value(result.differences.empty());
        json.key("differences").array(result.differences, [&](const std::string& line) {
          json.value(printable(line));
        });
      });
    });
  });
  print_json(json.text());
}

Exit run_tests(const Arguments& arguments) {
  std::vector<CaseResult> results;
  for (const std::string& path : arguments.texts("files")) in_file(path, [&] { run_cases(path, results); });
  const size_t failed =
      std::ranges::count_if(results, [](const CaseResult& each) { return !each.differences.empty(); });
  if (arguments.has("--json")) {
    print_results_as_json(results);
  } else {
    for (const auto& [file, line, name, differences] : results) {
      std::cout << (differences.empty() ? paint(Colour::green, "pass") : paint(Colour::red, "FAIL")) << "  "
                << printable(name) << paint(Colour::dim, fmt::format("  ({}:{})", file, line)) << '\n';
      for (const std::string& each : differences) {
        std::cout << "      " << paint(each.starts_with('-') ? Colour::red : Colour::green, each) << '\n';
      }
    }
    std::cout << fmt::format("{}, {} failed{}\n", counted(results.size(), "case"), failed,
                             failed == 0 ? "" : " (- was expected and is missing; + came and was not expected)");
  }
  return failed == 0 ? Exit::success : Exit::fault;
}

}  // namespace

Command preview_command() {
  return {.name = "preview",
          .summary = "Show the graph and the statements that sample records would give",
          .details =
              "Samples are JSON lines, a JSON array or YAML. Each is a message, or {\"value\": …} with any of key,\n"
              "topic, headers, partition and timestamp. Nothing is written anywhere.\n"
              "Exits with 0, with 1 if a record is bad, and with 2 if there is no preview.",
          .examples = {"graft preview users-sink.yaml users.jsonl",
                       "graft preview worker.properties users-sink.yaml users.jsonl --format svg > users.svg",
                       R"(echo '{"id": 1}' | graft preview users-sink.yaml -)"},
          .parameters = {{"files",
                          "A worker file if there is one, the connector file, and the samples (- for standard input)",
                          Takes::texts, true},
                         {"--topic", "The topic of samples that name none; by default the connector's first"},
                         {"--format", "What to print", Takes::text, false, "text", {"text", "json", "svg"}},
                         json_flag(),
                         {"--limit", "In text, list at most this many of anything; 0 for all", Takes::number, false,
                          "100"}},
          .run = show_preview};
}

Command test_command() {
  return {.name = "test",
          .summary = "Run cases of sample records and the graph that they must give",
          .details =
              "A file of cases reads:\n"
              "  connector: users-sink.yaml\n"
              "  cases:\n"
              "    - name: a user without an id is refused\n"
              "      records: [{id: 1, name: Ada}, {name: Bo}]\n"
              "      graph: |\n"
              "        (:User {id: 1, name: \"Ada\"})\n"
              "      bad: [2]\n"
              "Exits with 0, with 1 if a case fails, and with 2 if one cannot be run.",
          .examples = {"graft test users.test.yaml", "graft test --json tests/*.yaml"},
          .parameters = {{"files", "Files of cases", Takes::texts, true}, json_flag()},
          .run = run_tests};
}

}  // namespace graft::core
