#include "graft/plugin.hpp"
#include "file.hpp"

GRAFT_PLUGINS(graft::file::file_source(), graft::file::file_sink(), graft::file::source_preset(),
              graft::file::sink_preset())
