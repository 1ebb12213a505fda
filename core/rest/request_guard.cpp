#include "core/rest/request_guard.hpp"

#include <arpa/inet.h>

#include <algorithm>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

bool is_own(const std::string& host_and_port, const std::vector<std::string>& own_names) {
  if (host_and_port.starts_with('[')) return true;
  const std::string host = host_and_port.substr(0, host_and_port.find(':'));
  in_addr address{};
  return host.empty() || host == "localhost" || inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         std::ranges::contains(own_names, host, lower);
}

}  // namespace

void refuse_other_origins(const Request& request, const std::vector<std::string>& own_names, bool accepts_any_name) {
  const std::string host = lower(value_or(request.headers, "host"));
  const std::string origin = lower(value_or(request.headers, "origin"));
  // A page can point its own name at this address, and is then no longer of another origin to the browser.
  if ((!accepts_any_name || !origin.empty()) && !is_own(host, own_names)) {
    throw HttpError(403, "This worker does not go by the request's host name; see rest.advertised.host.name");
  }
  const bool is_foreign = origin.empty() ? value_or(request.headers, "sec-fetch-site").ends_with("-site") &&
                                               value_or(request.headers, "sec-fetch-mode") != "navigate"
                                         : origin != "http://" + host;
  if (is_foreign) throw HttpError(403, "Requests from web pages of other origins are refused");
  // A form can post any other type without asking.
  const std::string type = lower(value_or(request.headers, "content-type"));
  if (!request.body.empty() && trim(type.substr(0, type.find(';'))) != "application/json") {
    throw HttpError(415, "A body needs the header Content-Type: application/json");
  }
}

}  // namespace graft::core
