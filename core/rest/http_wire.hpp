// HTTP/1.1 as bytes, with the limits on one request. It knows nothing of sockets.
#pragma once

#include <memory>

#include "core/rest/http.hpp"

namespace graft::core {

// Reads one request. Its methods throw HttpError.
class RequestReader {
 public:
  RequestReader();
  ~RequestReader();

  // Takes what it can use from the front of `input`, and stops once at the end of the head.
  void read(std::string& input);

  bool has_begun() const;
  bool has_head() const;
  bool is_whole() const;

  // These need the head. In `head`, HEAD is GET.
  Request head() const;
  bool wants_no_body() const;
  bool keeps_alive() const;
  size_t body_size() const;
  std::string take_body();

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

void refuse_deep_body(std::string_view body);

std::string reply_head(const Response& response, bool keeps_alive);

}  // namespace graft::core
