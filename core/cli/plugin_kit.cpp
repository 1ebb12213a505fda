#include "core/cli/plugin_kit.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <fstream>
#include <iostream>

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/regex.hpp"
#include "core/base/text.hpp"
#include "core/cli/output.hpp"
#include "core/config/documents.hpp"
#include "core/config/providers.hpp"
#include "core/conformance/suite.hpp"
#include "core/plugin/registry.hpp"

namespace graft::core {
namespace {

namespace fs = std::filesystem;
using conformance::Finding;
using conformance::Verdict;

fs::path installation() { return bundled_plugin_folder().parent_path().parent_path().parent_path(); }

void fill_in(const std::string& template_name, const std::string& name, const fs::path& target) {
  const std::string pattern = read_file(installation() / "share/graft/templates" / template_name);
  std::ofstream file(target);
  if (!(file << boost::replace_all_copy(pattern, "my-plugin", name) << std::flush)) {
    throw std::runtime_error(fmt::format("cannot write {}", target.string()));
  }
}

Exit make_project(const Arguments& arguments) {
  const std::string name = arguments.text("name");
  if (!Regex("[A-Za-z][A-Za-z0-9_-]{0,63}").matches(name)) {
    throw std::runtime_error(
        fmt::format("\"{}\" is no name: use a letter, then up to 63 letters, digits, - and _.", name));
  }
  if (!fs::create_directory(name)) throw std::runtime_error(fmt::format("The folder {} exists already.", name));
  fill_in("CMakeLists.txt", name, fs::path(name) / "CMakeLists.txt");
  fill_in(arguments.text("--kind") + ".cpp", name, fs::path(name) / "plugin.cpp");
  std::cout << fmt::format(
      "Made {0}/plugin.cpp and {0}/CMakeLists.txt. Next:\n\n"
      "  cmake -S {0} -B {0}/build -DCMAKE_BUILD_TYPE=Release -DGraft_ROOT='{1}'\n"
      "  cmake --build {0}/build\n"
      "  graft plugin check {0}/build/{0}.so\n",
      name, boost::replace_all_copy(installation().string(), "'", "'\\''"));
  return Exit::success;
}

Cell cell_of(Verdict verdict) {
  const std::array<Cell, 5> cells{{{"passed", Colour::green},
                                   {"skipped", Colour::yellow},
                                   {"failed", Colour::red},
                                   {"crashed", Colour::red},
                                   {"hung", Colour::red}}};
  return cells.at(static_cast<size_t>(verdict));
}

void print_as_json(const std::vector<Finding>& findings) {
  JsonWriter json;
  json.array(findings, [&](const Finding& finding) {
    json.object([&] {
      json.key("plugin").value(finding.plugin);
      json.key("check").value(finding.check);
      json.key("result").value(cell_of(finding.verdict).text);
      json.key("detail").value(finding.detail);
    });
  });
  print_json(json.text());
}

void print_as_table(const std::vector<Finding>& findings) {
  std::vector<std::vector<Cell>> rows;
  for (const auto& [plugin, check, verdict, detail] : findings) {
    rows.push_back({{plugin.empty() ? "library" : plugin}, {check}, cell_of(verdict), {detail}});
  }
  const auto passed = std::ranges::count(findings, Verdict::passed, &Finding::verdict);
  const auto skipped = std::ranges::count(findings, Verdict::skipped, &Finding::verdict);
  std::cout << table({"PLUGIN", "CHECK", "RESULT", "DETAIL"}, rows)
            << fmt::format("\n{} passed, {} skipped, {} failed\n", passed, skipped,
                           std::ssize(findings) - passed - skipped);
}

Exit check_plugin(const Arguments& arguments) {
  conformance::Trial trial{.library = arguments.text("library"),
                           .plugin = arguments.text("--plugin"),
                           .patience = std::chrono::seconds(std::max<int64_t>(arguments.number("--timeout"), 1))};
  if (!fs::is_regular_file(trial.library)) {
    throw std::runtime_error(fmt::format("There is no file {}.", trial.library.string()));
  }
  if (arguments.has("--config")) {
    Resolved resolved = Providers().resolve(read_config_file(arguments.text("--config")).config);
    if (!resolved.problems.empty()) throw std::runtime_error(describe(resolved.problems));
    trial.settings = std::move(resolved.config);
  }

  const std::vector<Finding> findings = conformance::check_library(trial);
  if (arguments.has("--json")) {
    print_as_json(findings);
  } else {
    print_as_table(findings);
  }
  const bool conforms =
      std::ranges::all_of(findings, [](const Finding& each) { return each.verdict <= Verdict::skipped; });
  return conforms ? Exit::success : Exit::fault;
}

}  // namespace

Command plugin_command() {
  Command make{.name = "new",
               .summary = "Make a project for a plugin, in a new folder",
               .examples = {"graft plugin new csv --kind sink"},
               .parameters = {{"name", "The plugin's name, and its folder's", Takes::text, true},
                              {.name = "--kind",
                               .help = "What it is",
                               .fallback = "sink",
                               .choices = {"sink", "source", "transform", "predicate", "decoder", "converter"}}},
               .run = make_project};
  Command check{
      .name = "check",
      .summary = "Run the conformance suite on a plugin library",
      .details =
          "Without --config the plugins can neither connect nor change a file. With it a sink writes samples to\n"
          "its target, so name one that holds nothing of value.\n"
          "Exits with 0 if the library conforms, 1 if it does not, and 2 if it could not be checked.",
      .examples = {"graft plugin check csv/build/csv.so", "graft plugin check csv/build/csv.so --config scratch.yaml"},
      .parameters = {{"library", "The .so file", Takes::text, true},
                     {"--plugin", "Check only the plugin of this name"},
                     {"--config", "A file of that plugin's options: .properties, .json or .yaml"},
                     {"--timeout", "Seconds after which a call counts as hung", Takes::number, false, "30"},
                     json_flag()},
      .run = check_plugin};
  return {.name = "plugin",
          .summary = "Start a plugin of your own, or check one",
          .examples = {make.examples.front(), check.examples.front()},
          .subcommands = {make, check}};
}

}  // namespace graft::core
