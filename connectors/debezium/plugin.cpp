#include "graft/plugin.hpp"

#include "decoder.hpp"

GRAFT_PLUGINS(graft::debezium::row_decoder())
