#include "login.hpp"

#include <fmt/format.h>

#include "plugins/registry/mapping/fields.hpp"
#include "plugins/support/json.hpp"

namespace graft::registry {
namespace {

constexpr std::string_view header_prefix = "request.header.";

bool is_one_line(std::string_view content) {
  return std::ranges::none_of(content, [](unsigned char letter) { return letter < ' '; });
}

}  // namespace

int64_t steady_seconds() { return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::seconds(1); }

Options Login::options() {
  return {
      Option::text("basic.auth.credentials.source", "Where the user and password are: in the URL, or in USER_INFO.")
          .choices("URL,USER_INFO"),
      Option::text("basic.auth.user.info", "user:password").secret(),
      Option::text("schema.registry.basic.auth.user.info", "The former name of basic.auth.user.info.").secret(),
      Option::text("bearer.auth.credentials.source", "A fixed token, or OAuth's client credentials grant.")
          .choices("STATIC_TOKEN,OAUTHBEARER"),
      Option::text("bearer.auth.token", "The fixed token.").secret(),
      Option::text("bearer.auth.issuer.endpoint.url", "Where OAuth tokens are asked for.").address(),
      Option::text("bearer.auth.client.id", "The OAuth client."),
      Option::text("bearer.auth.client.secret", "The OAuth client's secret.").secret(),
      Option::text("bearer.auth.scope", "The OAuth scope."),
      Option::text("bearer.auth.logical.cluster", "Sent as the header target-sr-cluster."),
      Option::text("bearer.auth.identity.pool.id", "Sent as the header Confluent-Identity-Pool-Id."),
      Option::text("request.header.*", "A header for every request to the registry.").secret(),
  };
}

Login::Login(const Settings& settings) {
  const auto needed = [&](std::string_view key, std::string_view source) {
    if (settings.text(key).empty()) settings.complain(key, fmt::format("is needed with {}", source));
    return settings.text(key);
  };
  const auto add_header = [&](std::string_view name, std::string_view key, std::string_view prefix = "") {
    if (settings.text(key).empty()) return;
    headers_.push_back(fmt::format("{}: {}{}", name, prefix, settings.text(key)));
    if (!is_one_line(headers_.back()))
      settings.complain(key, "a header cannot hold a line break or a control character");
  };

  const std::string_view basic = settings.text("basic.auth.credentials.source");
  if (basic != "URL") user_info_ = settings.text("schema.registry.basic.auth.user.info");
  if (basic != "URL" && user_info_.empty()) user_info_ = settings.text("basic.auth.user.info");
  if (basic == "USER_INFO" && user_info_.empty()) needed("basic.auth.user.info", basic);

  const std::string_view bearer = settings.text("bearer.auth.credentials.source");
  if (bearer == "STATIC_TOKEN") needed("bearer.auth.token", bearer);
  if (bearer == "OAUTHBEARER") {
    constexpr std::string_view url_key = "bearer.auth.issuer.endpoint.url";
    const std::string_view url = needed(url_key, bearer);
    if (!url.empty()) issuer_.url = Address::parse(url, settings, url_key).url + (url.ends_with('/') ? "/" : "");
    issuer_.login =
        fmt::format("{}:{}", needed("bearer.auth.client.id", bearer), needed("bearer.auth.client.secret", bearer));
    issuer_.headers = {"Accept: application/json"};
    const std::string_view scope = settings.text("bearer.auth.scope");
    issuer_.body = "grant_type=client_credentials" + (scope.empty() ? "" : "&scope=" + percent_encoded(scope));
  } else {
    add_header("Authorization", "bearer.auth.token", "Bearer ");
  }
  add_header("target-sr-cluster", "bearer.auth.logical.cluster");
  add_header("Confluent-Identity-Pool-Id", "bearer.auth.identity.pool.id");
  for (const Setting& setting : settings.all()) {
    const std::string_view key = view(setting.key);
    if (key.starts_with(header_prefix)) add_header(key.substr(header_prefix.size()), key);
  }
}

void Login::sign(Request& request, Http& http, Call call) {
  if (!user_info_.empty()) request.login = user_info_;
  request.headers.insert(request.headers.end(), headers_.begin(), headers_.end());
  if (issuer_.url.empty()) return;
  if (token_.empty() || steady_seconds() >= renew_at_) fetch_token(http, call);
  request.headers.push_back("Authorization: Bearer " + token_);
}

bool Login::forget_token() { return !std::exchange(token_, {}).empty(); }

void Login::fetch_token(Http& http, Call call) {
  const std::string peer = "the OAuth issuer at " + issuer_.url.substr(0, issuer_.url.find('?'));
  const Reply reply = http.send(issuer_, peer, call);
  if (reply.is_outage()) throw retry(fmt::format("{} answered HTTP {}", peer, reply.status));
  ArenaStorage storage;
  const Value json = try_parse_json(reply.body, storage.arena(), JsonNumbers::as_written).value_or(null_value);
  const std::string_view token = text_of(json, "access_token");
  if (reply.status != 200 || token.empty() || !is_one_line(token)) {
    throw fatal(
        fmt::format("{} gave no token (HTTP {}). Check the converter's bearer.auth.* options", peer, reply.status));
  }
  token_ = token;
  constexpr int64_t assumed_lifetime = 300;
  renew_at_ =
      steady_seconds() + std::clamp<int64_t>(integer_of(json, "expires_in", assumed_lifetime), 0, INT32_MAX) / 2;
}

}  // namespace graft::registry
