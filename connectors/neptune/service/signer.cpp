#include "signer.hpp"

#include <aws/auth/auth.h>
#include <aws/auth/credentials.h>
#include <aws/auth/signable.h>
#include <aws/auth/signing.h>
#include <aws/auth/signing_result.h>
#include <aws/http/request_response.h>
#include <aws/io/channel_bootstrap.h>
#include <aws/io/event_loop.h>
#include <aws/io/host_resolver.h>
#include <fmt/format.h>

#include <future>
#include <utility>

namespace graft::neptune {
namespace {

constexpr std::string_view no_credentials =
    "no AWS credentials were found in the environment, the profile files, a web identity, the container or the "
    "instance";

using Credentials = std::shared_ptr<const aws_credentials>;

aws_byte_cursor cursor(std::string_view content) { return aws_byte_cursor_from_array(content.data(), content.size()); }
std::string text_of(aws_byte_cursor content) { return {reinterpret_cast<const char*>(content.ptr), content.len}; }

template <class T>
T* made(T* object) {
  if (object == nullptr) throw retry(fmt::format("cannot set up AWS's signing: {}", aws_error_str(aws_last_error())));
  return object;
}

// One thread for the whole process, which fetches credentials over the network. It is never ended.
aws_client_bootstrap* network() {
  static aws_client_bootstrap* const bootstrap = [] {
    aws_allocator* memory = aws_default_allocator();
    aws_auth_library_init(memory);
    aws_event_loop_group* loop = made(aws_event_loop_group_new_default(memory, 1, nullptr));
    const aws_host_resolver_default_options names{.max_entries = 8, .el_group = loop};
    const aws_client_bootstrap_options options{.event_loop_group = loop,
                                               .host_resolver = made(aws_host_resolver_new_default(memory, &names))};
    return made(aws_client_bootstrap_new(memory, &options));
  }();
  return bootstrap;
}

// The chain keeps credentials until shortly before they expire. Null if there are none.
Credentials fetch(Call call, aws_credentials_provider* provider) {
  using Promise = std::promise<Credentials>;
  auto promise = std::make_unique<Promise>();
  std::future<Credentials> result = promise->get_future();
  const auto arrive = [](aws_credentials* found, int /*error*/, void* raw) {
    const std::unique_ptr<Promise> owned(static_cast<Promise*>(raw));
    if (found != nullptr) aws_credentials_acquire(found);
    owned->set_value(found != nullptr ? Credentials(found, aws_credentials_release) : nullptr);
  };
  // The callback owns the promise, because it may come after a cancellation.
  Promise* handed = promise.release();
  if (aws_credentials_provider_get_credentials(provider, arrive, handed) != AWS_OP_SUCCESS) arrive(nullptr, 0, handed);
  while (result.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (call.is_cancelled()) throw cancelled();
  }
  return result.get();
}

Headers signed_headers(const Endpoint& endpoint, std::string_view path, const Credentials& credentials,
                       int64_t seconds) {
  aws_allocator* memory = aws_default_allocator();
  const std::shared_ptr<aws_http_message> request(made(aws_http_message_new_request(memory)), aws_http_message_release);
  aws_http_message_set_request_method(request.get(), cursor("GET"));
  aws_http_message_set_request_path(request.get(), cursor(path));
  aws_http_message_add_header(request.get(), {.name = cursor("Host"), .value = cursor(endpoint.host)});
  const std::shared_ptr<aws_signable> signable(made(aws_signable_new_http_request(memory, request.get())),
                                               aws_signable_destroy);
  aws_signing_config_aws config{.config_type = AWS_SIGNING_CONFIG_AWS,
                                .algorithm = AWS_SIGNING_ALGORITHM_V4,
                                .signature_type = AWS_ST_HTTP_REQUEST_HEADERS,
                                .region = cursor(endpoint.region),
                                .service = cursor("neptune-db"),
                                .flags = {.use_double_uri_encode = 1, .should_normalize_uri_path = 1},
                                .credentials = credentials.get()};
  aws_date_time_init_epoch_millis(&config.date, seconds * 1000);
  // With credentials at hand, the callback comes before the call returns.
  const auto apply = [](aws_signing_result* result, int error, void* message) {
    if (error != 0) return;
    aws_apply_signing_result_to_http_request(static_cast<aws_http_message*>(message), aws_default_allocator(), result);
  };
  aws_sign_request_aws(memory, signable.get(), reinterpret_cast<aws_signing_config_base*>(&config), apply,
                       request.get());

  Headers headers;
  aws_http_header header{};
  while (headers.size() < aws_http_message_get_header_count(request.get())) {
    aws_http_message_get_header(request.get(), &header, headers.size());
    headers.emplace_back(text_of(header.name), text_of(header.value));
  }
  if (headers.size() == 1) throw retry(fmt::format("cannot sign a request: {}", aws_error_str(aws_last_error())));
  return headers;
}

}  // namespace

Headers Signer::headers(Call call, std::string_view path, int64_t seconds_since_1970) {
  Credentials credentials;
  if (endpoint_.signing != Signing::never) {
    if (!provider_) {
      const aws_credentials_provider_chain_default_options options{
          .bootstrap = network(),
          .profile_name_override = cursor(endpoint_.profile),
          .skip_environment_credentials_provider = !endpoint_.profile.empty()};
      // There is no chain if none of its sources is set up.
      if (aws_credentials_provider* chain =
              aws_credentials_provider_new_chain_default(aws_default_allocator(), &options)) {
        provider_.reset(chain, aws_credentials_provider_release);
      }
    }
    if (provider_) credentials = fetch(call, provider_.get());
    lacks_credentials_ = !credentials;
  }
  if (credentials) return signed_headers(endpoint_, path, credentials, seconds_since_1970);
  provider_.reset();
  if (endpoint_.signing == Signing::always) throw retry(std::string(no_credentials));
  return {{"Host", endpoint_.host}};
}

Error Signer::denied(std::string_view reason) {
  provider_.reset();
  // A complaint about a signature quotes the request, with its session token.
  reason = reason.substr(0, std::min(reason.find('\n'), reason.find("The Canonical String")));
  reason = reason.substr(0, reason.find_last_not_of(". ") + 1);
  const std::string denial = fmt::format("{} denies access: {:.500}", endpoint_.address.name(), reason);
  if (endpoint_.signing == Signing::never) {
    return fatal(denial + ". If the cluster has IAM authentication, set sink.iam=true and sink.aws.region");
  }
  if (lacks_credentials_) return retry(fmt::format("{}, and {}", denial, no_credentials));
  if (!std::exchange(was_denied_, true)) return retry(denial);
  return fatal(denial +
               ". Check the credentials, the region and this machine's clock, and that the policy allows "
               "neptune-db:ReadDataViaQuery, WriteDataViaQuery and DeleteDataViaQuery");
}

}  // namespace graft::neptune
