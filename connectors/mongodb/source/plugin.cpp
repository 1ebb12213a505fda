#include "graft/plugin.hpp"
#include "source.hpp"

GRAFT_PLUGINS(graft::mongodb::change_source(), graft::mongodb::change_probe(), graft::mongodb::connector_preset())
