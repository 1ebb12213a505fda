// Knows which parts of a config are secret: by declaration, by key name and as a URL's user part.
#pragma once

#include "core/base/redactor.hpp"
#include "core/config/providers.hpp"
#include "core/plugin/registry.hpp"

namespace graft::core {

class Secrets {
 public:
  Secrets(const Registry& registry, Providers providers, bool masks_replies = true);

  // For replies. A reference such as ${env:PASSWORD} is no secret, and stays readable.
  Config masked(const Config& config) const { return masks_replies_ ? with_masks(config) : config; }
  // Whatever rest.mask.secrets says.
  Config with_masks(const Config& config) const;

  // Puts the stored secrets back where `sent` has their masks, unless an address differs: whoever may edit a config
  // could otherwise have its secrets sent to a server of their own.
  std::vector<Problem> unmask(Config& sent, const Config& stored) const;

  Redactor redactor(const Config& resolved) const;

 private:
  bool is_secret(std::string_view key) const;
  bool is_address(std::string_view key) const;
  bool is_declared(std::string_view key, uint32_t flag) const;
  Config addresses(const Config& config) const;

  std::vector<graft_option> declared_;
  Providers providers_;
  bool masks_replies_;
};

}  // namespace graft::core
