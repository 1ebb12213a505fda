#include "core/cli/parser.hpp"

#include <CLI/CLI.hpp>
#include <iostream>

namespace graft::core {
namespace {

CLI::Option* declare(CLI::App& app, const Parameter& parameter) {
  if (parameter.takes == Takes::nothing) {
    return app.add_flag(parameter.name)->description(parameter.help)->disable_flag_override();
  }
  CLI::Option* option = app.add_option(parameter.name)->description(parameter.help);
  const bool is_positional = !parameter.name.starts_with('-');
  if (parameter.takes == Takes::texts) option->expected(1, -1)->allow_extra_args(is_positional)->take_all();
  const std::string kind = parameter.takes == Takes::number ? "N" : is_positional ? "" : "TEXT";
  option->type_name(parameter.choices.empty() ? kind : CLI::detail::join(parameter.choices, "|"));
  return option->default_str(parameter.fallback)->required(parameter.is_required);
}

}  // namespace

std::optional<Arguments> parse_words(const Command& command, const std::string& path, const std::string& footer,
                                     std::span<const std::string> words) {
  CLI::App app(command.summary, path);
  std::vector<const CLI::Option*> options;
  for (const Parameter& parameter : command.parameters) options.push_back(declare(app, parameter));
  for (const Command& inner : command.subcommands) app.add_subcommand(inner.name, inner.summary);
  if (!command.run) app.require_subcommand(1);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    // The footer is kept from CLI11, which would wrap the examples.
    std::cout << app.help() << "\n" << footer;
    return std::nullopt;
  }
  Arguments arguments;
  for (size_t index = 0; index < options.size(); ++index) {
    arguments.values[command.parameters[index].name] = options[index]->results();
  }
  return arguments;
}

}  // namespace graft::core
