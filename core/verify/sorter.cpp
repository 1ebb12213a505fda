#include "core/verify/sorter.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <utility>

namespace graft::core {
namespace {

constexpr size_t block_bytes = size_t{64} * 1024;

// In the file, each row is led by its size.
class RunReader {
 public:
  RunReader(const FileDescriptor& file, int64_t start, int64_t end) : file_(file), at_(start), end_(end) {}

  bool advance() {
    if (at_ == end_ && used_ == buffer_.size()) return false;
    size_t size = 0;
    std::memcpy(&size, take(sizeof size).data(), sizeof size);
    row = take(size);
    return true;
  }

  std::string_view row;

 private:
  std::string_view take(size_t count) {
    while (buffer_.size() - used_ < count) {
      buffer_.erase(0, std::exchange(used_, 0));
      const size_t kept = buffer_.size();
      buffer_.resize(std::min<size_t>(std::max(count, block_bytes), kept + end_ - at_));
      const long got =
          file_.checked(::pread(file_.get(), &buffer_[kept], buffer_.size() - kept, at_), "read a temporary file in");
      if (got == 0) throw std::runtime_error("a temporary file has been cut short");
      buffer_.resize(kept + got);
      at_ += got;
    }
    return std::string_view(buffer_).substr(std::exchange(used_, used_ + count), count);
  }

  const FileDescriptor& file_;
  int64_t at_;
  int64_t end_;
  std::string buffer_;
  size_t used_ = 0;
};

}  // namespace

class Sorter::Merge {
 public:
  void add(const FileDescriptor& file, Run run) { offer(&readers_.emplace_back(file, run.start, run.end)); }

  std::optional<std::string_view> next() {
    if (given_ != nullptr) offer(std::exchange(given_, nullptr));
    if (heap_.empty()) return std::nullopt;
    std::ranges::pop_heap(heap_, std::greater(), &RunReader::row);
    given_ = heap_.back();
    heap_.pop_back();
    return given_->row;
  }

 private:
  void offer(RunReader* reader) {
    if (!reader->advance()) return;
    heap_.push_back(reader);
    std::ranges::push_heap(heap_, std::greater(), &RunReader::row);
  }

  std::deque<RunReader> readers_;
  std::vector<RunReader*> heap_;
  RunReader* given_ = nullptr;
};

Sorter::Sorter(size_t run_bytes, size_t fan_in) : run_bytes_(run_bytes), fan_in_(fan_in) {}
Sorter::~Sorter() = default;

void Sorter::add(std::string_view row) {
  held_.push_back(storage_.arena().copy(row));
  ++size_;
  if (storage_.bytes() + (held_.size() * sizeof(std::string_view)) >= run_bytes_) spill();
}

void Sorter::write_run(const auto& next_row) {
  if (!file_) file_.emplace(std::filesystem::temp_directory_path(), O_TMPFILE | O_RDWR | O_EXCL);
  const int64_t start = file_size_;
  std::string block;
  const auto flush = [&] {
    for (std::string_view rest = block; !rest.empty();) {
      rest.remove_prefix(file_->checked(::write(file_->get(), rest.data(), rest.size()), "write a temporary file in"));
    }
    file_size_ += std::ssize(block);
    block.clear();
  };
  while (const std::optional<std::string_view> row = next_row()) {
    const size_t size = row->size();
    block.append(reinterpret_cast<const char*>(&size), sizeof size).append(*row);
    if (block.size() >= block_bytes) flush();
  }
  flush();
  runs_.push_back({start, file_size_});
}

void Sorter::spill() {
  std::ranges::sort(held_);
  write_run([&] { return next(); });
  held_.clear();
  given_ = 0;
  storage_.reset();
}

std::unique_ptr<Sorter::Merge> Sorter::merge_oldest() {
  auto merge = std::make_unique<Merge>();
  for (size_t count = 0; count < fan_in_ && !runs_.empty(); ++count, runs_.pop_front())
    merge->add(*file_, runs_.front());
  return merge;
}

void Sorter::finish() {
  if (runs_.empty()) {
    std::ranges::sort(held_);
    return;
  }
  spill();
  while (runs_.size() > fan_in_) {
    const auto merge = merge_oldest();
    write_run([&] { return merge->next(); });
  }
  merge_ = merge_oldest();
}

std::optional<std::string_view> Sorter::next() {
  if (merge_) return merge_->next();
  return given_ < held_.size() ? std::optional(held_[given_++]) : std::nullopt;
}

}  // namespace graft::core
