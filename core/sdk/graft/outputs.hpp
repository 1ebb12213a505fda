// Collectors for what transforms, decoders, sources and presets give, and the view of what a sink is given.
#pragma once

#include <span>
#include <string_view>
#include <type_traits>

#include "arena.hpp"
#include "change.hpp"

namespace graft {

// A growing array in an arena.
template <class T>
class ArenaVector {
 public:
  explicit ArenaVector(Arena arena, size_t capacity = 0) : arena_(arena), room_(arena.allocate<T>(capacity)) {}

  T& push_back(T item) {
    if (size_ == room_.size()) {
      const auto larger = arena_.allocate<T>(size_ * 2 + 4);
      std::copy_n(room_.begin(), size_, larger.begin());
      room_ = larger;
    }
    return room_[size_++] = item;
  }

  std::span<T> span() const { return room_.first(size_); }
  size_t size() const { return size_; }

 private:
  Arena arena_;
  std::span<T> room_;
  size_t size_ = 0;
};

// What one input of a transform or decoder gives.
template <class T>
class Output {
 public:
  Output(ArenaVector<T>& all, size_t input) : all_(all), input_(static_cast<uint32_t>(input)) {}

  void add(T item) {
    if constexpr (std::is_same_v<T, Record>) {
      item.parent = input_;
    } else {
      item.record = input_;
    }
    all_.push_back(item);
  }

 private:
  ArenaVector<T>& all_;
  uint32_t input_;
};

struct Poll {
  int wait_ms;
  ArenaVector<Record> records;
  ArenaVector<graft_source_offset> offsets;
};

// The native config that a preset gives.
class Translation {
 public:
  explicit Translation(Arena arena) : arena_(arena), settings_(arena) {}

  // `origin` is the user's key, which errors about this one will name.
  void set(std::string_view key, std::string_view value, std::string_view origin = {}) {
    settings_.push_back({text(arena_.copy(key)), text(arena_.copy(value)), text(arena_.copy(origin))});
  }

  graft_settings raw() const { return {settings_.span().data(), settings_.size()}; }

 private:
  Arena arena_;
  ArenaVector<graft_setting> settings_;
};

using Batch = graft_batch;
using Item = graft_item;
using Span = graft_span;
using Position = graft_position;

constexpr std::span<const Item> items(const Batch& batch) { return {batch.items, batch.item_count}; }
constexpr std::span<Span> spans(const Batch& batch) { return {batch.spans, batch.span_count}; }
constexpr std::span<const Change> changes(const Item& item) { return {item.changes, item.change_count}; }

}  // namespace graft
