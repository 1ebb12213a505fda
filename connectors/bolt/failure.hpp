// What a server's refusal means for the host.
#pragma once

#include <string>
#include <string_view>

#include "graft/error.hpp"

namespace graft::bolt {

struct Verdict {
  graft_status status;
  std::string_view advice;
};

// `records` is how many records the request carried. One that carried none cannot have a bad one or be too large.
Verdict classify(std::string_view code, std::string_view message, size_t records);

class Failure : public Error {
 public:
  static constexpr size_t no_statement = -1;

  Failure(std::string code, std::string_view message, size_t records, size_t statement);

  const std::string& code() const { return code_; }
  const std::string& message() const { return message_; }

  // What `Connection::run` returned for the statement that failed, or `no_statement`.
  size_t statement() const { return statement_; }

 private:
  std::string code_;
  std::string message_;
  size_t statement_;
};

}  // namespace graft::bolt
