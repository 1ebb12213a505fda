// Inputs that the ABI allows and that plugins tend to forget.
#pragma once

#include <graft/arena.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace graft::core::conformance {

// The topic of every sample, and the text that required options get. Plain samples have a field of this name.
inline constexpr std::string_view sample_name = "graft_check";

template <class T>
struct Samples {
  std::vector<std::string> names;  // such as "a value that is null"
  std::vector<T> items;

  void add(std::string name, const T& item) {
    names.push_back(std::move(name));
    items.push_back(item);
  }
};

Record plain_record(Arena arena, int64_t number);

Samples<Value> hostile_values(Arena arena);
Samples<Record> hostile_records(Arena arena);
Samples<graft_encoded> hostile_bytes(Arena arena);

}  // namespace graft::core::conformance
