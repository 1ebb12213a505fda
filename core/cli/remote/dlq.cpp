// `graft dlq`.
#include <fmt/format.h>

#include <iostream>

#include "core/base/clock.hpp"
#include "core/cli/output.hpp"
#include "core/cli/remote/commands.hpp"
#include "core/cli/remote/records.hpp"

namespace graft::core {
namespace {

std::string letters_path(const Arguments& arguments) {
  return connector_path(arguments.text("connector")) + "/dead-letters";
}

void print_letter(const Json& letter) {
  const std::string_view state = text_at(letter, "state");
  const bool is_known = state != "unknown";
  std::cout << paint(Colour::bold, is_known ? place_text(member_of(letter, "origin")) : "Of unknown origin")
            << paint(Colour::dim, fmt::format("  ({}; the letter is at {})", state, place_text(letter))) << '\n';
  if (is_known) {
    std::cout << "  "
              << paint(Colour::red, fmt::format("{} {}: {}", text_at(letter, "stage"), text_at(letter, "plugin"),
                                                text_at(letter, "cause")))
              << '\n';
  }
  print_content(letter);
}

Exit list(const Arguments& arguments) {
  constexpr int64_t page = 500;
  WorkerClient worker(arguments);
  const int64_t limit = arguments.number("--limit");
  int64_t listed = 0;
  std::string next = "0:0";
  while (!next.empty() && listed < limit) {
    const rapidjson::Document reply =
        worker.get(fmt::format("{}?all={}&limit={}&from={}", letters_path(arguments), arguments.has("--all"),
                               std::min(page, limit - listed), percent_encoded(next)));
    for (const Json& letter : items_of(member_of(reply, "letters"))) {
      arguments.has("--json") ? print_json(json_text(letter)) : print_letter(letter);
      ++listed;
    }
    next = text_at(reply, "next");
  }
  if (!next.empty()) complain("There are more; --limit lists them.");
  if (listed == 0 && next.empty() && !arguments.has("--json")) std::cout << "No dead letters wait.\n";
  return Exit::success;
}

void print_totals(const Json& progress) {
  const auto count = [&](const char* name) { return integer_at(progress, name).value_or(0); };
  std::cout << fmt::format("Replayed {} of {}.\n", count("replayed"), count("due"));
  for (const auto& [name, meaning] :
       {std::pair{"failed_again", "Failed again, and wait as new dead letters"},
        {"held_back", "Of those, held back since they could overwrite newer values (see --force)"},
        {"unmatched_changes", "Changes that matched nothing"},
        {"repeats", "Left out as repeats"},
        {"unskipped", "Left out, since the task failed at them and reads them again"},
        {"unknown", "Left out, since no header says where they came from"}}) {
    if (count(name) > 0) std::cout << fmt::format("{}: {}\n", meaning, count(name));
  }
}

// Prints the outcome, and gives it.
rapidjson::Document await_replay(const Arguments& arguments, const char* method, const char* query = "") {
  WorkerClient worker(arguments);
  const std::string path = letters_path(arguments) + "/replay";
  rapidjson::Document progress = worker.call(method, path + query);
  for (int looks = 1; text_at(progress, "state") == "RUNNING"; ++looks) {
    if (looks % 20 == 0) {
      const std::string_view cause = text_at(progress, "waiting_for");
      complain(fmt::format("Replayed {} of {} so far. {}{}", integer_at(progress, "replayed").value_or(0),
                           integer_at(progress, "due").value_or(0), cause.empty() ? "" : "Waiting: ", cause));
    }
    system_clock().sleep(Millis(100), {});
    progress = worker.get(path);
  }
  arguments.has("--json") ? print_json(json_text(progress)) : print_totals(progress);
  return progress;
}

Exit replay(const Arguments& arguments) {
  const rapidjson::Document outcome = await_replay(arguments, "POST", arguments.has("--force") ? "?force=true" : "");
  if (text_at(outcome, "state") != "DONE")
    throw std::runtime_error(fmt::format("The replay ended early: {}", text_at(outcome, "trace")));
  return integer_at(outcome, "failed_again") == 0 && integer_at(outcome, "unknown") == 0 ? Exit::success : Exit::fault;
}

Exit cancel(const Arguments& arguments) {
  await_replay(arguments, "DELETE");
  return Exit::success;
}

}  // namespace

Command dlq_command() {
  return {
      .name = "dlq",
      .summary = "List a sink's dead letters with their causes, and replay them after a fix",
      .examples = {"graft dlq list users", "graft apply users.yaml && graft dlq replay users"},
      .subcommands = {
          against_worker({.name = "list",
                          .summary = "List the dead letters that wait, with their causes",
                          .examples = {"graft dlq list users", "graft dlq list users --all --limit 1000 --json"},
                          .parameters = {connector_parameter(),
                                         {"--all", "Also those that were replayed", Takes::nothing},
                                         {"--limit", "List at most this many", Takes::number, false, "20"}},
                          .run = list}),
          against_worker(
              {.name = "replay",
               .summary = "Take them through the connector again, once each",
               .details =
                   "They go to this connector alone, with its present config, and take effect after the records that\n"
                   "followed them. One that could so overwrite newer values, or that fails again, becomes a new dead\n"
                   "letter, and the exit code is 1. "
                   "After Ctrl-C the worker goes on with it.",
               .examples = {"graft dlq replay users"},
               .parameters = {connector_parameter(),
                              {"--force", "Also those that could overwrite newer values", Takes::nothing}},
               .run = replay}),
          against_worker({.name = "cancel",
                          .summary = "End a replay; the rest of its letters go on waiting",
                          .examples = {"graft dlq cancel users"},
                          .parameters = {connector_parameter()},
                          .run = cancel})}};
}

}  // namespace graft::core
