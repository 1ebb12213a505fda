#include "common/aws/credentials.hpp"

#include <aws/auth/auth.h>
#include <aws/auth/credentials.h>
#include <aws/io/channel_bootstrap.h>
#include <aws/io/event_loop.h>
#include <aws/io/host_resolver.h>
#include <aws/io/tls_channel_handler.h>
#include <fmt/format.h>

#include <future>

#include "common/aws/library.hpp"

namespace graft::aws {
namespace {

using Provider = std::shared_ptr<aws_credentials_provider>;

// One thread, which fetches credentials over the network. It is never ended.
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

Provider assuming_role(const Identity& identity, const Provider& source) {
  constexpr uint16_t an_hour = 3600;
  aws_allocator* memory = aws_default_allocator();
  aws_tls_ctx_options tls_options{};
  aws_tls_ctx_options_init_default_client(&tls_options, memory);
  const std::shared_ptr<aws_tls_ctx> tls(aws_tls_client_ctx_new(memory, &tls_options), aws_tls_ctx_release);
  aws_tls_ctx_options_clean_up(&tls_options);
  const aws_credentials_provider_sts_options role{.bootstrap = network(),
                                                  .tls_ctx = made(tls.get()),
                                                  .creds_provider = source.get(),
                                                  .role_arn = cursor(identity.role),
                                                  .session_name = cursor(identity.session_name),
                                                  .external_id = cursor(identity.external_id),
                                                  .duration_seconds = an_hour,
                                                  .profile_name_override = cursor(identity.profile)};
  const Provider sts(made(aws_credentials_provider_new_sts(memory, &role)), aws_credentials_provider_release);
  const aws_credentials_provider_cached_options cache{.source = sts.get(),
                                                      .refresh_time_in_milliseconds = uint64_t{an_hour} * 1000 / 2};
  return {made(aws_credentials_provider_new_cached(memory, &cache)), aws_credentials_provider_release};
}

// There is no chain if none of its sources is set up.
Provider new_provider(const Identity& identity) {
  const aws_credentials_provider_chain_default_options options{
      .bootstrap = network(),
      .profile_name_override = cursor(identity.profile),
      .skip_environment_credentials_provider = !identity.profile.empty()};
  aws_credentials_provider* raw = aws_credentials_provider_new_chain_default(aws_default_allocator(), &options);
  if (raw == nullptr) return nullptr;
  const Provider chain(raw, aws_credentials_provider_release);
  return identity.role.empty() ? chain : assuming_role(identity, chain);
}

}  // namespace

Failure::Failure(std::string_view action)
    : std::runtime_error(fmt::format("cannot {}: {}", action, aws_error_str(aws_last_error()))) {}

Credentials CredentialChain::fetch(const std::function<bool()>& gives_up) {
  if (!provider_) provider_ = new_provider(identity_);
  if (!provider_) return nullptr;
  using Promise = std::promise<Credentials>;
  auto promise = std::make_unique<Promise>();
  std::future<Credentials> result = promise->get_future();
  const auto arrive = [](aws_credentials* found, int /*error*/, void* raw) {
    const std::unique_ptr<Promise> owned(static_cast<Promise*>(raw));
    if (found != nullptr) aws_credentials_acquire(found);
    owned->set_value(found != nullptr ? Credentials(found, aws_credentials_release) : nullptr);
  };
  // The callback owns the promise, because it may come after the caller has given up.
  Promise* handed = promise.release();
  if (aws_credentials_provider_get_credentials(provider_.get(), arrive, handed) != AWS_OP_SUCCESS) {
    arrive(nullptr, 0, handed);
  }
  while (result.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (gives_up()) return nullptr;
  }
  Credentials credentials = result.get();
  // A source may be set up by the next time.
  if (!credentials) forget();
  return credentials;
}

}  // namespace graft::aws
