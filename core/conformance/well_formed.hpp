// Reads all of what a plugin gave, as the host and later plugins would. A breach of the ABI is thrown.
#pragma once

#include <graft/change.hpp>

namespace graft::core::conformance {

void require(bool condition, const char* fault);

void require_readable(Text bytes);
void require_well_formed(const Value& value);
void require_well_formed(const Record& record);
void require_well_formed(const Change& change);
void require_well_formed(const graft_source_offset& offset);

}  // namespace graft::core::conformance
