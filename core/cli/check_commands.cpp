#include "core/cli/check_commands.hpp"

#include <csignal>
#include <iostream>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/checks/doctor.hpp"
#include "core/checks/lint.hpp"
#include "core/cli/files.hpp"
#include "core/cli/output.hpp"
#include "core/preview/rendering.hpp"

namespace graft::core {
namespace {

using namespace checks;
using preview::counted;

const Parameter strict_flag{"--strict", "Exit with 1 for warnings too", Takes::nothing};

std::string_view severity_of(const LintFinding& finding) { return finding.is_error ? "error" : "warning"; }

void print_findings_as_json(const std::vector<LintFinding>& findings) {
  JsonWriter json;
  json.object([&] {
    json.key("findings").array(findings, [&](const LintFinding& finding) {
      json.object([&] {
        json.key("file").value(printable(finding.file));
        json.key("line").value(finding.line);
        json.key("column").value(finding.column);
        json.key("severity").value(severity_of(finding));
        json.key("key").value(printable(finding.key));
        json.key("message").value(printable(finding.message));
        json.key("fix").value(printable(finding.fix));
      });
    });
  });
  print_json(json.text());
}

Exit lint_files(const Arguments& arguments) {
  const std::vector<std::string>& paths = arguments.texts("files");
  const std::vector<LintFinding> findings = lint(paths, load_libraries);
  const size_t errors = std::ranges::count(findings, true, &LintFinding::is_error);
  if (arguments.has("--json")) {
    print_findings_as_json(findings);
  } else {
    for (const LintFinding& each : findings) {
      std::cout << paint(Colour::bold, fmt::format("{}:{}:{}: ", each.file, each.line, each.column))
                << paint(each.is_error ? Colour::red : Colour::yellow, severity_of(each)) << ": "
                << printable(each.message) << '\n';
      if (!each.fix.empty()) std::cout << "  " << paint(Colour::green, "fix: ") << printable(each.fix) << '\n';
    }
    std::cout << fmt::format("{}: {}, {}\n", counted(paths.size(), "file"), counted(errors, "error"),
                             counted(findings.size() - errors, "warning"));
  }
  return (arguments.has(strict_flag.name) ? findings.size() : errors) == 0 ? Exit::success : Exit::fault;
}

// In the order of Verdict.
const std::array<Cell, 4> verdicts{
    {{"ok", Colour::green}, {"warning", Colour::yellow}, {"failed", Colour::red}, {"skipped", Colour::dim}}};

void print_diagnoses(const std::vector<Diagnosis>& diagnoses, bool writes_json) {
  const auto cell_of = [](const Diagnosis& each) { return verdicts.at(static_cast<size_t>(each.verdict)); };
  if (writes_json) {
    JsonWriter json;
    json.object([&] {
      json.key("checks").array(diagnoses, [&](const Diagnosis& each) {
        json.map(Config{{"result", cell_of(each).text},
                        {"connector", each.connector},
                        {"subject", each.subject},
                        {"message", each.message}});
      });
    });
    return print_json(json.text());
  }
  std::vector<std::vector<Cell>> rows;
  for (const Diagnosis& each : diagnoses) {
    rows.push_back(
        {cell_of(each), {each.connector.empty() ? "(worker)" : each.connector}, {each.subject}, {each.message}});
  }
  std::cout << table({"RESULT", "OF", "CHECK", "FOUND"}, rows);
}

Patient patient_of(const ConnectorFile& file, const Validator& validator, const Arguments& arguments) {
  Validation validation = validator.validate(file.document.config);
  if (!validation.problems.empty()) throw std::runtime_error(describe(validation.problems));
  Patient patient{std::move(validation.plan)};
  if (!arguments.has("--samples")) return patient;
  const auto samples = preview::read_sample_file(arguments.text("--samples"), arguments.text("--topic"));
  const preview::Outcome outcome = preview::run(validator.registry(), patient.plan, samples, {});
  if (!outcome.bad.empty()) complain(fmt::format("a sample shows no keys: {}", describe(outcome.bad.front())));
  patient.lookups = outcome.lookups;
  return patient;
}

Exit run_doctor(const Arguments& arguments) {
  std::signal(SIGPIPE, SIG_IGN);
  const Files files = read_files(arguments.texts("files"));
  if (arguments.has("--samples") && files.connectors.size() != 1)
    throw std::runtime_error("--samples is for one connector");
  Registry registry;
  load_plugins(registry, files.worker);
  const Validator validator(registry, files.worker);
  std::vector<Patient> patients;
  for (const ConnectorFile& file : files.connectors) {
    patients.push_back(in_file(file.path, [&] { return patient_of(file, validator, arguments); }));
  }
  const Millis timeout(std::clamp<int64_t>(arguments.number("--timeout"), 1, 3600) * 1000);
  const std::vector<Diagnosis> diagnoses = examine(validator, files.worker, patients, timeout);
  print_diagnoses(diagnoses, arguments.has("--json"));
  const auto has = [&](Verdict verdict) { return std::ranges::contains(diagnoses, verdict, &Diagnosis::verdict); };
  const bool fails = has(Verdict::failed) || (arguments.has(strict_flag.name) && has(Verdict::warning));
  // A thread that still waits for a server must not meet any destructor.
  std::quick_exit(static_cast<int>(!std::cout.flush() ? Exit::trouble : fails ? Exit::fault : Exit::success));
}

}  // namespace

Command lint_command() {
  return {.name = "lint",
          .summary = "Check worker and connector files, without any server",
          .details =
              "A connector file is checked with the worker file before it, or with the worker's defaults.\n"
              "Exits with 0, with 1 if there is an error, and with 2 if a file cannot be read.",
          .examples = {"graft lint users-sink.yaml", "graft lint --strict worker.properties connectors/*.json"},
          .parameters = {{"files", "Worker and connector files: .properties, .json or .yaml", Takes::texts, true},
                         strict_flag,
                         json_flag()},
          .run = lint_files};
}

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Check that the servers can be used, that topics exist and that keys have indexes",
          .details =
              "Connects as the worker and its connectors would, and changes nothing.\n"
              "Exits with 0, with 1 if a check failed, and with 2 if a file is wrong.",
          .examples = {"graft doctor worker.properties users-sink.yaml",
                       "graft doctor worker.properties orders-sink.yaml --samples orders.jsonl"},
          .parameters = {{"files", "A worker file, connector files, or both", Takes::texts},
                         {"--samples", "Sample records, to show which keys are looked up"},
                         {"--topic", "The topic of samples that name none"},
                         {"--timeout", "How many seconds the servers get", Takes::number, false, "15"},
                         strict_flag,
                         json_flag()},
          .run = run_doctor};
}

}  // namespace graft::core
