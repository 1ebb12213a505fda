#include "transform.hpp"

const graft_library* graft_plugin_entry() { return &graft::transforms::library(); }
