// HTTP requests that give way to a cancellation.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graft/options.hpp"

namespace graft::registry {

// A URL, with its user and password set apart so that the rest can be shown.
struct Address {
  std::string url;    // without a closing slash
  std::string login;  // user:password, decoded

  // Complains about `key` unless the URL is http or https.
  static Address parse(std::string_view typed, const Settings& settings, std::string_view key);
};

struct Request {
  std::string url;
  std::string login;  // for basic authentication
  std::vector<std::string> headers;
  std::string body;  // none makes it a GET
};

struct Reply {
  long status = 0;
  std::string body;

  bool is_outage() const { return status >= 500 || status == 408 || status == 429; }
};

std::string percent_encoded(std::string_view content);

class Http {
 public:
  static Options options();

  explicit Http(const Settings& settings);
  ~Http();

  // Throws retry if no reply comes, fatal if TLS is refused, and cancelled. `peer` names the server in the message.
  Reply send(const Request& request, std::string_view peer, Call call);

 private:
  struct Session;
  std::unique_ptr<Session> session_;
};

}  // namespace graft::registry
