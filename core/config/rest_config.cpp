#include "core/config/rest_config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/config/documents.hpp"

namespace graft::core {
namespace {

constexpr std::string_view basic_extension =
    "org.apache.kafka.connect.rest.basic.auth.extension.BasicAuthSecurityRestExtension";

// http://host:port, where Kafka Connect reads a missing host as every address.
Listener parse_listener(std::string_view url) {
  const bool is_https = lower(url).starts_with("https://");
  const size_t colon = url.rfind(':');
  if (url.ends_with('/')) url.remove_suffix(1);
  const int64_t port = parse_integer(url.substr(colon + 1)).value_or(-1);
  if (!(is_https || lower(url).starts_with("http://")) || port < 0 || port > UINT16_MAX) {
    throw std::invalid_argument("expected http://host:port or https://host:port.");
  }
  std::string_view host = url.substr(0, colon).substr(url.find("://") + 3);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {std::string(host.empty() ? "0.0.0.0" : host), static_cast<uint16_t>(port), is_https};
}

std::vector<Listener> read_listeners(const Values& values, OptionCheck& check) {
  std::vector<std::string> urls = split_list(values.text("listeners"));
  const std::string key = urls.empty() ? "rest.port" : "listeners";
  if (urls.empty()) {
    urls.push_back(fmt::format("http://{}:{}", values.text("rest.host.name"), values.text("rest.port")));
  }
  std::vector<Listener> listeners;
  for (const std::string& url : urls) {
    try {
      listeners.push_back(parse_listener(url));
    } catch (const std::invalid_argument& error) {
      check.complain_invalid(key, error.what());
    }
  }
  return listeners;
}

ClientCertificates read_client_certificates(const Config& keys) {
  const std::string choice = lower(value_or(keys, "ssl.client.auth"));
  if (choice.empty() || choice == "none") return ClientCertificates::none;
  if (choice == "requested") return ClientCertificates::requested;
  if (choice == "required") return ClientCertificates::required;
  throw tls::KeyError("ssl.client.auth", "expected none, requested or required.");
}

void refuse_unknown_keys(const Config& keys) {
  std::vector<std::string> known = split_list(
      "ssl.client.auth, ssl.enabled.protocols, ssl.cipher.suites, ssl.protocol, ssl.keymanager.algorithm,"
      "ssl.trustmanager.algorithm, ssl.secure.random.implementation");
  known.insert(known.end(), tls::ssl_keys.begin(), tls::ssl_keys.end());
  for (const auto& [key, value] : keys) {
    if (!std::ranges::contains(known, key))
      throw tls::KeyError(key, "HTTPS has no such setting." + suggestion(key, known));
  }
}

// As in Kafka Connect, the keys of Kafka's clients serve if the listener has none.
void read_https(const Values& values, RestConfig& rest, OptionCheck& check) {
  const std::string prefix = values.under("listeners.https.").empty() ? "" : "listeners.https.";
  const Config keys = values.under(prefix);
  if (std::ranges::none_of(rest.listeners, &Listener::is_https)) {
    if (!prefix.empty()) check.complain_invalid("listeners", "listeners.https.* is set, but no listener is https://.");
    return;
  }
  try {
    if (!prefix.empty()) refuse_unknown_keys(keys);
    rest.pems = tls::read_ssl_keys(keys);
    rest.protocols = tls::read_protocols(value_or(keys, "ssl.enabled.protocols"), value_or(keys, "ssl.cipher.suites"));
    rest.client_certificates = read_client_certificates(keys);
    if (rest.pems.key.empty()) {
      check.complain_missing("listeners.https.ssl.keystore.location",
                             "An https:// listener needs a key and its certificate.");
    }
    if (rest.client_certificates != ClientCertificates::none && rest.pems.authorities.empty()) {
      throw tls::KeyError("ssl.client.auth", "it needs a trust store, with the authorities of the clients.");
    }
  } catch (const tls::KeyError& error) {
    check.complain_invalid(prefix + error.key, error.what());
  }
}

// A blank value is often a variable that was not set, and must not leave the API open.
void read_credentials(const Values& values, RestConfig& rest, OptionCheck& check) {
  const std::string file_key = "rest.auth.users.file";
  try {
    if (values.find(file_key) != nullptr) {
      rest.passwords = read_config_file(values.text(file_key)).config;
      if (rest.passwords.empty() ||
          std::ranges::any_of(rest.passwords, [](const auto& user) { return user.second.empty(); })) {
        throw std::invalid_argument("expected lines of user=password");
      }
    }
  } catch (const std::exception& error) {
    check.complain_invalid(file_key, std::string(error.what()) + ".");
  }
  if (values.find("rest.auth.username") != nullptr || values.find("rest.auth.password") != nullptr) {
    for (const char* key : {"rest.auth.username", "rest.auth.password"}) {
      if (values.text(key).empty()) check.complain_missing(key);
    }
    rest.passwords[values.text("rest.auth.username")] = values.text("rest.auth.password");
  }
  rest.tokens = split_list(values.text("rest.auth.token"));
  if (values.find("rest.auth.token") != nullptr && rest.tokens.empty())
    check.complain_invalid("rest.auth.token", "it is empty.");
}

void check_extensions(const Values& values, const RestConfig& rest, OptionCheck& check) {
  for (const std::string& name : split_list(values.text("rest.extension.classes"))) {
    if (name != basic_extension) {
      check.complain_invalid("rest.extension.classes",
                             "Java extensions cannot run here, and one may guard the REST API.");
    } else if (rest.passwords.empty()) {
      check.complain_missing("rest.auth.users.file", "Name the file that the JAAS entry KafkaConnect names.");
    }
  }
  if (values.find("admin.listeners") != nullptr) {
    check.complain_invalid("admin.listeners", "/admin is served by `listeners`, under the same authentication.");
  }
}

}  // namespace

Options rest_options() {
  return {
      Option::list("listeners", "Where the REST API listens: http://host:port or https://host:port."),
      Option::text("listeners.https.*", "Java's ssl.* keys for HTTPS; those of Kafka's clients if none is set."),
      Option::text("rest.host.name", "Without `listeners`: the REST API's address.").fallback("127.0.0.1"),
      Option::integer("rest.port", "Without `listeners`: the REST API's port.").fallback("8083"),
      Option::text("rest.advertised.host.name", "The name by which clients reach this worker."),
      Option::text("rest.auth.username", "A user of the REST API."),
      Option::text("rest.auth.password", "That user's password.").secret(),
      Option::text("rest.auth.users.file", "More users of the REST API, as lines of user=password."),
      Option::list("rest.auth.token", "Bearer tokens that the REST API accepts.").secret(),
      Option::boolean("rest.allow.unauthenticated", "Lets the REST API listen beyond loopback without authentication.")
          .fallback("false"),
      Option::boolean("rest.mask.secrets", "Whether replies hide secrets. Terraform and Strimzi need false.")
          .fallback("true"),
      Option::duration("rest.request.timeout.ms", "How long a client may take to send a request, or to read a reply.")
          .fallback("30s")
          .minimum("1"),
      Option::list("rest.extension.classes", "Only BasicAuthSecurityRestExtension, with `rest.auth.users.file`.")};
}

RestConfig read_rest_config(const Values& values, OptionCheck& check) {
  RestConfig rest{.listeners = read_listeners(values, check),
                  .advertised_host = values.text("rest.advertised.host.name"),
                  .request_timeout = Millis(values.integer("rest.request.timeout.ms")),
                  .allows_anyone = values.boolean("rest.allow.unauthenticated")};
  read_https(values, rest, check);
  read_credentials(values, rest, check);
  check_extensions(values, rest, check);
  return rest;
}

}  // namespace graft::core
