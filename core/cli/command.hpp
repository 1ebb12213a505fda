// How a command of `graft` is declared. Parsing, help and completion all come from this; commands.cpp lists them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace graft::core {

enum class Exit : uint8_t {
  success = 0,
  fault = 1,        // it did its job, and the answer is no: an invalid config, drift, a failed task or test
  trouble = 2,      // it could not do its job: wrong usage, a file that cannot be read
  unreachable = 3,  // no worker answers
  denied = 4,       // the worker refuses the credentials
  not_found = 5,    // no such connector or task
};

// Ends a command with this code and message. Any other exception gives the command's `failure`.
struct CommandError : std::runtime_error {
  CommandError(Exit exit, const std::string& message) : std::runtime_error(message), code(exit) {}
  Exit code;
};

enum class Takes : uint8_t { text, texts, number, nothing };  // a number is whole and not negative

struct Parameter {
  std::string name;  // "files" is positional; "--limit" is not
  std::string help;
  Takes takes = Takes::text;
  bool is_required = false;
  std::string fallback;
  std::vector<std::string> choices;  // all that is allowed, in any letter case
  // For completion. With neither this nor choices, the shell offers files.
  std::function<std::vector<std::string>()> suggest;
};

inline Parameter json_flag() { return {"--json", "Print JSON", Takes::nothing}; }

// What was typed, by the names of the parameters. A name that was not declared throws.
struct Arguments {
  std::map<std::string, std::vector<std::string>> values;

  // Whether it was given or has a fallback.
  bool has(const std::string& name) const { return !texts(name).empty(); }
  const std::vector<std::string>& texts(const std::string& name) const { return values.at(name); }
  std::string text(const std::string& name) const { return has(name) ? texts(name).back() : ""; }
  int64_t number(const std::string& name) const { return std::stoll(text(name)); }
};

struct Command {
  std::string name;
  std::string summary;
  std::string details;                // below the options in its help
  std::vector<std::string> examples;  // whole command lines
  std::vector<Parameter> parameters;
  std::function<Exit(const Arguments&)> run;  // or else subcommands
  std::vector<Command> subcommands;
  Exit failure = Exit::trouble;
};

}  // namespace graft::core
