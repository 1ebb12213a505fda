#include "graft/plugin.hpp"
#include "decoder.hpp"

GRAFT_PLUGINS(graft::mongodb::document_decoder())
