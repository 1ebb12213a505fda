// Failures as exceptions. The SDK turns them into statuses at the boundary; any other exception is fatal.
#pragma once

#include <stdexcept>
#include <string>

#include "abi.h"

namespace graft {

class Error : public std::runtime_error {
 public:
  Error(graft_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  graft_status status() const { return status_; }

 private:
  graft_status status_;
};

inline Error retry(const std::string& message) { return {GRAFT_RETRY, message}; }
inline Error flaky(const std::string& message) { return {GRAFT_FLAKY, message}; }
inline Error too_large(const std::string& message) { return {GRAFT_TOO_LARGE, message}; }
inline Error bad_record(const std::string& message) { return {GRAFT_BAD_RECORD, message}; }
inline Error fatal(const std::string& message) { return {GRAFT_FATAL, message}; }
inline Error fenced(const std::string& message) { return {GRAFT_FENCED, message}; }
inline Error cancelled() { return {GRAFT_CANCELLED, "cancelled"}; }

}  // namespace graft
