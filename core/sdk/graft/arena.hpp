// Memory for values: allocated by bumping a pointer, and freed all at once.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "value.hpp"

namespace graft {

// A handle on an arena; pass it by value.
class Arena {
 public:
  explicit Arena(graft_arena* raw) : raw_(raw) {}

  // Not initialised.
  template <class T>
  std::span<T> allocate(size_t count) const {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 8);
    return {static_cast<T*>(graft_allocate(raw_, count * sizeof(T))), count};
  }

  template <class T>
  T* make(const T& item) const {
    return std::construct_at(allocate<T>(1).data(), item);
  }

  template <class T>
  std::span<T> array(std::initializer_list<T> items) const {
    return copy(std::span<const T>(items.begin(), items.size()));
  }

  template <class T>
  std::span<std::remove_const_t<T>> copy(std::span<T> items) const {
    const auto copied = allocate<std::remove_const_t<T>>(items.size());
    std::uninitialized_copy(items.begin(), items.end(), copied.data());
    return copied;
  }

  template <class T>
  std::span<T> copy(const std::vector<T>& items) const {
    return copy(std::span<const T>(items));
  }

  std::string_view copy(std::string_view content) const {
    return {copy(std::span<const char>(content.data(), content.size())).data(), content.size()};
  }

  Text copy(Text content) const { return is_absent(content) ? content : text(copy(view(content))); }

  // A copy of the value and all that it holds, without schemas.
  Value clone(const Value& value) const {
    Value copied = with_schema(value, nullptr);
    switch (value.kind) {
      case GRAFT_STRING:
      case GRAFT_BYTES:
      case GRAFT_DECIMAL:
        copied.as.bytes = copy(view(value)).data();
        break;
      case GRAFT_LIST:
      case GRAFT_PAIRS: {
        const auto cloned = copy(items(value));
        for (Value& item : cloned) item = clone(item);
        copied.as.items = cloned.data();
        break;
      }
      case GRAFT_MAP:
        copied.as.members = clone(members(value)).data();
        break;
      case GRAFT_TIME:
      case GRAFT_LOCAL_DATE_TIME:
      case GRAFT_DATE_TIME: {
        graft_moment* moment = make(*value.as.moment);
        moment->zone = copy(moment->zone);
        copied.as.moment = moment;
        break;
      }
      case GRAFT_DURATION:
        copied.as.duration = make(*value.as.duration);
        break;
      case GRAFT_POINT:
        copied.as.point = make(*value.as.point);
        break;
      default:
        break;
    }
    return copied;
  }

  std::span<Member> clone(std::span<const Member> members) const {
    const auto cloned = copy(members);
    for (Member& each : cloned) each = {copy(each.name), clone(each.value)};
    return cloned;
  }

  graft_arena* raw() const { return raw_; }

 private:
  graft_arena* raw_;
};

// Owns an arena's memory.
class ArenaStorage : private graft_arena {
 public:
  ArenaStorage() : graft_arena{nullptr, nullptr, &ArenaStorage::grow_by} {}
  ArenaStorage(const ArenaStorage&) = delete;
  ArenaStorage& operator=(const ArenaStorage&) = delete;

  Arena arena() { return Arena(this); }
  size_t bytes() const { return used_blocks_ * block_size + oversized_bytes_; }

  struct Mark {
    char* next;
    char* end;
    size_t used_blocks;
    size_t oversized;
    size_t oversized_bytes;
  };
  Mark mark() const { return {next, end, used_blocks_, oversized_.size(), oversized_bytes_}; }

  // Frees what was allocated since the mark; an empty mark is the start.
  void rewind(const Mark& mark) {
    next = mark.next;
    end = mark.end;
    used_blocks_ = mark.used_blocks;
    oversized_.resize(mark.oversized);
    oversized_bytes_ = mark.oversized_bytes;
  }

  // Frees every value. The blocks that were in use are kept for the next ones.
  void reset() {
    blocks_.resize(used_blocks_);
    rewind({});
  }

 private:
  static constexpr size_t block_size = size_t{64} * 1024;
  using Block = std::unique_ptr<char[]>;

  static void* grow_by(graft_arena* raw, size_t size) noexcept {
    auto& self = *static_cast<ArenaStorage*>(raw);
    if (size > block_size / 4) {
      self.oversized_bytes_ += size;
      return self.oversized_.emplace_back(std::make_unique_for_overwrite<char[]>(size)).get();
    }
    if (self.used_blocks_ == self.blocks_.size()) {
      self.blocks_.push_back(std::make_unique_for_overwrite<char[]>(block_size));
    }
    char* block = self.blocks_[self.used_blocks_++].get();
    self.next = block + size;
    self.end = block + block_size;
    return block;
  }

  std::vector<Block> blocks_;
  std::vector<Block> oversized_;
  size_t used_blocks_ = 0;
  size_t oversized_bytes_ = 0;
};

}  // namespace graft
