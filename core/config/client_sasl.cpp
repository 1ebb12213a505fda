#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "common/aws/signing.hpp"
#include "core/base/text.hpp"
#include "core/config/jaas.hpp"
#include "core/config/security_keys.hpp"

namespace graft::core {
namespace {

using tls::KeyError;

constexpr std::string_view jaas_key = "sasl.jaas.config";
constexpr std::string_view token_url_key = "sasl.oauthbearer.token.endpoint.url";
constexpr std::string_view login_handler_key = "sasl.login.callback.handler.class";
constexpr std::string_view client_handler_key = "sasl.client.callback.handler.class";

// b-1.name.id.c2.kafka.eu-west-1.amazonaws.com, or kafka-serverless in that place.
std::string region_of(std::string_view brokers) {
  const std::string_view host = brokers.substr(0, brokers.find(".amazonaws.com"));
  if (host.size() < brokers.size()) {
    const std::string_view service = host.substr(0, host.rfind('.'));
    if (service.ends_with("kafka") || service.ends_with("kafka-serverless")) {
      return std::string(host.substr(host.rfind('.') + 1));
    }
  }
  for (const char* name : {"AWS_REGION", "AWS_DEFAULT_REGION"}) {
    if (const char* region = std::getenv(name); region != nullptr && *region != '\0') return region;
  }
  return "";
}

class SaslReader {
 public:
  SaslReader(Config& keys, ClientSecurity& security) : keys_(keys), security_(security), native_(security.native) {
    try {
      if (keys.contains(jaas_key)) login_ = parse_jaas(take(keys, jaas_key));
    } catch (const std::invalid_argument& error) {
      throw KeyError(jaas_key, error.what());
    }
  }

  void read(std::string_view brokers) {
    const std::string mechanism = take_mechanism();
    native_["sasl.mechanism"] = mechanism;
    if (mechanism == "PLAIN" || mechanism == "SCRAM-SHA-256" || mechanism == "SCRAM-SHA-512") {
      read_password(mechanism);
    } else if (mechanism == "AWS_MSK_IAM") {
      expect_module("IAMLoginModule");
      take_handler("IAMClientCallbackHandler");
      read_iam(brokers);
    } else if (mechanism == "OAUTHBEARER") {
      expect_module("OAuthBearerLoginModule");
      if (take_handler("IAMOAuthBearerLoginCallbackHandler")) {
        read_iam(brokers);
      } else {
        read_oauth();
      }
    } else if (mechanism == "GSSAPI") {
      read_kerberos();
    } else {
      throw KeyError("sasl.mechanism", "expected PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM.");
    }
    refuse_java_code(keys_, {login_handler_key, client_handler_key, "sasl.login.class"});
    for (const auto& [name, value] : login_.options)
      security_.ignored.push_back(fmt::format("{} in {}", name, jaas_key));
  }

 private:
  std::string take_mechanism() {
    const std::string javas = take(keys_, "sasl.mechanism");
    const std::string alias = take(keys_, "sasl.mechanisms");
    if (!javas.empty() && !alias.empty() && javas != alias) {
      throw KeyError("sasl.mechanisms", "sasl.mechanism is set too; keep one of them.");
    }
    if (javas.empty() && alias.empty() && keys_.contains("sasl.kerberos.principal")) return "GSSAPI";
    return javas.empty() ? alias : javas;
  }

  void expect_module(std::string_view name) const {
    if (login_.module.empty() || login_.module == name) return;
    throw KeyError(jaas_key, fmt::format("sasl.mechanism={} needs {}.", native_.at("sasl.mechanism"), name));
  }

  // Whether a handler of that class is named. Graft does its work.
  bool take_handler(std::string_view name) {
    return std::erase_if(keys_, [&](const auto& entry) {
             return (entry.first == login_handler_key || entry.first == client_handler_key) &&
                    entry.second.ends_with(fmt::format(".{}", name));
           }) > 0;
  }

  // A value that the login module or one of some keys may give, of which the first is librdkafka's.
  bool take_setting(std::string_view option, std::initializer_list<std::string_view> names) {
    std::string value = take(login_.options, option);
    for (const std::string_view name : names) {
      const std::string other = take(keys_, name);
      if (other.empty()) continue;
      if (!value.empty() && value != other) {
        throw KeyError(name, fmt::format("{} or another key gives this too; keep one of them.", jaas_key));
      }
      value = other;
    }
    if (!value.empty()) native_[std::string(*names.begin())] = value;
    return !value.empty();
  }

  void read_password(std::string_view mechanism) {
    // Java sends the same user and password with either module.
    if (login_.module != "PlainLoginModule" && login_.module != "ScramLoginModule") {
      expect_module(mechanism == "PLAIN" ? "PlainLoginModule" : "ScramLoginModule");
    }
    if (lower(take(login_.options, "tokenauth")) == "true") {
      throw KeyError(jaas_key, "delegation tokens (tokenauth) are not supported.");
    }
    if (!take_setting("username", {"sasl.username"}) || !take_setting("password", {"sasl.password"})) {
      throw KeyError(jaas_key, fmt::format("sasl.mechanism={} needs a username and a password.", mechanism));
    }
  }

