#include "rotation.hpp"

#include <fmt/format.h>

#include "common/fingerprint.hpp"

namespace graft::file {
namespace {

// Rotated files differ in a number or a date.
std::string without_digits(std::string name) {
  std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
  return name;
}

auto written_at(const OpenFile& file) {
  const timespec time = file.status().st_mtim;
  return std::pair(time.tv_sec, time.tv_nsec);
}

}  // namespace

int64_t mark_of(std::string_view read) {
  return static_cast<int64_t>(fingerprint(read.substr(std::max<int64_t>(std::ssize(read) - context_bytes, 0))));
}

bool is_same_file(const OpenFile& left, const OpenFile& right) {
  const struct stat one = left.status();
  const struct stat other = right.status();
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

std::optional<OpenFile> find_rotated(const Place& place, int64_t position, int64_t mark, Arena arena) {
  const std::string stem = std::filesystem::path(place.name()).stem();
  const int64_t start = std::max<int64_t>(position - context_bytes, 0);
  std::optional<OpenFile> best;
  // One of another name that ends at the position may be a sink's copy, which proves nothing about the rest.
  std::pair rank_to_beat(false, position);
  place.visit_neighbours([&](const std::string& name, OpenFile& file) {
    const std::pair<bool, int64_t> rank(name.starts_with(stem), file.status().st_size);
    if (rank.second < position || rank <= rank_to_beat) return;
    if (mark_of(file.read(start, position - start, arena)) != mark) return;
    best = std::move(file);
    rank_to_beat = rank;
  });
  return best;
}

void require_no_file_between(const Place& place, const OpenFile& old) {
  std::string old_name;
  place.visit_neighbours([&](const std::string& name, OpenFile& file) {
    if (is_same_file(file, old)) old_name = name;
  });
  place.visit_neighbours([&](const std::string& name, OpenFile& file) {
    if (old_name.empty() || without_digits(name) != without_digits(old_name)) return;
    if (file.status().st_size == 0 || written_at(file) <= written_at(old)) return;
    throw fatal(fmt::format(
        "{0} was rotated more than once: {1} has been read, and {2} is newer. Append the files between them to {1}, "
        "oldest first, or move them away to go on without their lines. Then restart the task",
        place.name(), old_name, name));
  });
}

}  // namespace graft::file
