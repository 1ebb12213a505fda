// Finds the handler of a request, and words its failures as Kafka Connect does.
#pragma once

#include <functional>

#include "core/base/json.hpp"
#include "core/rest/http.hpp"

namespace graft::core {

class Router {
 public:
  using Handler = std::function<Response(const Request&)>;

  // In a path such as /connectors/{name}, a segment in braces stands for any.
  void add(std::string method, std::string_view path, Handler handler);
  Response handle(const Request& request) const;

 private:
  struct Route {
    std::string method;
    std::vector<std::string> path;
    Handler handler;
  };

  Response route(const Request& request) const;

  std::vector<Route> routes_;
};

Response json_reply(int status, const std::function<void(JsonWriter&)>& write_body);

// A query parameter that is true in any letter case.
bool query_flag(const Request& request, const std::string& name, bool fallback);

// The second segment: a connector's, on most paths.
inline const std::string& name_in(const Request& request) { return request.path.at(1); }

}  // namespace graft::core
