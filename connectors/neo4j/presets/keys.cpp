#include "keys.hpp"

#include <algorithm>
#include <string>

namespace graft::neo4j {
namespace {

struct Names {
  const char* uri;
  const char* encrypted;
  const char* trust;
  const char* authorities;
};

constexpr Names names_of(Generation generation) {
  if (generation == Generation::legacy) {
    return {"neo4j.server.uri", "neo4j.encryption.enabled", "neo4j.encryption.trust.strategy",
            "neo4j.encryption.ca.certificate.path"};
  }
  return {"neo4j.uri", "neo4j.security.encrypted", "neo4j.security.trust-strategy", "neo4j.security.cert-files"};
}

constexpr const char* checks_host_name = "neo4j.security.hostname-verification-enabled";

Options legacy_keys() {
  return {
      without_effect("neo4j.connection.max.pool.size"),
      without_effect("neo4j.connection.acquisition.timeout.msecs"),
      without_effect("neo4j.connection.acquisition.timeout.msec"),
      without_effect("neo4j.connection.max.lifetime.msecs"),
      without_effect("neo4j.connection.max.lifetime.msec"),
      without_effect("neo4j.connection.liveness.check.timeout.msecs"),
      without_effect("neo4j.connection.liveness.check.timeout.msec"),
      without_effect("neo4j.load.balance.strategy"),
      without_effect("neo4j.retry.backoff.msecs"),
      without_effect("neo4j.retry.backoff.msec"),
      without_effect("neo4j.retry.max.attemps"),
      without_effect("neo4j.retry.max.attempts"),
  };
}

Options current_keys() {
  return {
      Option::text("neo4j.authentication.bearer.token", "The token, for BEARER.").secret(),
      Option::text("neo4j.authentication.custom.scheme", "The scheme, for CUSTOM."),
      Option::text("neo4j.authentication.custom.principal", "The principal, for CUSTOM."),
      Option::text("neo4j.authentication.custom.credentials", "The credentials, for CUSTOM.").secret(),
      Option::text("neo4j.authentication.custom.realm", "The realm, for CUSTOM."),
      Option::boolean(checks_host_name, "Whether the certificate must hold the host name.").fallback("true").address(),
      Option::duration("neo4j.connection-timeout", "The longest wait to connect and log on.")
          .fallback("30s")
          .minimum("0"),
      without_effect("neo4j.pool.max-connection-pool-size"),
      without_effect("neo4j.pool.connection-acquisition-timeout"),
      without_effect("neo4j.pool.max-connection-lifetime"),
      without_effect("neo4j.pool.idle-time-before-connection-test"),
      without_effect("neo4j.max-retry-time"),
      without_effect("neo4j.max-retry-attempts"),
  };
}

class ConnectionTranslator {
 public:
  ConnectionTranslator(Generation generation, const Settings& own, std::string_view prefix, Translation& native)
      : generation_(generation), names_(names_of(generation)), own_(own), prefix_(prefix), native_(native) {}

  void translate() {
    if (own_.find(names_.uri) != nullptr) copy("endpoint", names_.uri);
    copy("database", "neo4j.database");
    if (own_.integer("neo4j.connection-timeout") > 0) copy("connect.timeout", "neo4j.connection-timeout");
    authentication();
    encryption();
  }

 private:
  void set(std::string_view option, std::string_view value, std::string_view origin) {
    native_.set(prefix_ + std::string(option), value, origin);
  }
  void copy(std::string_view option, std::string_view key) { set(option, own_.text(key), key); }

  void authentication() {
    const std::string root = "neo4j.authentication.";
    std::string_view type = own_.text(root + "type");
    // That is how legacy configs reach a server that asks for no password.
    const bool is_blank = own_.text(root + "basic.username").empty() && own_.text(root + "basic.password").empty();
    if (generation_ == Generation::legacy && type == "BASIC" && is_blank) type = "NONE";
    set("auth", type, root + "type");
    if (type == "BASIC") {
      for (const char* option : {"username", "password", "realm"}) copy(option, root + "basic." + option);
    } else if (type == "CUSTOM") {
      copy("auth.scheme", root + "custom.scheme");
      copy("username", root + "custom.principal");
      copy("password", root + "custom.credentials");
      copy("realm", root + "custom.realm");
    } else if (type != "NONE") {
      copy("token", root + (type == "BEARER" ? "bearer.token" : "kerberos.ticket"));
    }
  }

