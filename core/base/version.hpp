#pragma once

namespace graft::core {

extern const char* const version;

}  // namespace graft::core
