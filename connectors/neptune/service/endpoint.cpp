#include "endpoint.hpp"

#include <fmt/format.h>

#include <boost/url/parse.hpp>
#include <cstdlib>

#include "common/aws/signing.hpp"

namespace graft::neptune {
namespace {

constexpr uint16_t default_port = 8182;

// Complaints never quote an address, which may hold a password.
void read_address(const Settings& settings, Schemes schemes, Endpoint& endpoint) {
  const std::string_view typed = settings.text("endpoint");
  const auto url = boost::urls::parse_uri(typed);
  endpoint.tls.enabled = typed.starts_with(schemes.secure);
  endpoint.tls.plain_scheme = schemes.plain;
  if (!url || !(endpoint.tls.enabled || typed.starts_with(schemes.plain)) || url->encoded_host().empty() ||
      (url->has_port() && url->port_number() == 0) || url->has_query() || url->has_fragment()) {
    return settings.complain(
        "endpoint", fmt::format("must be an address such as {}host:8182, or {}host:8182 without TLS", schemes.secure,
                                schemes.plain));
  }
  if (url->has_userinfo()) settings.complain("endpoint", "must not hold a user name or password");
  endpoint.address = {url->host_address(), url->has_port() ? url->port_number() : default_port};
  endpoint.path = std::string_view(url->encoded_path());
}

net::Address read_host(const Settings& settings, Endpoint& endpoint) {
  if (settings.text("cluster.host").empty()) return endpoint.address;
  const auto named = boost::urls::parse_authority(settings.text("cluster.host"));
  if (!named || named->has_userinfo() || named->encoded_host().empty() || named->encoded_host().contains('%') ||
      (named->has_port() && named->port_number() == 0)) {
    settings.complain("cluster.host", "must be a host name, with its port if that is not 8182");
    return endpoint.address;
  }
  endpoint.tls.host_name = named->host_address();
  return {named->host_address(), named->has_port() ? named->port_number() : default_port};
}

void read_signing(const Settings& settings, std::string_view host, Endpoint& endpoint) {
  endpoint.profile = settings.text("aws.profile");
  endpoint.region = settings.text("aws.region").empty() ? region_in(host) : settings.text("aws.region");
  const std::string_view choice = settings.text("iam");
  if (choice == "auto" && !endpoint.region.empty()) endpoint.signing = Signing::if_possible;
  if (choice == "true") endpoint.signing = Signing::always;
  if (const char* usual = std::getenv("AWS_REGION"); usual != nullptr && choice == "true" && endpoint.region.empty()) {
    endpoint.region = usual;
  }
  if (endpoint.signing == Signing::never) return;
  if (!aws::is_region(endpoint.region)) {
    settings.complain("aws.region", "must name the cluster's region, such as eu-west-1, for requests to be signed");
  }
  if (!endpoint.tls.enabled) {
    settings.complain("endpoint", "must use TLS: Neptune requires it, and a signature must not be overheard");
  }
}

}  // namespace

std::string_view region_in(std::string_view host) {
  for (const std::string_view domain : {".neptune.amazonaws.com", ".neptune.amazonaws.com.cn"}) {
    if (!host.ends_with(domain)) continue;
    host.remove_suffix(domain.size());
    return host.substr(host.rfind('.') + 1);
  }
  return "";
}

Options endpoint_options() {
  Options all{
      Option::text("iam", "Sign with AWS credentials. auto does if the region is known and there are credentials.")
          .choices("auto,true,false")
          .fallback("auto"),
      Option::text("aws.region", "The cluster's region, if its host name does not show it."),
      Option::text("aws.profile", "The profile of AWS's files to take credentials from."),
      Option::text("cluster.host", "The cluster's own host and port, if the endpoint is a tunnel or a balancer.")
          .address(),
      Option::duration("connect.timeout", "The longest wait to connect.").fallback("30000").minimum("1"),
      Option::duration("silence.timeout", "How long a silent server is waited for.").fallback("300000").minimum("1"),
  };
  std::ranges::copy(net::trust_options(), std::back_inserter(all));
  return all;
}

Endpoint read_endpoint(const Settings& settings, Schemes schemes) {
  Endpoint endpoint;
  read_address(settings, schemes, endpoint);
  net::read_trust(settings, schemes.secure, endpoint.tls);
  const net::Address host = read_host(settings, endpoint);
  endpoint.host = host.name();
  read_signing(settings, host.host, endpoint);
  endpoint.connect_timeout = settings.integer("connect.timeout");
  endpoint.silence_timeout = settings.integer("silence.timeout");
  return endpoint;
}

}  // namespace graft::neptune
