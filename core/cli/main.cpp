// Finds the command that was typed, checks its arguments, and turns its outcome into an exit code.
#include <fmt/ranges.h>

#include <iostream>

#include "core/base/text.hpp"
#include "core/base/version.hpp"
#include "core/cli/commands.hpp"
#include "core/cli/completion.hpp"
#include "core/cli/output.hpp"
#include "core/cli/parser.hpp"
#include "core/cli/places.hpp"

namespace graft::core {
namespace {

std::string footer_of(const Command& command) {
  std::string footer = command.details.empty() ? "" : command.details + "\n\n";
  if (command.examples.size() == 1) footer += fmt::format("Example: {}\n", command.examples.front());
  if (command.examples.size() > 1) footer += fmt::format("Examples:\n  {}\n", fmt::join(command.examples, "\n  "));
  return footer;
}

void settle(const Parameter& parameter, std::vector<std::string>& values) {
  if (values.empty() && !parameter.fallback.empty()) values.push_back(parameter.fallback);
  for (std::string& value : values) {
    if (parameter.takes == Takes::number && parse_integer(trim(value)).value_or(-1) < 0) {
      throw std::runtime_error(fmt::format("{} takes a whole number from 0 up, not \"{}\".", parameter.name, value));
    }
    if (parameter.choices.empty()) continue;
    const auto choice = std::ranges::find(parameter.choices, lower(trim(value)), lower);
    if (choice == parameter.choices.end()) {
      throw std::runtime_error(
          fmt::format("{} is one of {}, not \"{}\".", parameter.name, fmt::join(parameter.choices, ", "), value));
    }
    value = *choice;
  }
}

// Gives nothing once it has printed help.
std::optional<Arguments> read_arguments(const Command& command, const std::string& path,
                                        std::span<const std::string> words) {
  try {
    if (!command.run && !words.empty() && !words.front().starts_with('-')) {
      std::vector<std::string> names;
      for (const Command& inner : command.subcommands) names.push_back(inner.name);
      const std::string near = suggestion(words[0], names);
      throw std::runtime_error(
          fmt::format("There is no command \"{}\".{}", words[0],
                      near.empty() ? fmt::format(" There are: {}.", fmt::join(names, ", ")) : near));
    }
    const std::string help[] = {"--help"};
    const bool is_bare_group = !command.run && words.empty();
    auto arguments = parse_words(command, path, footer_of(command), is_bare_group ? std::span(help) : words);
    if (is_bare_group || (arguments && !command.run)) throw std::runtime_error("A command must come first.");
    if (!arguments) return std::nullopt;
    for (const Parameter& parameter : command.parameters) settle(parameter, arguments->values.at(parameter.name));
    return arguments;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}\nRun \"{} --help\" for its usage.", error.what(), path));
  }
}

Exit dispatch(const Command& command, const std::string& path, std::span<const std::string> words) {
  for (const Command& inner : command.subcommands) {
    if (!words.empty() && inner.name == words.front())
      return dispatch(inner, path + " " + inner.name, words.subspan(1));
  }
  try {
    const std::optional<Arguments> arguments = read_arguments(command, path, words);
    const Exit code = arguments ? command.run(*arguments) : Exit::success;
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return code;
  } catch (const CommandError& error) {
    complain(error.what());
    return error.code;
  } catch (const std::exception& error) {
    complain(error.what());
    return command.failure;
  }
}

Exit run_program(std::span<const std::string> words) {
  Command graft = all_commands();
  graft.parameters.push_back({"--version", "Print the version and exit", Takes::nothing});
  const std::string first = words.empty() ? "" : words.front();
  if (first == "--version") {
    std::cout << "graft " << version << '\n';
  } else if (first == completion_request) {
    for (const std::string& candidate : complete(graft, words.subspan(1))) std::cout << candidate << '\n';
  } else {
    return dispatch(graft, graft.name, words);
  }
  return Exit::success;
}

}  // namespace
}  // namespace graft::core

int main(int argc, char** argv) {
  graft::core::use_this_systems_places();
  return static_cast<int>(graft::core::run_program(std::vector<std::string>(argv + 1, argv + argc)));
}
