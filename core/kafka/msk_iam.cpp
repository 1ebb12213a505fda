#include "core/kafka/msk_iam.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>

#include "common/aws/signing.hpp"
#include "core/base/version.hpp"

namespace graft::core {
namespace {

constexpr uint64_t token_seconds = 900;

std::string url_safe_base64(std::string_view text) {
  std::string encoded(text.size() / 3 * 4 + 5, '\0');
  encoded.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                                 reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size())));
  std::ranges::replace(encoded, '+', '-');
  std::ranges::replace(encoded, '/', '_');
  std::erase(encoded, '=');
  return encoded;
}

}  // namespace

Token MskTokens::next(const std::function<bool()>& gives_up) {
  const aws::Credentials credentials = chain_.fetch(gives_up);
  if (!credentials) {
    const std::string& role = iam_.identity.role;
    throw std::runtime_error(role.empty() ? std::string(aws::no_credentials)
                                          : fmt::format("{} cannot be assumed, or {}", role, aws::no_credentials));
  }
  const int64_t now = system_clock().since_1970().count() / 1000;
  const std::string host = fmt::format("kafka.{}.amazonaws.com", iam_.region);
  const std::string path = aws::presigned_path(
      {"kafka-cluster", iam_.region, host, "/?Action=kafka-cluster%3AConnect", now}, credentials, token_seconds);
  // A signature is worth nothing once its credentials have expired.
  return {url_safe_base64(fmt::format("https://{}{}&User-Agent=graft%2F{}", host, path, version)),
          std::chrono::seconds(std::min(now + token_seconds, aws::expiry_of(credentials)))};
}

}  // namespace graft::core
