#include "config.hpp"

#include <fmt/format.h>

#include <boost/url/authority_view.hpp>
#include <boost/url/parse.hpp>

#include "structures.hpp"

namespace graft::bolt {
namespace {

constexpr uint16_t default_port = 7687;

Address address_of(const boost::urls::authority_view& authority) {
  return {authority.host_address(), authority.has_port() ? authority.port_number() : default_port};
}

void read_scheme(const Settings& settings, std::string_view scheme, Config& config) {
  config.tls.enabled = scheme.ends_with("+s") || scheme.ends_with("+ssc");
  config.tls.verifies_authority = !scheme.ends_with("+ssc");
  if (config.tls.enabled) scheme = scheme.substr(0, scheme.rfind('+'));
  config.routes = scheme == "neo4j" || scheme == "bolt+routing";
  if (!config.routes && scheme != "bolt") {
    settings.complain("endpoint",
                      "must start with bolt://, bolt+s://, bolt+ssc://, neo4j://, neo4j+s:// or neo4j+ssc://");
  }
}

// Complaints never quote an address, which may hold a password.
void read_endpoints(const Settings& settings, Config& config) {
  std::string scheme;
  for (const std::string_view typed : settings.list("endpoint")) {
    const std::string whole = typed.contains("://") ? std::string(typed) : fmt::format("{}://{}", scheme, typed);
    const auto url = boost::urls::parse_uri(whole);
    if (!url || url->encoded_host().empty() || address_of(url->authority()).port == 0 ||
        url->encoded_path().size() > 1) {
      return settings.complain("endpoint", "must be an address such as neo4j://host:7687, or several with commas");
    }
    if (url->has_userinfo()) {
      return settings.complain("endpoint", "must not hold a user name or password: they have keys of their own");
    }
    std::string own_scheme = url->scheme();
    for (char& letter : own_scheme) letter = static_cast<char>(std::tolower(letter));
    if (scheme.empty()) {
      scheme = own_scheme;
      read_scheme(settings, scheme, config);
      for (const auto& parameter : url->params()) config.routing_context.emplace_back(parameter.key, parameter.value);
    } else if (own_scheme.contains("+s") && !scheme.ends_with(own_scheme.substr(own_scheme.rfind('+')))) {
      settings.complain("endpoint",
                        "the first address decides on TLS for all, and a later one asks for something else");
    }
    config.seeds.push_back(address_of(url->authority()));
  }
  if (config.seeds.empty()) settings.complain("endpoint", "needs an address such as neo4j://host:7687");
}

TextPairs read_authentication(const Settings& settings) {
  std::string_view kind = settings.text("auth");
  if (kind == "auto") {
    const bool has_user = !settings.text("username").empty() || !settings.text("password").empty();
    kind = !settings.text("token").empty() ? "bearer" : has_user ? "basic" : "none";
  }
  const auto needed = [&](std::string_view key) {
    if (settings.text(key).empty()) settings.complain(key, fmt::format("is needed for {} authentication", kind));
    return settings.text(key);
  };
  TextPairs token;
  token.emplace_back("scheme", kind == "custom" ? needed("auth.scheme") : kind);
  if (kind == "basic" || kind == "custom") {
    token.emplace_back("principal", kind == "basic" ? needed("username") : settings.text("username"));
    token.emplace_back("credentials", settings.text("password"));
    if (!settings.text("realm").empty()) token.emplace_back("realm", settings.text("realm"));
  } else if (kind != "none") {
    if (kind == "kerberos") token.emplace_back("principal", "");
    token.emplace_back("credentials", needed("token"));
  }
  return token;
}

}  // namespace

Address parse_address(std::string_view authority) {
  const auto parsed = boost::urls::parse_authority(authority);
  if (!parsed) throw malformed(fmt::format("the routing table holds the address {}", authority));
  return address_of(*parsed);
}

Options connection_options() {
  Options all{
      Option::list("endpoint", "The server, such as bolt://host:7687, or a cluster's members, such as neo4j+s://a,b.")
          .required()
          .address(),
      Option::text("database", "The database. Without it, the user's home database."),
      Option::text("auth", "How to log on. auto is bearer with a token, basic with a user name, and otherwise none.")
          .choices("auto,none,basic,bearer,kerberos,custom")
          .fallback("auto"),
      Option::text("username", "The user, for basic or custom authentication."),
      Option::text("password", "The password, or the credentials of custom authentication.").secret(),
      Option::text("realm", "The realm, for basic or custom authentication."),
      Option::text("token", "The bearer token, or the Kerberos ticket in Base64.").secret(),
      Option::text("auth.scheme", "The scheme of custom authentication."),
      Option::boolean("tls.enabled", "Use TLS although the endpoint's scheme has no +s.").fallback("false").address(),
      Option::duration("connect.timeout", "The longest wait to connect and log on.").fallback("30000").minimum("1"),
      Option::duration("silence.timeout",
                       "How long a silent server is waited for. Without it, the server's hint, or else five minutes.")
          .minimum("1"),
      Option::duration("transaction.timeout", "The server ends a transaction that takes longer. 0 keeps its own limit.")
          .fallback("0")
          .minimum("0"),
      Option::text("bolt.version", "4.4 keeps to that version of the protocol.").choices("auto,4.4").fallback("auto"),
  };
  std::ranges::copy(net::trust_options(), std::back_inserter(all));
  return all;
}

Config read_config(const Settings& settings) {
  Config config;
  read_endpoints(settings, config);
  config.tls.enabled = config.tls.enabled || settings.boolean("tls.enabled");
  net::read_trust(settings, "bolt+s:// or neo4j+s://", config.tls);
  config.authentication = read_authentication(settings);
  config.database = settings.text("database");
  config.connect_timeout = settings.integer("connect.timeout");
  config.silence_timeout = settings.integer("silence.timeout");
  config.transaction_timeout = settings.integer("transaction.timeout");
  config.only_bolt_4 = settings.text("bolt.version") == "4.4";
  return config;
}

}  // namespace graft::bolt
