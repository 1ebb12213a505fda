// Kafka's config providers: ${env:NAME}, ${file:path:key} and ${directory:path:file}.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "core/base/regex.hpp"
#include "core/config/option_check.hpp"

namespace graft::core {

struct Resolved {
  Config config;
  // What the providers gave, which no reply may repeat.
  std::vector<std::string> provided;
  std::vector<Problem> problems;
};

class Providers {
 public:
  // `env` and `file`, without limits.
  Providers();
  // Also those that the worker's `config.providers` declares.
  Providers(const Config& worker, OptionCheck& check);

  // Leaves every reference as it is.
  static Providers none();

  // Text that names no provider stays as it is.
  Resolved resolve(const Config& config) const;
  bool is_only_references(std::string_view value) const;

 private:
  enum class Kind : uint8_t { environment, file, directory };

  struct Provider {
    Kind kind;
    std::optional<Regex> allowed_names;
    std::vector<std::string> allowed_paths;

    std::string look_up(std::string_view reference) const;
    void require_allowed(const std::filesystem::path& path) const;
  };

  template <class Replace>
  std::string replace_references(std::string_view value, Replace replace) const;

  std::map<std::string, Provider, std::less<>> providers_;
};

}  // namespace graft::core
