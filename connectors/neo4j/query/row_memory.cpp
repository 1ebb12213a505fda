#include "row_memory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <bit>
#include <filesystem>
#include <system_error>

#include "common/fingerprint.hpp"
#include "graft/error.hpp"

namespace graft::neo4j {
namespace {

// SplitMix64's finisher, after each part.
template <class... Parts>
uint64_t mixed(uint64_t hash, Parts... parts) {
  for (const uint64_t part : {static_cast<uint64_t>(parts)...}) {
    hash = (hash + 0x9e3779b97f4a7c15) ^ part;
    hash = (hash ^ (hash >> 30U)) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ (hash >> 27U)) * 0x94d049bb133111eb;
    hash ^= hash >> 31U;
  }
  return hash;
}

uint64_t bits(double number) { return std::bit_cast<uint64_t>(number); }

}  // namespace

uint64_t print_of(const Value& value, uint64_t seed) {
  uint64_t hash = mixed(seed, value.kind);
  switch (value.kind) {
    case GRAFT_NULL:
      return hash;
    case GRAFT_FLOAT:
      return mixed(hash, bits(value.as.real));
    case GRAFT_STRING:
    case GRAFT_BYTES:
      return mixed(hash, fingerprint(view(value)));
    case GRAFT_LIST:
      for (const Value& item : items(value)) hash = print_of(item, hash);
      return mixed(hash, value.size);
    case GRAFT_MAP: {
      uint64_t sum = 0;
      for (const Member& each : members(value)) sum += print_of(each.value, fingerprint(view(each.name)));
      return mixed(hash, sum);
    }
    case GRAFT_TIME:
    case GRAFT_LOCAL_DATE_TIME:
    case GRAFT_DATE_TIME: {
      const auto& [seconds, nanos, offset, zone] = *value.as.moment;
      return mixed(hash, seconds, nanos, offset, fingerprint(view(zone)));
    }
    case GRAFT_DURATION: {
      const auto& [months, days, seconds, nanos] = *value.as.duration;
      return mixed(hash, months, days, seconds, nanos);
    }
    case GRAFT_POINT:
      return mixed(hash, value.as.point->srid, bits(value.as.point->x), bits(value.as.point->y),
                   bits(value.as.point->z));
    default:
      return mixed(hash, value.as.integer);
  }
}

// An array on disk, which reads as zeros where nothing was written, and is gone when it is closed.
class ScratchFile {
 public:
  ScratchFile() {
    std::string name = std::filesystem::temp_directory_path() / "graft-rows-XXXXXX";
    descriptor_ = static_cast<int>(checked(::mkostemp(name.data(), O_CLOEXEC)));
    ::unlink(name.c_str());
  }
  ScratchFile(const ScratchFile&) = delete;
  ~ScratchFile() { ::close(descriptor_); }

  template <class T>
  void read(size_t index, std::span<T> into) const {
    std::ranges::fill(into, T{});
    transfer(::pread, index * sizeof(T), std::as_writable_bytes(into));
  }

  template <class T>
  void write(size_t index, std::span<T> from) const {
    transfer(::pwrite, index * sizeof(T), std::as_bytes(from));
  }

 private:
  void transfer(auto move, size_t place, auto bytes) const {
    while (!bytes.empty()) {
      const size_t moved = checked(move(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(place)));
      if (moved == 0) return;
      place += moved;
      bytes = bytes.subspan(moved);
    }
  }

  static size_t checked(long result) {
    if (result >= 0) return result;
    throw fatal(fmt::format("cannot keep track of a large result in a temporary file (see TMPDIR): {}",
                            std::generic_category().message(errno)));
  }

  int descriptor_;
};

RowMemory::RowMemory(size_t most_in_memory) : most_in_memory_(most_in_memory) {}

RowMemory::~RowMemory() = default;

RowMemory::Slot RowMemory::slot(size_t index) const {
  if (!known_file_) return known_[index];
  Slot found{};
  known_file_->read(index, std::span(&found, 1));
  return found;
}

void RowMemory::set_slot(size_t index, Slot slot) {
  if (known_file_) return known_file_->write(index, std::span(&slot, 1));
  known_[index] = slot;
}

// The slot of the print, or the free one that it would take.
std::pair<size_t, RowMemory::Slot> RowMemory::find(uint64_t print) const {
  for (size_t index = print % slot_count_;; index = (index + 1) % slot_count_) {
    if (const Slot found = slot(index); found.is_used == 0 || found.print == print) return {index, found};
  }
}

void RowMemory::note(Row row) {
  if (met_.size() == most_in_memory_) {
    if (!met_file_) met_file_ = std::make_unique<ScratchFile>();
    met_file_->write(met_in_file_, std::span(met_));
    met_in_file_ += met_.size();
    met_.clear();
  }
  met_.push_back(row);
}

bool RowMemory::meet(Row row) {
  note(row);
  if (slot_count_ == 0) return false;
  auto [index, found] = find(row.print);
  if (found.unmet == 0) return false;
  --found.unmet;
  set_slot(index, found);
  return true;
}

void RowMemory::for_each_met(const std::function<void(Row)>& visit) const {
  std::vector<Row> block;
  for (size_t first = 0; first < met_in_file_; first += block.size()) {
    block.resize(std::min<size_t>(met_in_file_ - first, 4096));
    met_file_->read(first, std::span(block));
    std::ranges::for_each(block, std::cref(visit));
  }
  std::ranges::for_each(met_, std::cref(visit));
}

size_t RowMemory::turn(const std::function<bool(Row)>& keeps) {
  size_t kept = 0;
  for_each_met([&](Row row) { kept += keeps(row) ? 1 : 0; });
  slot_count_ = 2 * kept;
  known_file_ = kept > most_in_memory_ ? std::make_unique<ScratchFile>() : nullptr;
  known_ = std::vector<Slot>(known_file_ ? 0 : slot_count_);
  for_each_met([&](Row row) {
    if (!keeps(row)) return;
    const auto [index, found] = find(row.print);
    set_slot(index, {row.print, found.unmet + 1, 1});
  });
  met_ = std::vector<Row>();
  met_file_.reset();
  met_in_file_ = 0;
  return kept;
}

void RowMemory::turn_unfinished() {
  if (met_.empty()) return;
  for (size_t index = 0; index < slot_count_; ++index) {
    for (Slot left = slot(index); left.unmet > 0; --left.unmet) note({left.print, 0});
  }
  turn([](Row /*row*/) { return true; });
}

}  // namespace graft::neo4j
