#include "core/cli/completion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

// Each falls back on the names of files. Candidates are quoted, since some are the names that others gave connectors.
constexpr std::string_view bash_script = R"sh(_graft() {{
  local candidate
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("$(printf %q "$candidate")")
  done < <(graft {} "${{COMP_WORDS[@]:1:COMP_CWORD}}")
}}
complete -o default -F _graft graft
)sh";

constexpr std::string_view zsh_script = R"sh(#compdef graft
_graft() {{
  local -a candidates
  candidates=(${{(f)"$(graft {} "${{(@)words[2,CURRENT]}}")"}})
  if (( $#candidates )); then compadd -a candidates; else _files; fi
}}
if [[ $funcstack[1] == _graft ]]; then _graft; else compdef _graft graft; fi
)sh";

constexpr std::string_view fish_script = R"sh(function __graft_candidates
    set -l current (commandline -ct)
    graft {} (commandline -opc)[2..] "$current" | string match -r '.+'; or __fish_complete_path "$current"
end
complete -c graft -f -a '(__graft_candidates)'
)sh";

bool is_named(const Parameter& parameter) { return parameter.name.starts_with('-'); }

// The parameter that would take the word after these.
const Parameter* next_taker(const Command& command, std::span<const std::string> before) {
  const auto end = command.parameters.end();
  auto positional = std::find_if_not(command.parameters.begin(), end, is_named);
  for (size_t index = 0; index < before.size(); ++index) {
    if (before[index].starts_with('-')) {
      const auto option = std::ranges::find(command.parameters, before[index], &Parameter::name);
      if (option != end && option->takes != Takes::nothing && ++index == before.size()) return &*option;
    } else if (positional != end && positional->takes != Takes::texts) {
      positional = std::find_if_not(positional + 1, end, is_named);
    }
  }
  return positional == end ? nullptr : &*positional;
}

Exit print_script(const Arguments& arguments) {
  const std::string shell = arguments.text("shell");
  const std::string_view script = shell == "bash" ? bash_script : shell == "zsh" ? zsh_script : fish_script;
  std::cout << fmt::format(fmt::runtime(script), completion_request);
  return Exit::success;
}

}  // namespace

std::vector<std::string> complete(const Command& command, std::span<const std::string> words) {
  if (words.empty()) return {};
  std::vector<std::string> candidates;
  for (const Command& inner : command.subcommands) {
    if (words.size() == 1) candidates.push_back(inner.name);
    if (words.size() > 1 && inner.name == words.front()) return complete(inner, words.subspan(1));
  }
  if (words.back().starts_with('-')) {
    candidates.emplace_back("--help");
    for (const Parameter& parameter : command.parameters) candidates.push_back(parameter.name);
  } else if (const Parameter* taker = next_taker(command, words.first(words.size() - 1))) {
    candidates = taker->suggest ? taker->suggest() : taker->choices;
  }
  std::erase_if(candidates,
                [&](const std::string& each) { return !each.starts_with(words.back()) || printable(each) != each; });
  return candidates;
}

Command completion_command() {
  return {
      .name = "completion",
      .summary = "Print a shell's completion script",
      .examples = {"source <(graft completion bash)", "graft completion zsh > \"${fpath[1]}/_graft\"",
                   "graft completion fish > ~/.config/fish/completions/graft.fish"},
      .parameters = {{.name = "shell", .help = "Your shell", .is_required = true, .choices = {"bash", "zsh", "fish"}}},
      .run = print_script};
}

}  // namespace graft::core
