// What has become of a file that the source was reading, among the files beside it.
#pragma once

#include "place.hpp"

namespace graft::file {

// A position is trusted only while this many bytes before it are those that were read.
inline constexpr int64_t context_bytes = 4096;

// Of all that precedes a position, or at least its last `context_bytes`.
int64_t mark_of(std::string_view read);

bool is_same_file(const OpenFile& left, const OpenFile& right);

// The neighbour that has this mark at this position. Of several, the longest that is named after the file.
std::optional<OpenFile> find_rotated(const Place& place, int64_t position, int64_t mark, Arena arena);

// Throws `fatal` if a neighbour seems to have come between `old` and the file that has the name now.
void require_no_file_between(const Place& place, const OpenFile& old);

}  // namespace graft::file
