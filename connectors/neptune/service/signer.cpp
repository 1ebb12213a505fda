#include "signer.hpp"

#include <fmt/format.h>

#include <utility>

namespace graft::neptune {

Headers Signer::headers(Call call, std::string_view path, int64_t seconds_since_1970) {
  if (endpoint_.signing == Signing::never) return {{"Host", endpoint_.host}};
  try {
    const aws::Credentials credentials = chain_.fetch([&] { return call.is_cancelled(); });
    lacks_credentials_ = !credentials;
    if (credentials) {
      return aws::signed_headers({"neptune-db", endpoint_.region, endpoint_.host, path, seconds_since_1970},
                                 credentials);
    }
  } catch (const aws::Failure& failure) {
    throw retry(failure.what());
  }
  if (call.is_cancelled()) throw cancelled();
  if (endpoint_.signing == Signing::always) throw retry(std::string(aws::no_credentials));
  return {{"Host", endpoint_.host}};
}

Error Signer::denied(std::string_view reason) {
  chain_.forget();
  // A complaint about a signature quotes the request, with its session token.
  reason = reason.substr(0, std::min(reason.find('\n'), reason.find("The Canonical String")));
  reason = reason.substr(0, reason.find_last_not_of(". ") + 1);
  const std::string denial = fmt::format("{} denies access: {:.500}", endpoint_.address.name(), reason);
  if (endpoint_.signing == Signing::never) {
    return fatal(denial + ". If the cluster has IAM authentication, set sink.iam=true and sink.aws.region");
  }
  if (lacks_credentials_) return retry(fmt::format("{}, and {}", denial, aws::no_credentials));
  if (!std::exchange(was_denied_, true)) return retry(denial);
  return fatal(denial +
               ". Check the credentials, the region and this machine's clock, and that the policy allows "
               "neptune-db:ReadDataViaQuery, WriteDataViaQuery and DeleteDataViaQuery");
}

}  // namespace graft::neptune
