// A preview's outcome, for people and for programs. Whatever the records hold stays text.
#pragma once

#include "core/preview/preview.hpp"

namespace graft::core::preview {

// Lists at most `limit` of anything, and shortens long lines; with 0, gives all.
std::string as_text(const Outcome& outcome, size_t limit);
std::string as_json(const Outcome& outcome);
// The first nodes of the graph, and the relationships between them.
std::string as_svg(const Outcome& outcome);

// Such as "record 3 (line 5), decoder pattern: …".
std::string describe(const BadSample& bad);
// Topic, key, headers and value.
std::string describe(const SampleRecord& message);
// Such as "10 records, 1 bad: 7 nodes, 2 relationships".
std::string summary(const Outcome& outcome);

std::string counted(size_t count, std::string_view noun);
// At most this many characters, of which the last may be an ellipsis.
std::string shortened(std::string_view line, size_t most);

}  // namespace graft::core::preview
