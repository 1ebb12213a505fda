// `graft apply`.
#include <fmt/format.h>

#include <iostream>

#include "core/base/text.hpp"
#include "core/cli/output.hpp"
#include "core/cli/remote/client.hpp"
#include "core/cli/remote/commands.hpp"
#include "core/config/documents.hpp"

namespace graft::core {
namespace {

struct Application {
  std::string file;
  ConfigDocument document;
  std::string name;
  rapidjson::Document diff;

  std::span<const Json> items(const char* part) const { return items_of(member_of(diff, part)); }
  bool is_new() const { return !member_of(diff, "exists").IsTrue(); }
};

std::string config_json(const Config& config) {
  JsonWriter json;
  json.map(config);
  return json.text();
}

std::vector<Application> read_applications(const std::vector<std::string>& files) {
  std::vector<Application> all;
  for (const std::string& file : files) {
    ConfigDocument document = read_config_file(file);
    const std::string name(trim(document.config.try_emplace("name", std::filesystem::path(file).stem()).first->second));
    if (const auto other = std::ranges::find(all, name, &Application::name); other != all.end()) {
      throw std::runtime_error(fmt::format("{} and {} both hold the connector {}", other->file, file, name));
    }
    if (!std::ranges::contains(std::array{"running", "paused", "stopped"}, lower(trim(document.initial_state)))) {
      throw CommandError(Exit::fault, file + ": initial_state must be RUNNING, PAUSED or STOPPED");
    }
    all.push_back({file, std::move(document), name});
  }
  return all;
}

void send(WorkerClient& worker, const Application& each) {
  if (!each.is_new()) {
    worker.call("PUT", connector_path(each.name) + "/config", config_json(each.document.config));
    return;
  }
  JsonWriter json;
  json.object([&] {
    json.key("name").value(each.name);
    json.key("config").map(each.document.config);
    json.key("initial_state").value(each.document.initial_state);
  });
  worker.call("POST", "/connectors", json.text());
}

void print_change(const Json& change) {
  const Json& old = member_of(change, "old");
  const Json& sent = member_of(change, "new");
  const auto print = [&](Colour colour, char sign, const Json& value, std::string_view remark = "") {
    if (!value.IsString()) return;
    std::cout << "  "
              << paint(colour, fmt::format("{} {} = {}{}", sign, text_at(change, "key"), string_of(value), remark))
              << '\n';
  };
  if (old == sent) return print(Colour::yellow, '?', sent, "  (a secret, which may have changed)");
  print(Colour::red, '-', old);
  print(Colour::green, '+', sent);
}

void print_outcome(const Application& each, std::string_view result) {
  std::cout << fmt::format("{}: {}\n", paint(Colour::bold, each.name), result);
  // A config that is not valid may hold a secret under a misspelt key, which nothing marks as one.
  if (each.items("problems").empty()) std::ranges::for_each(each.items("changes"), print_change);
  for (const Json& problem : each.items("problems")) {
    const auto place = std::ranges::find(each.document.places, text_at(problem, "key"), &KeyPlace::key);
    const std::string line =
        place == each.document.places.end() ? "" : fmt::format(":{}:{}", place->line, place->column);
    std::cout << "  " << paint(Colour::red, fmt::format("{}{}: {}", each.file, line, text_at(problem, "message")))
              << '\n';
  }
  for (const Json& notice : each.items("notices")) {
    if (notice.IsString()) std::cout << "  " << paint(Colour::yellow, string_of(notice)) << '\n';
  }
}

void print_outcome_as_json(const Application& each, std::string_view result) {
  JsonWriter json;
  json.object([&] {
    json.key("name").value(each.name);
    json.key("file").value(printable(each.file));
    json.key("result").value(result);
    json.key("changes").raw(each.items("problems").empty() ? json_text(member_of(each.diff, "changes")) : "[]");
    for (const char* part : {"problems", "notices"}) json.key(part).raw(json_text(member_of(each.diff, part)));
  });
  print_json(json.text());
}

std::string_view result_of(const Application& each, bool is_sent) {
  if (!each.items("problems").empty()) return "invalid";
  if (each.items("changes").empty()) return "unchanged";
  if (each.is_new()) return is_sent ? "created" : "would be created";
  return is_sent ? "updated" : "would be updated";
}

Exit apply(const Arguments& arguments) {
  std::vector<Application> all = read_applications(arguments.texts("files"));
  WorkerClient worker(arguments);
  for (Application& each : all) {
    each.diff = worker.call("POST", connector_path(each.name) + "/diff", config_json(each.document.config));
    if (!member_of(each.diff, "changes").IsArray())
      throw std::runtime_error("The server does not answer as a worker does");
  }
  const bool are_valid =
      std::ranges::all_of(all, [](const Application& each) { return each.items("problems").empty(); });
  const bool sends = are_valid && !arguments.has("--dry-run");
  for (const Application& each : all) {
    if (sends && !each.items("changes").empty()) send(worker, each);
    (arguments.has("--json") ? print_outcome_as_json : print_outcome)(each, result_of(each, sends));
  }
  if (!are_valid) throw CommandError(Exit::fault, "Nothing was applied.");
  return Exit::success;
}

}  // namespace

Command apply_command() {
  return against_worker(
      {.name = "apply",
       .summary = "Create or update connectors from their files, and show what changes",
       .details = "The worker validates every file first. If one is not valid, none is applied and the exit code is 1.",
       .examples = {"graft apply users.yaml", "graft apply --dry-run connectors/*.json"},
       .parameters = {{"files", "Connector files: .json, .yaml or .properties", Takes::texts, true},
                      {"--dry-run", "Validate and show the changes, but make none", Takes::nothing}},
       .run = apply});
}

}  // namespace graft::core
