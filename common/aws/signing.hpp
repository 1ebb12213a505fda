// Signature Version 4, for a GET without a body. Failures are aws::Failure.
#pragma once

#include <cstdint>
#include <vector>

#include "common/aws/credentials.hpp"

namespace graft::aws {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string_view service;
  std::string_view region;
  std::string_view host;
  std::string_view path;  // with the query
  int64_t seconds_since_1970 = 0;
};

// Host, and those of the signature.
Headers signed_headers(const Request& request, const Credentials& credentials);

// The path, with a signature in its query that lasts so long.
std::string presigned_path(const Request& request, const Credentials& credentials, uint64_t seconds);

// In seconds since 1970; very large for lasting credentials.
uint64_t expiry_of(const Credentials& credentials);

bool is_region(std::string_view name);

}  // namespace graft::aws
