#include "core/config/providers.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/config/documents.hpp"

namespace graft::core {

namespace fs = std::filesystem;

Providers::Providers() : providers_{{"env", {Kind::environment}}, {"file", {Kind::file}}} {}

Providers::Providers(const Config& worker, OptionCheck& check) : Providers() {
  const Options options{
      Option::text("class", "The provider's Java class.")
          .required()
          .choices("org.apache.kafka.common.config.provider.EnvVarConfigProvider,"
                   "org.apache.kafka.common.config.provider.FileConfigProvider,"
                   "org.apache.kafka.common.config.provider.DirectoryConfigProvider"),
      Option::text("param.allowlist.pattern", "The environment variables that it may read.").fallback(".*"),
      Option::list("param.allowed.paths", "The files and folders that it may read; any if empty.")};
  const std::vector<std::string> aliases = split_list(value_or(worker, "config.providers"));
  // A built-in provider must not be a way around the limits of the declared ones.
  if (!aliases.empty()) providers_.clear();
  for (const auto& [key, value] : under(worker, "config.providers.")) {
    if (aliases.empty() && key.contains(".param.allow")) {
      check.complain_invalid("config.providers." + key, "it limits nothing until config.providers lists the provider.");
    }
  }
  for (const std::string& alias : aliases) {
    const std::string prefix = "config.providers." + alias + ".";
    const Values values = check.read(as_typed(worker), prefix, options);
    const std::string type = values.text("class");
    const Kind kind = type.contains("EnvVar") ? Kind::environment
                      : type.contains("File") ? Kind::file
                                              : Kind::directory;
    try {
      providers_[alias] = {kind, Regex(values.text("param.allowlist.pattern")),
                           split_list(values.text("param.allowed.paths"))};
    } catch (const std::invalid_argument& error) {
      check.complain_invalid(prefix + "param.allowlist.pattern", error.what());
    }
  }
}

Providers Providers::none() {
  Providers providers;
  providers.providers_.clear();
  return providers;
}

template <class Replace>
std::string Providers::replace_references(std::string_view value, Replace replace) const {
  std::string replaced;
  for (size_t end = value.find('}'); end != std::string_view::npos; end = value.find('}')) {
    const size_t start = value.rfind("${", end);
    const std::string_view inside = start == std::string_view::npos ? "" : value.substr(start + 2, end - start - 2);
    const size_t colon = inside.find(':');
    const auto provider = colon == std::string_view::npos ? providers_.end() : providers_.find(inside.substr(0, colon));
    if (provider == providers_.end()) {
      replaced += value.substr(0, end + 1);
    } else {
      replaced += value.substr(0, start);
      replaced += replace(provider->second, inside.substr(colon + 1));
    }
    value.remove_prefix(end + 1);
  }
  return replaced.append(value);
}

Resolved Providers::resolve(const Config& config) const {
  Resolved resolved{config};
  for (auto& [key, value] : resolved.config) {
    try {
      value = replace_references(value, [&](const Provider& provider, std::string_view reference) {
        return resolved.provided.emplace_back(provider.look_up(reference));
      });
    } catch (const std::exception& error) {
      resolved.problems.push_back({key, fmt::format("Cannot resolve configuration \"{}\": {}.", key, error.what())});
    }
  }
  return resolved;
}

bool Providers::is_only_references(std::string_view value) const {
  return trim(replace_references(value, [](const Provider&, std::string_view) { return ""; })).empty();
}

std::string Providers::Provider::look_up(std::string_view reference) const {
  // The system would end the name there, after the limits were checked on all of it.
  if (reference.contains('\0')) throw std::invalid_argument("a reference may not hold a NUL character");
  if (kind == Kind::environment) {
    const std::string name(reference);
    if (allowed_names && !allowed_names->matches(name)) {
      throw std::invalid_argument(fmt::format("the provider's allowlist.pattern does not admit {}", name));
    }
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) throw std::invalid_argument(fmt::format("the worker has no environment variable {}", name));
    return value;
  }
  const size_t colon = reference.find(':');
  if (colon == std::string_view::npos) throw std::invalid_argument("expected ${provider:path:key}");
  const std::string_view key = reference.substr(colon + 1);
  fs::path path = reference.substr(0, colon);
  if (kind == Kind::directory) {
    if (key.contains('/')) throw std::invalid_argument("expected the name of a file in that folder, without a /");
    path /= key;
  }
  require_allowed(path);
  require_regular_file(path);
  if (kind == Kind::directory) return read_file(path);
  const Config content = read_config_file(path).config;
  if (!content.contains(key)) throw std::invalid_argument(fmt::format("{} has no key \"{}\"", path.string(), key));
  return value_or(content, key);
}

void Providers::Provider::require_allowed(const fs::path& path) const {
  const auto holds_path = [&](const std::string& allowed) {
    const fs::path relative = fs::relative(fs::absolute(path), fs::absolute(allowed));
    return !relative.empty() && *relative.begin() != "..";
  };
  if (!allowed_paths.empty() && std::ranges::none_of(allowed_paths, holds_path)) {
    throw std::invalid_argument(fmt::format("{} is outside the provider's allowed.paths", path.string()));
  }
}

}  // namespace graft::core
