// The conventions of AWS's C libraries.
#pragma once

#include <aws/common/byte_buf.h>

#include "common/aws/credentials.hpp"

namespace graft::aws {

inline aws_byte_cursor cursor(std::string_view content) {
  return aws_byte_cursor_from_array(content.data(), content.size());
}

template <class T>
T* made(T* object) {
  if (object == nullptr) throw Failure("set up AWS's signing");
  return object;
}

}  // namespace graft::aws
