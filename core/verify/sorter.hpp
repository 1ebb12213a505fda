// Sorts any number of rows by their bytes in bounded memory. What does not fit goes to a temporary file without a name.
#pragma once

#include <deque>
#include <graft/arena.hpp>
#include <memory>
#include <optional>

#include "core/base/files.hpp"

namespace graft::core {

class Sorter {
 public:
  // A merge reads at most `fan_in` runs at a time, through 64 KiB each.
  explicit Sorter(size_t run_bytes = size_t{8} << 20U, size_t fan_in = 128);
  ~Sorter();

  void add(std::string_view row);
  size_t size() const { return size_; }

  // Ends the adding. `next` then gives the rows in order, each valid until the next call.
  void finish();
  std::optional<std::string_view> next();

 private:
  struct Run {
    int64_t start;
    int64_t end;
  };
  class Merge;

  void spill();
  void write_run(const auto& next_row);
  std::unique_ptr<Merge> merge_oldest();

  size_t run_bytes_;
  size_t fan_in_;
  size_t size_ = 0;
  ArenaStorage storage_;
  std::vector<std::string_view> held_;
  size_t given_ = 0;
  std::optional<FileDescriptor> file_;
  int64_t file_size_ = 0;
  std::deque<Run> runs_;
  std::unique_ptr<Merge> merge_;
};

}  // namespace graft::core
