#include "core/base/redactor.hpp"

#include <algorithm>

namespace graft::core {

void Redactor::add(std::string_view secret) {
  if (secret.empty()) return;
  // Longest first, or one that holds another would be left half readable.
  secrets_.emplace(std::ranges::find_if(secrets_, [&](const auto& other) { return other.size() < secret.size(); }),
                   secret);
}

std::string Redactor::redact(std::string_view message) const {
  // Masking a short secret inside ordinary words would garble the message, and give the secret away.
  constexpr size_t unmistakable = 8;
  std::string text(message);
  const auto is_wordy = [&](size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (const std::string& secret : secrets_) {
    for (size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 1)) {
      if (secret.size() < unmistakable && (is_wordy(at - 1) || is_wordy(at + secret.size()))) continue;
      text.replace(at, secret.size(), mask);
      at += mask.size() - 1;
    }
  }
  return text;
}

}  // namespace graft::core