  void read_iam(std::string_view brokers) {
    if (native_.at("security.protocol") != "sasl_ssl") throw KeyError("security.protocol", "MSK IAM needs SASL_SSL.");
    Config& options = login_.options;
    if (options.contains("awsRoleAccessKeyId")) {
      throw KeyError(jaas_key, "awsRoleAccessKeyId is not supported; put those keys in the profile awsProfileName.");
    }
    MskIam& iam =
        security_.iam.emplace(region_of(lower(brokers)),
                              aws::Identity{take(options, "awsProfileName"), take(options, "awsRoleArn"),
                                            take(options, "awsRoleSessionName"), take(options, "awsRoleExternalId")});
    if (iam.identity.session_name.empty()) iam.identity.session_name = "graft";
    if (!aws::is_region(iam.region)) {
      throw KeyError("sasl.mechanism", "bootstrap.servers shows no region for MSK IAM; set the variable AWS_REGION.");
    }
    native_["sasl.mechanism"] = "OAUTHBEARER";
  }

  void read_oauth() {
    take_handler("OAuthBearerLoginCallbackHandler");
    const std::string retriever_key = "sasl.oauthbearer.jwt.retriever.class";
    if (const std::string retriever = value_or(keys_, retriever_key);
        retriever.ends_with(".DefaultJwtRetriever") || retriever.ends_with(".ClientCredentialsJwtRetriever")) {
      keys_.erase(retriever_key);
    }
    refuse_java_code(keys_, {retriever_key, login_handler_key});
    pass_on(keys_, {"sasl.oauthbearer.config", "enable.sasl.oauthbearer.unsecure.jwt"}, security_);
    if (value_or(native_, "enable.sasl.oauthbearer.unsecure.jwt") == "true") return;

    keys_.erase("sasl.oauthbearer.method");
    native_["sasl.oauthbearer.method"] = "oidc";
    pass_on(
        keys_,
        {token_url_key, "sasl.oauthbearer.extensions", "sasl.oauthbearer.sub.claim.name", "sasl.oauthbearer.grant.type",
         "sasl.oauthbearer.metadata.authentication.type", "https.ca.location", "https.ca.pem"},
        security_);
    const Config assertion = under(keys_, "sasl.oauthbearer.assertion.");
    for (const auto& [name, value] : assertion) pass_on(keys_, {"sasl.oauthbearer.assertion." + name}, security_);
    take_setting("scope", {"sasl.oauthbearer.scope"});
    read_extensions();
    read_endpoint_trust();
    if (native_.contains("sasl.oauthbearer.metadata.authentication.type")) return;
    if (const std::string url = lower(value_or(native_, token_url_key));
        !url.starts_with("https://") && !url.starts_with("http://")) {
      throw KeyError(token_url_key, "sasl.mechanism=OAUTHBEARER needs the https:// or http:// address of one.");
    }
    const bool has_id =
        take_setting("clientId", {"sasl.oauthbearer.client.id", "sasl.oauthbearer.client.credentials.client.id"});
    const bool has_secret = take_setting(
        "clientSecret", {"sasl.oauthbearer.client.secret", "sasl.oauthbearer.client.credentials.client.secret"});
    if (!(has_id && has_secret) && !native_.contains("sasl.oauthbearer.grant.type")) {
      throw KeyError(jaas_key, "sasl.mechanism=OAUTHBEARER needs a clientId and a clientSecret.");
    }
  }

  void read_extensions() {
    for (const auto& [name, value] : under(login_.options, "extension_")) {
      if (value.contains(',')) throw KeyError(jaas_key, "the value of an extension cannot hold a comma.");
      std::string& all = native_["sasl.oauthbearer.extensions"];
      all += fmt::format("{}{}={}", all.empty() ? "" : ",", name, take(login_.options, "extension_" + name));
    }
  }

  // Java takes the token endpoint's stores from the login module's options.
  void read_endpoint_trust() {
    try {
      const tls::Pems pems = tls::read_ssl_keys(login_.options);
      if (!pems.key.empty()) throw KeyError("ssl.keystore.*", "no certificate can be shown to the token endpoint.");
      if (!pems.authorities.empty()) native_["https.ca.pem"] = pems.authorities;
    } catch (const KeyError& error) {
      throw KeyError(jaas_key, fmt::format("{}: {}", error.key, error.what()));
    }
    std::erase_if(login_.options, [](const auto& entry) { return entry.first.starts_with("ssl.truststore."); });
    if (!native_.contains("https.ca.pem")) native_.emplace("https.ca.location", "probe");
  }

  // librdkafka puts the principal and the key table into a shell command, so only the worker's own keys may name them.
  void read_kerberos() {
    if (!login_.module.empty() || !keys_.contains("sasl.kerberos.principal")) {
      throw KeyError("sasl.mechanism",
                     "Kerberos takes no login module here, but sasl.kerberos.principal and sasl.kerberos.keytab in "
                     "the worker's file.");
    }
    pass_on(keys_,
            {"sasl.kerberos.principal", "sasl.kerberos.keytab", "sasl.kerberos.service.name", "sasl.kerberos.kinit.cmd",
             "sasl.kerberos.min.time.before.relogin"},
            security_);
  }

  Config& keys_;
  ClientSecurity& security_;
  Config& native_;
  Login login_;
};

}  // namespace

void read_sasl(Config& keys, std::string_view brokers, ClientSecurity& security) {
  SaslReader(keys, security).read(brokers);
}

}  // namespace graft::core