  // A scheme that asks for verification is never weakened by another key.
  void encryption() {
    const std::string_view uri = own_.text(names_.uri);
    std::string scheme(uri.substr(0, uri.find(':')));
    std::ranges::transform(scheme, scheme.begin(), [](char letter) { return static_cast<char>(letter | 0x20); });
    const std::string_view trust = own_.text(names_.trust);
    if (scheme.ends_with("+ssc")) return;
    if (!scheme.ends_with("+s")) {
      if (!own_.boolean(names_.encrypted)) return;
      copy("tls.enabled", names_.encrypted);
      if (trust == "TRUST_ALL_CERTIFICATES") return set("tls.verify", "none", names_.trust);
      if (own_.text(checks_host_name) == "false") set("tls.verify", "authority", checks_host_name);
    }
    const bool is_custom = trust == "TRUST_CUSTOM_CA_SIGNED_CERTIFICATES";
    if (is_custom && own_.text(names_.authorities).empty()) {
      own_.complain(names_.authorities, "is needed with TRUST_CUSTOM_CA_SIGNED_CERTIFICATES");
    }
    set("tls.ca.files", is_custom || trust.empty() ? own_.text(names_.authorities) : "", names_.authorities);
  }

  Generation generation_;
  Names names_;
  const Settings& own_;
  std::string prefix_;
  Translation& native_;
};

}  // namespace

Options connection_keys(Generation generation) {
  const bool is_legacy = generation == Generation::legacy;
  const Names names = names_of(generation);
  const Option uri = Option::list(names.uri, "The server, or a cluster's members with commas between them.").address();
  Options keys{
      is_legacy ? uri.fallback("bolt://localhost:7687") : uri.required(),
      Option::text("neo4j.database", "The database. Without it, the user's home database."),
      Option::text("neo4j.authentication.type", "How to log on.")
          .choices(is_legacy ? "NONE,BASIC,KERBEROS" : "NONE,BASIC,KERBEROS,BEARER,CUSTOM")
          .fallback("BASIC"),
      Option::text("neo4j.authentication.basic.username", "The user, for BASIC."),
      Option::text("neo4j.authentication.basic.password", "The password, for BASIC.").secret(),
      Option::text("neo4j.authentication.basic.realm", "The realm, for BASIC."),
      Option::text("neo4j.authentication.kerberos.ticket", "The ticket in Base64, for KERBEROS.").secret(),
      Option::boolean(names.encrypted, "Use TLS although the scheme has no +s.").fallback("false").address(),
      Option::text(names.trust,
                   "Which certificates to trust. Without it, those of the named files, or else the system's.")
          .choices("TRUST_ALL_CERTIFICATES,TRUST_SYSTEM_CA_SIGNED_CERTIFICATES,TRUST_CUSTOM_CA_SIGNED_CERTIFICATES")
          .address(),
      Option::list(names.authorities, "PEM files of the authorities to trust.").address(),
  };
  std::ranges::copy(is_legacy ? legacy_keys() : current_keys(), std::back_inserter(keys));
  return keys;
}

Options after_connection_keys(Generation generation, const Options& own) {
  Options all = connection_keys(generation);
  std::ranges::copy(own, std::back_inserter(all));
  return all;
}

void copy_if_set(const Settings& own, Translation& native,
                 std::initializer_list<std::pair<std::string_view, std::string_view>> keys_and_options) {
  for (const auto& [key, option] : keys_and_options) {
    if (own.is_set(key)) native.set(option, own.text(key), key);
  }
}

void translate_connection(Generation generation, const Settings& own, std::string_view prefix, Translation& native) {
  ConnectionTranslator(generation, own, prefix, native).translate();
}

}  // namespace graft::neo4j
