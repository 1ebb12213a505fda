// HTTP requests and replies, apart from the library that carries them.
#pragma once

#include <stdexcept>
#include <vector>

#include "core/config/config.hpp"

namespace graft::core {

struct Request {
  std::string method;
  std::vector<std::string> path;  // decoded, without empty segments
  std::multimap<std::string, std::string> query;
  Config headers;  // by lower-case name
  std::string body;
};

struct Response {
  int status = 200;
  std::string body;
  Config headers;
  std::string content_type = "application/json";
};

struct HttpError : std::runtime_error {
  HttpError(int code, const std::string& message) : std::runtime_error(message), status(code) {}
  int status;
};

// Kafka Connect's {error_code, message}.
Response error_response(int status, std::string_view message);

std::string encode_path_segment(std::string_view text);

}  // namespace graft::core
