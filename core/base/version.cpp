#include "core/base/version.hpp"

namespace graft::core {

const char* const version = GRAFT_VERSION;

}  // namespace graft::core
